"""How each protected group fares, why, and what would help."""
