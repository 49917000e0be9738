"""The second opinion: runs a mechanism on floats and on Arb balls, and finds counterexamples."""
