"""A new batch of rows, checked against a trusted reference."""
