"""Evidence that a row was made up, and how much each kind of it weighs."""
