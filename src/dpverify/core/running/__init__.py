"""Runs a user's function down every branch, on whichever kind of number an engine supplies.

There is no algebra here. Whatever is not modelled exactly is refused, with its line.
"""
