"""What went wrong in a slice of a table, judged by a reference or by the rest of the table."""
