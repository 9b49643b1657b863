"""Logistic regression is the network without hidden layers."""

from whodunit_core.model.network_learner import NetworkLearner

ENTRY = NetworkLearner("Logistic regression", "A linear model, like a scorecard.", hidden_layers=())
