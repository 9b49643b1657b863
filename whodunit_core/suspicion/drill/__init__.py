"""Faults to plant on purpose, to see how many the evidence finds."""
