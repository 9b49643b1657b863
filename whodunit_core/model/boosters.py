"""LightGBM's text and XGBoost's JSON, read into checked arrays without either library.

Their own parsers trust their input, so a user's file never reaches them. All that is kept of its
settings is known numbers, within bounds, under LightGBM's names.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from scipy.special import logit

from whodunit_core.model.ensemble import LEAF, MOST_NODES, Ensemble, Tree, single_precision
from whodunit_core.reading.limits import MAX_COLUMNS
from whodunit_core.records.arrays import Floats
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import quoted

Category = bool | int | float | str

MOST_TREES = 20_000
FLAGS = ("is_unbalance", "zero_as_missing", "use_missing", "extra_trees")
BOUNDS: dict[str, tuple[float, float]] = {
    "learning_rate": (1e-4, 2.0),
    "num_leaves": (2, 4_096),
    "max_depth": (-1, 64),
    "min_data_in_leaf": (1, 1_000_000),
    "min_sum_hessian_in_leaf": (1e-6, 1e6),
    "min_gain_to_split": (0.0, 1e6),
    "lambda_l1": (0.0, 1e6),
    "lambda_l2": (0.0, 1e6),
    "max_delta_step": (0.0, 1e3),
    "path_smooth": (0.0, 1e6),
    "bagging_fraction": (0.05, 1.0),
    "bagging_freq": (0, 1_000),
    "feature_fraction": (0.01, 1.0),
    "feature_fraction_bynode": (0.01, 1.0),
    "scale_pos_weight": (1e-3, 1e3),
    "max_bin": (2, 1_024),
    "min_data_in_bin": (1, 1_000_000),
    "min_data_per_group": (1, 1_000_000),
    "max_cat_threshold": (1, 1_024),
    "max_cat_to_onehot": (1, 1_024),
    "cat_l2": (0.0, 1e6),
    "cat_smooth": (0.0, 1e6),
    **dict.fromkeys(FLAGS, (0, 1)),
}
"""The settings that a refit may take from a file. Whole bounds mean a whole number."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Booster:
    """`ensemble` gives the log-odds of class 1. It reads a category as a whole number."""

    library: str
    ensemble: Ensemble
    names: tuple[str, ...]
    """Empty if it was fitted on an array. LightGBM writes a name's spaces as "_"."""
    categorical: tuple[int, ...]
    """The inputs that are split as categories."""
    categories: tuple[tuple[Category, ...], ...]
    """For each of pandas' categorical columns in turn, what its numbers 0, 1, 2, … stand for.
    LightGBM lists ordered ones too, which it splits as numbers. One that is lost is empty."""
    settings: Mapping[str, float]
    monotone: tuple[int, ...] = ()
    """For each input, 1 if the log-odds may only rise with it, -1 if only fall, else 0."""


@contextmanager
def _reading(library: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError, RecursionError) as error:
        raise InputError(f"The {library} model is damaged: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        if not first["loc"]:
            return "its JSON is cut short or malformed"
        fault = "is missing" if first["type"] == "missing" else "cannot be read"
        return f"{quoted('.'.join(map(str, first['loc'][-2:])))} {fault}"
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, _DamageError) else "some of its numbers cannot be read"


class _DamageError(ValueError):
    pass


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise _DamageError(otherwise)


def _check_kind(objective: str, binary: Sequence[str], outputs: int) -> None:
    if outputs > 1:
        raise InputError(
            f"This is a multi-class model, with {outputs:,} outputs. An audit needs one that "
            "chooses between two outcomes."
        )
    if objective not in binary:
        raise InputError(
            f"The model's objective is {quoted(objective)}, so it is a regression or another kind "
            f"that gives no chance of acceptance. An audit needs {quoted(binary[0])}. Or put its "
            "predictions in a column of the table, and audit that as a score."
        )


def _check_size(trees: int, inputs: int, names: Sequence[str]) -> None:
    for what, size, most in (("trees", trees, MOST_TREES), ("columns", inputs, MAX_COLUMNS)):
        if size > most:
            raise InputError(f"The model has {size:,} {what}; the limit is {most:,}.")
    _require(inputs > 0 and len(names) in (0, inputs), "its columns and their names do not agree")
    _require(len(set(names)) == len(names), "two of its columns have one name")


def _bounded(found: Mapping[str, Any]) -> dict[str, float]:
    numbers = {name: float(found[name]) for name in BOUNDS if name in found}
    _require(not np.isnan(list(numbers.values())).any(), "a setting is not a number")
    return {
        name: type(BOUNDS[name][0])(np.clip(value, *BOUNDS[name]))
        for name, value in numbers.items()
    }


# LightGBM

_CATEGORY_LISTS = TypeAdapter(tuple[tuple[Category, ...], ...] | None)


def read_lightgbm(text: str) -> Booster:
    """What `Booster.save_model` or `model_to_string` wrote."""
    with _reading("LightGBM"):
        body, ended, tail = text.replace("\r\n", "\n").partition("\nend of trees")
        _require(ended, "it is cut short")
        opening, *blocks = re.split(r"\nTree=\d+", body)
        head = _entries(opening)
        objective, _, sigmoid = head.get("objective", "custom").partition(" sigmoid:")
        _check_kind(objective, ("binary", "cross_entropy"), int(head["num_class"]))
        names, inputs = head["feature_names"].split(" "), int(head["max_feature_idx"]) + 1
        _check_size(len(blocks), inputs, names)
        stated = len(head["tree_sizes"].split()) if "tree_sizes" in head else len(blocks)
        _require(blocks and len(blocks) == stated, "some of its trees are missing")
        scale = float(sigmoid or 1) / (len(blocks) if "average_output" in head else 1)
        trees, categorical, room = [], set[int](), MOST_NODES
        for block in blocks:
            tree, split_as_categories = _lightgbm_tree(_entries(block), scale, room)
            trees.append(tree)
            categorical |= split_as_categories
            room -= sum(map(len, tree.exceptions.values()))
        settings = dict(re.findall(r"^\[(\w+): (.*)\]$", tail, re.MULTILINE))
        # A number's range is in brackets, and a column that never varied has "none".
        described = enumerate(head["feature_infos"].split()[:inputs])
        categorical |= {at for at, info in described if info[0] != "[" and info != "none"}
        declared = settings.get("categorical_feature", "").split(",")
        categorical |= {at for at in range(inputs) if str(at) in declared}
        _, listed, lists = tail.rpartition("\npandas_categorical:")
        monotone = np.array(head.get("monotone_constraints", "").split(), np.int64)
        return Booster(
            library="LightGBM",
            ensemble=Ensemble.of(trees, inputs),
            names=() if names == [f"Column_{at}" for at in range(inputs)] else tuple(names),
            categorical=tuple(sorted(categorical)),
            categories=_CATEGORY_LISTS.validate_python(json.loads(lists) if listed else ()) or (),
            settings=_bounded(settings),
            monotone=tuple(np.sign(monotone).tolist()) if len(monotone) == inputs else (),
        )


def _entries(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _lightgbm_tree(entries: Mapping[str, str], scale: float, room: int) -> tuple[Tree, set[int]]:
    """The splits, then the leaves; and the inputs that it splits as categories."""

    def numbers(key: str, kind: type = np.int64) -> np.ndarray:
        return np.array(entries[key].split(), kind)

    if entries.get("is_linear", "0") != "0":
        raise InputError("The model's leaves hold linear models, which cannot be read from a file.")
    values = numbers("leaf_value", float) * scale
    feature, threshold = numbers("split_feature"), numbers("threshold", float)
    kinds, left, right = map(numbers, ("decision_type", "left_child", "right_child"))
    splits = int(entries["num_leaves"]) - 1
    sizes = {len(each) for each in (feature, threshold, kinds, left, right)} | {len(values) - 1}
    _require(sizes == {splits} and (feature >= 0).all(), "a tree's lists do not agree")
    # A split's bits: 1 for categories, 2 if blanks go left, 4 if zero is blank, 8 if NaN is.
    on_categories, zero_left = kinds & 1 > 0, threshold >= 0
    blank_left = np.where(kinds & 12, kinds & 2 > 0, zero_left) & ~on_categories
    zero_turns = (kinds & 12 == 4) & (blank_left != zero_left)
    exceptions = {node: [0.0] for node in np.flatnonzero(zero_turns).tolist()}
    if on_categories.any():
        edges, words = numbers("cat_boundaries"), numbers("cat_threshold").astype("<u4")
        for node in np.flatnonzero(on_categories).tolist():
            start, end = edges[int(threshold[node]) :][:2]
            bits = np.unpackbits(words[start:end].view(np.uint8), bitorder="little")
            _require((room := room - len(bits) // 8 - int(bits.sum())) > 0, "it is too large")
            exceptions[node] = np.flatnonzero(bits).astype(float).tolist()

    def padded(of_splits: np.ndarray, filler: float = 0) -> np.ndarray:
        return np.append(of_splits, np.full(splits + 1, filler))

    tree = Tree(
        feature=padded(feature, LEAF),
        threshold=padded(np.where(on_categories, -np.inf, threshold)),
        left=padded(np.where(left < 0, splits + ~left, left)),
        right=padded(np.where(right < 0, splits + ~right, right)),
        blank_left=padded(blank_left),
        value=np.append(np.zeros(splits), values),
        exceptions=exceptions,
    )
    return tree, set(feature[on_categories].tolist())


# XGBoost

_Whole = Annotated[int, Field(ge=-128, le=2**32)]


class _JsonTree(BaseModel):
    left_children: list[_Whole]
    right_children: list[_Whole]
    split_indices: list[_Whole]
    split_conditions: list[float]
    """At a leaf, its value."""
    default_left: list[bool]
    base_weights: list[float]
    sum_hessian: list[float]
    categories: list[_Whole] = []
    categories_nodes: list[_Whole] = []
    categories_sizes: list[_Whole] = []


class _JsonLevels(BaseModel):
    values: list[int]
    offsets: list[_Whole] | None = None
    """For words, which `values` then spells out."""


class _JsonEncoding(BaseModel):
    enc: list[_JsonLevels] = []


class _JsonTrees(BaseModel):
    trees: list[_JsonTree]
    iteration_indptr: list[_Whole] = []
    cats: _JsonEncoding = _JsonEncoding()


class _JsonBooster(BaseModel):
    model: _JsonTrees | None = None
    gbtree: "_JsonBooster | None" = None
    weight_drop: list[float] = []


class _JsonObjective(BaseModel):
    name: str
    reg_loss_param: dict[str, str] = {}


class _JsonHead(BaseModel):
    objective: _JsonObjective
    learner_model_param: dict[str, str]
    feature_names: list[str] = []
    feature_types: list[str] = []
    attributes: dict[str, str] = {}
    gradient_booster: dict[str, Any]
    """Read later, so that another kind of model is refused as that, and not as damaged."""


class _JsonFile(BaseModel):
    learner: _JsonHead


def read_xgboost(text: str | bytes, *, as_classifier: bool = False) -> Booster:
    """What `save_model("model.json")` or `save_raw("json")` wrote.

    After early stopping, a bare booster predicts with all its trees, and a classifier with those up
    to the best. A file says which of them saved it.
    """
    with _reading("XGBoost"):
        head = _JsonFile.model_validate_json(text).learner
        stated, objective = head.learner_model_param, head.objective.name
        outputs = max(int(stated["num_class"]), int(stated.get("num_target", 1)))
        _check_kind(objective, ("binary:logistic", "reg:logistic", "binary:logitraw"), outputs)
        if head.gradient_booster.get("name") == "gblinear":
            raise InputError("The model is XGBoost's linear booster, which has no trees.")
        booster = _JsonBooster.model_validate(head.gradient_booster)
        model = (booster.gbtree or booster).model
        if model is None:
            raise _DamageError("it has no trees")
        inputs, found = int(stated["num_feature"]), model.trees
        _check_size(len(found), inputs, head.feature_names)
        best = head.attributes.get("best_iteration")
        if best is not None and (as_classifier or "scikit_learn" in head.attributes):
            found = found[: (model.iteration_indptr or range(len(found) + 1))[int(best) + 1]]
        weights = booster.weight_drop[: len(found)] or [1.0] * len(found)
        trees = [_xgboost_tree(*pair) for pair in zip(found, weights, strict=True)]
        base = float(stated["base_score"].strip("[]"))
        base = base if objective == "binary:logitraw" else float(logit(base))
        ensemble = Ensemble.of(trees, inputs, base)
        categorical = [at for at, kind in enumerate(head.feature_types[:inputs]) if kind == "c"]
        levels = model.cats.enc
        return Booster(
            library="XGBoost",
            ensemble=ensemble,
            names=tuple(head.feature_names),
            categorical=tuple(categorical),
            categories=tuple(_levels(levels[at]) if levels else () for at in categorical),
            settings=_bounded(_settings_shown(found, ensemble) | head.objective.reg_loss_param),
        )


def _xgboost_tree(tree: _JsonTree, weight: float) -> Tree:
    lists = (tree.split_indices, tree.split_conditions, tree.base_weights, tree.sum_hessian)
    _require({len(each) for each in lists} == {len(tree.left_children)}, "a tree's lists differ")
    is_leaf = np.equal(tree.left_children, -1)
    conditions = np.array(tree.split_conditions, np.float32)
    _require((np.greater_equal(tree.split_indices, 0) | is_leaf).all(), "a split has no column")
    threshold = single_precision(conditions, strictly=True)
    threshold[tree.categories_nodes] = np.inf  # The categories that are listed go right.
    _require(min(tree.categories_sizes, default=0) >= 0, "a list of categories has no size")
    *listed, _ = np.split(np.array(tree.categories), np.cumsum(tree.categories_sizes, dtype=int))
    return Tree(
        feature=np.where(is_leaf, LEAF, tree.split_indices),
        threshold=threshold,
        left=tree.left_children,
        right=tree.right_children,
        blank_left=tree.default_left,
        value=np.where(is_leaf, conditions, 0).astype(float) * weight,
        exceptions=dict(zip(tree.categories_nodes, map(list, listed), strict=True)),
    )


def _levels(levels: _JsonLevels) -> tuple[Category, ...]:
    if levels.offsets is None:
        return tuple(levels.values)
    # XGBoost counts a word's letters and stores as many bytes, which garbles any beyond ASCII.
    if not all(0 <= byte < 128 for byte in levels.values):
        return ()
    _require(levels.offsets == sorted(levels.offsets), "its categories' names overlap")
    spelled, offsets = bytes(levels.values).decode(), levels.offsets
    return tuple(spelled[offsets[at] : offsets[at + 1]] for at in range(len(offsets) - 1))


def _settings_shown(trees: Sequence[_JsonTree], ensemble: Ensemble) -> dict[str, Any]:
    """XGBoost saves no settings, but its trees give them away.

    A split's weight is w = -G/(H + λ) and a leaf's value is η times that. As a node's G is the sum
    of its children's, λ follows from splits above two splits, and η from those above two leaves.
    """
    weight = np.concatenate([tree.base_weights for tree in trees])
    hessian = np.concatenate([tree.sum_hessian for tree in trees])
    is_leaf = ensemble.feature == LEAF
    weight[is_leaf] = np.concatenate([tree.split_conditions for tree in trees])[is_leaf]
    parents = np.flatnonzero(~is_leaf)
    family = np.stack([parents, ensemble.left[parents], ensemble.right[parents]])
    high, low = (family[:, is_leaf[family[1:]].sum(0) == leaves] for leaves in (0, 2))
    signs = np.array([1, -1, -1])
    penalty = _median(-(signs @ (weight * hessian)[high]) / (signs @ weight[high]), 1.0)
    gradient = weight * (hessian + penalty)
    depth, level = 0, ensemble.starts[:-1]
    while depth < BOUNDS["max_depth"][1] and len(level := level[~is_leaf[level]]):
        depth, level = depth + 1, np.append(ensemble.left[level], ensemble.right[level])
    return {
        "learning_rate": _median(gradient[low[1:]].sum(0) / gradient[low[0]], 0.3),
        "lambda_l2": penalty,
        "max_depth": depth,
        "num_leaves": np.diff(ensemble.starts).max() // 2 + 1,
        "min_sum_hessian_in_leaf": hessian[family[1:]].min() if len(parents) else 1.0,
        # Where LightGBM would otherwise hold back, and XGBoost does not.
        **dict.fromkeys(("min_data_in_leaf", "min_data_in_bin", "min_data_per_group"), 1),
        **dict.fromkeys(("cat_l2", "cat_smooth"), 0),
    }


def _median(values: Floats, default: float) -> float:
    finite = values[np.isfinite(values)]
    return round(float(np.median(finite)), 4) if len(finite) else default
