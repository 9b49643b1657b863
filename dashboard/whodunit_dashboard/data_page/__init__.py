"""The parts of page 1, Data."""
