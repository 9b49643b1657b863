"""A batch beside a reference: what changed, in which columns, and in which slice."""
