"""Saved audits, the data folder and exports. `docs/formats.md` describes each file."""
