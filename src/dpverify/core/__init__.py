"""What every layer shares: formulas as written, exact values, neighbours and errors."""
