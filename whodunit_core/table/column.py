"""The former name of `column_typing`, until its last importers have moved."""

from whodunit_core.table.column_typing import FEATURE_KINDS, NUMERIC_KINDS, Column, ColumnProfile

__all__ = ["FEATURE_KINDS", "NUMERIC_KINDS", "Column", "ColumnProfile"]
