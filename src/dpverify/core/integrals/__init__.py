"""Probabilities that noisy values fall in a given order: what they are, and how to compute them."""
