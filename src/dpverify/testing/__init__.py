"""Assertions and a pytest plug-in for formulas."""
