"""The parts of page 2, Question."""
