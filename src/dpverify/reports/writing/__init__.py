"""Writes pages in each format. Only here does text become markup, so only here is it escaped."""
