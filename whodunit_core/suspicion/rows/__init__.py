"""Evidence that a row, or a cell of it, is wrong."""
