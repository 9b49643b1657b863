"""Intervals and tests of significance, on plain arrays."""
