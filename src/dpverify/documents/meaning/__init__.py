"""From prose and formulas to steps: what is defined, what is assumed, and what is claimed."""
