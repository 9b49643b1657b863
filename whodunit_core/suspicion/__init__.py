"""Evidence that a row, a cell or a column is wrong, and faults to plant as a test of it."""
