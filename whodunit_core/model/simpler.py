"""The same learner with fewer trees, or smaller ones, by whatever its library calls them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.model.cloning import Cloning
from whodunit_core.model.interface import Learner
from whodunit_core.model.learners import TreeLearner
from whodunit_core.model.rebuilt import TreeRebuilder
from whodunit_core.model.trial import TRIAL_ROWS
from whodunit_core.model.user_learner import UserLearner

_LEAVES, _DEPTHS = ("num_leaves", "max_leaf_nodes"), ("max_depth", "depth")
_COUNTS = ("n_estimators", "iterations", "max_iter")
_USUAL_TREES, _USUAL_DEPTH = 100, 6
"""What a library is taken to use where a setting is left open."""


def fewer_trees(learner: Learner) -> dict[str, int]:
    """The setting that halves their number. Empty for a model that has no trees."""
    counts = _tree_settings(learner, _COUNTS)
    return {name: max(1, (value or _USUAL_TREES) // 2) for name, value in counts.items()}


def simpler_trees(learner: Learner) -> dict[str, int]:
    """The setting that halves their depth, or takes the square root of their leaves."""
    leaves = {name: n for name, n in _tree_settings(learner, _LEAVES).items() if n and n > 2}
    if leaves:
        return {name: max(2, round(value**0.5)) for name, value in leaves.items()}
    depths = _tree_settings(learner, _DEPTHS).items()
    return {name: (n if n and n > 0 else _USUAL_DEPTH) // 2 for name, n in depths if n != 1}


def with_settings(learner: Learner, settings: Mapping[str, int]) -> Learner:
    if isinstance(learner, TreeLearner):
        return replace(learner, size={**learner.size, **settings})
    if isinstance(learner, TreeRebuilder):
        own = {**learner.settings, **settings}
        return replace(learner, trees=own.pop("n_estimators", learner.trees), settings=own)
    assert isinstance(learner, UserLearner)
    return replace(learner, changes={**learner.changes, **settings})


def _tree_settings(learner: Learner, wanted: tuple[str, ...]) -> dict[str, Any]:
    """Only those of a step that grows trees: a linear model has a `max_iter` too."""
    settings: Mapping[str, Any] = {}
    if isinstance(learner, TreeLearner):
        settings = learner.size
    elif isinstance(learner, TreeRebuilder):
        settings = {**learner.settings, "n_estimators": learner.trees}
    elif isinstance(learner, UserLearner):
        # A clone's: it has the trees that early stopping kept, and a search's winner.
        clone = Cloning(0, np.arange(TRIAL_ROWS)).unfitted(learner.classifier)
        settings = {**clone.get_params(), **learner.changes}
    parts = {name: name.rpartition("__") for name in settings}
    growers = {step for step, _, setting in parts.values() if setting in (*_LEAVES, *_DEPTHS)}
    return {
        name: settings[name]
        for name, (step, _, setting) in parts.items()
        if step in growers and setting in wanted
    }
