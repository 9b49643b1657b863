"""Costs, constraints, the counterfactual methods and the objectives."""
