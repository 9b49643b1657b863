"""Saved audits, review decisions, exports and the report. `docs/formats.md` describes each file."""
