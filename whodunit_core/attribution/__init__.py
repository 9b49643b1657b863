"""Estimators of how much each training row moves an objective or an explanation."""
