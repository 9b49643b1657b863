"""Evidence against one cell of a row, with the value that would be expected there."""
