"""From cells to meaning: typed columns, their roles, and the numbers that the models see."""
