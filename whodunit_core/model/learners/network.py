"""The default model."""

from whodunit_core.model.network_learner import NetworkLearner

ENTRY = NetworkLearner(
    "Neural network", "A small, smooth network with two hidden layers.", hidden_layers=(32, 16)
)
