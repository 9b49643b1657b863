"""Ties between columns that every plan must keep: dummies, formulas and bounds."""
