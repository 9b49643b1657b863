"""Checks by refitting: held-out figures, removal curves, their controls, and retraining."""
