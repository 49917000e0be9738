"""The one exact value type: ratios of sums of monomials in variables, exponentials and logs.

The tracer computes with it, the provers search in it, and the checker trusts it. It never
searches and never imports SymPy.
"""
