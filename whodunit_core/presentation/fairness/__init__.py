"""How each protected group fares, in sentences and tables."""
