"""The things that can be wrong with a row: one file each, named in `registry.py`."""
