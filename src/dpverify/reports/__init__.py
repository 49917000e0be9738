"""Typesets checked derivations as LaTeX, Markdown or HTML."""

from dpverify.reports.notebook import notebook_html
from dpverify.reports.publishing import NotProved, save, typeset

__all__ = ["NotProved", "notebook_html", "save", "typeset"]
