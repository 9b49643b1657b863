"""Evidence that a column should not be used as it is."""
