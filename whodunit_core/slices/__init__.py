"""Conditions on columns, one search over them, and the subgroups of rows that an audit reports."""
