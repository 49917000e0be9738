"""Lays checked parts out as a `Page`: sentences, aligned displays and tables."""

from dpverify.reports.composing.composer import compose

__all__ = ["compose"]
