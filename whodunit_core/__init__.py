"""Trace the cost of recourse to the training rows that cause it."""
