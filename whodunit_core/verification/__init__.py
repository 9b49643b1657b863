"""Checks by refitting: held-out figures, honest gaps, removal curves and their controls."""
