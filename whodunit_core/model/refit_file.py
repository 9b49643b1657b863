"""A refit of a model file, written as a file that takes the same columns and the same cut-off.

Trees of either library become LightGBM text, whose class 1 is the original's.
"""

import csv
import io
import math
import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from whodunit_core.model.boosters import Booster
from whodunit_core.model.crossfit import threshold_accepting
from whodunit_core.model.ensemble import Ensemble
from whodunit_core.model.inspection import lightgbm_name
from whodunit_core.model.interface import Learner
from whodunit_core.model.model_file import ModelFile, read_model
from whodunit_core.model.rebuilt import ScorecardRebuilder, TreeRebuilder
from whodunit_core.model.scorecard import HEADINGS, Scorecard
from whodunit_core.records.arrays import Floats
from whodunit_core.table.dataset import Dataset


def refit_file(
    file: ModelFile, learner: Learner, training: Dataset, asked: Floats, rate: float
) -> ModelFile:
    """Fit the file's learner on `training`, and shift it to accept `rate` of the rows `asked`."""
    model, stem = file.content, PurePath(file.name).stem
    if isinstance(model, Scorecard):
        assert isinstance(learner, ScorecardRebuilder)
        refit = learner.rebuild(learner.inputs(training.values), training.labels, 0)
        threshold = threshold_accepting(refit.log_odds(learner.inputs(asked)), rate)
        return read_model(_scorecard(learner, refit, threshold).encode(), f"{stem}-refit.csv")
    assert isinstance(learner, TreeRebuilder)
    return read_model(_trees(model, learner, training, asked, rate).encode(), f"{stem}-refit.txt")


def _scorecard(learner: ScorecardRebuilder, refit: Ensemble, threshold: float) -> str:
    card, text = learner.card, io.StringIO()
    points = dict(zip(card.bin_of.tolist(), refit.value / learner.log_odds_a_point, strict=True))
    base = learner.cut_off + (refit.base - threshold) / learner.log_odds_a_point
    write = csv.writer(text).writerow
    write(HEADINGS)
    for place, each in enumerate(card.bins):
        if each.column:
            ends = (end if math.isfinite(end) else "" for end in (each.low, each.high))
            write([each.column, *ends, each.value, f"{points.get(place, 0):.6g}"])
    write(["", "", "", "", f"{base:.9g}"])
    return text.getvalue()


def _trees(
    model: Booster, learner: TreeRebuilder, training: Dataset, asked: Floats, rate: float
) -> str:
    rows, sign = learner.inputs(training.values), -1 if learner.class_1_rejects else 1
    settings = dict(learner.settings)
    if "scale_pos_weight" in settings:
        settings["scale_pos_weight"] **= sign
    if ways := settings.get("monotone_constraints"):
        settings["monotone_constraints"] = [sign * way for way in ways]
    class_1 = training.labels ^ learner.class_1_rejects
    booster = replace(learner, settings=settings).boosted(rows, class_1, 0)
    log_odds = booster.predict(learner.inputs(asked), raw_score=True, num_threads=1)
    shift = sign * threshold_accepting(sign * np.asarray(log_odds), rate)
    for leaf in range(booster.dump_model(1)["tree_info"][0]["num_leaves"]):
        booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) - shift)
    booster.pandas_categorical = learner.inputs.categories
    names = [lightgbm_name(name) for name in model.names]
    text = booster.model_to_string()
    return re.sub(r"\bColumn_(\d+)", lambda at: names[int(at[1])], text) if names else text
