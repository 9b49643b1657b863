"""Columns that give away the outcome, or stand in for the protected attribute.

A column tells if its held-out AUC is high. It also tells if it is filled in, blank, or away from
its usual value for much of one side and next to none of the other, as "amount recovered" is for
defaults. Its AUC may then be modest. A held-out AUC gives no credit for having many values.
Two columns may tell together, as a closing day less an opening day may.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.findings import ColumnFinding
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.design import commonest, without_protected
from whodunit_core.table.categories import BLANK_LEVEL
from whodunit_core.table.dataset import Dataset, Groups
from whodunit_core.table.schema import Feature
from whodunit_core.uncertainty.auc import roc_auc

LEAK_AUC = 0.97
BLANK_LEAK_AUC = 0.9
"""Lower, since a blank is seldom a cause of the outcome, and often its result."""
PAIR_LEAK_AUC = 0.98
"""Higher, since two honest columns tell more than one, and the pair was picked from many."""
PAIR_ROWS_A_SIDE = 20
PROXY_AUC = 0.8
PROXY_GROUPS, PROXY_ROWS = 6, 100
PROXY_SET, PROXY_SET_TRIES = 4, 3
"""The most columns that are named as standing in together, and pairs of sides that are tried."""
ONE_SIDED_MANY, ONE_SIDED_FEW, ONE_SIDED_ROWS = 0.4, 0.005, 100
ROWS_A_SIDE = 2_000
FEWEST_A_SIDE = 5
SPLITS = 3
SCREEN_ROWS = 500
"""Of each side."""
SHORTLIST = 2
"""Of each screen."""
BANDS = 8
MOST_COLUMNS, COLUMNS_AT_ONCE = 500, 32
SCREEN_BINS, SCREEN_LEEWAY = 64, 0.1
"""No tree is fitted to a column whose bins, judged on their own rows, fall short by more."""
SET_COLUMNS, SET_BINS = 64, 16
"""A set of proxies is made from this many columns: those whose bins tell the most."""


def find_leaks(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    """Features that tell the outcome almost without fail, the strongest first.

    A pair is looked for only while no column does so alone, as any pair with that one would.
    """
    sample = _sample_sides(dataset.contents, np.arange(len(dataset)), dataset.labels, seed)
    found = _telling_columns(dataset, sample, dataset.labels, LEAK_AUC, BLANK_LEAK_AUC)
    if any(leak.strength >= LEAK_AUC for leak in found):
        return found
    return (*_telling_pair(dataset.take(sample)), *found)


def leak_by_blanks(column: str, blank: Bools, labels: Bools) -> ColumnFinding | None:
    """For a column that is no feature, whatever it holds."""
    if min(labels.sum(), (~labels).sum()) < FEWEST_A_SIDE:
        return None
    strength, tells = _by_blanks(blank, labels, BLANK_LEAK_AUC)
    return ColumnFinding(column, "blanks", strength, is_feature=False) if tells else None


def leaking_context(dataset: Dataset, seed: int) -> set[str]:
    """The columns left out of the features that tell the outcome because they are leaks.

    A category with one value that is all one outcome is not among them: that may be a bad batch.
    """
    context = replace(dataset, features=dataset.context, values=dataset.context_values)
    numbers = {column.name for column in dataset.context if not column.is_category}
    sample = _sample_sides(context.contents, np.arange(len(dataset)), dataset.labels, seed)
    return {
        leak.column
        for leak in _telling_columns(context, sample, dataset.labels, LEAK_AUC, BLANK_LEAK_AUC)
        if leak.strength >= BLANK_LEAK_AUC or leak.through == "blanks" or leak.column in numbers
    }


def find_proxies(dataset: Dataset, seed: int) -> tuple[ColumnFinding, ...]:
    """Features that tell an attribute's groups apart, alone or together, the strongest first."""
    seen = without_protected(dataset)
    found = [
        replace(each, attribute=groups.columns[0])
        for groups in dataset.attributes
        for each in _proxies_for(seen, dataset.contents, groups, seed)
    ]
    return tuple(sorted(found, key=lambda finding: -finding.strength))


def _proxies_for(
    dataset: Dataset, contents: Ints, groups: Groups, seed: int
) -> Iterator[ColumnFinding]:
    """Each column that tells alone, and then one set that would still tell without those."""
    samples = []
    alone: list[ColumnFinding] = []
    for sides in _sides_to_tell_apart(groups):
        sample = _sample_sides(contents, np.flatnonzero(sides >= 0), sides == 0, seed)
        alone += _telling_columns(dataset, sample, sides == 0, PROXY_AUC, PROXY_AUC)
        samples.append((sample, sides[sample] == 0))
    strongest = {each.column: each for each in sorted(alone, key=lambda each: each.strength)}
    yield from strongest.values()
    rest = np.flatnonzero([each.name not in strongest for each in dataset.features])
    for sample, target in samples[:PROXY_SET_TRIES]:
        if len(rest) > 1 and min(target.sum(), (~target).sum()) >= PROXY_ROWS:
            values, is_category = dataset.take(sample).amounts[:, rest], dataset.is_category[rest]
            places, strength = _telling_set(values, is_category, target)
            if len(places) > 1 and strength >= PROXY_AUC:
                first, second, *further = (dataset.features[at].name for at in rest[places])
                yield ColumnFinding(first, "values", strength, "", second, tuple(further))
                return


def _sides_to_tell_apart(groups: Groups) -> Iterator[Ints]:
    """The contrast, and the larger groups against the reference: pooled, one can hide."""
    yield groups.contrast.sides(groups.members)
    if len(groups.names) > 2:
        sizes = np.bincount(groups.members)
        for group in np.argsort(-sizes, kind="stable")[:PROXY_GROUPS].tolist():
            if group != groups.reference and sizes[[group, groups.reference]].min() >= PROXY_ROWS:
                yield groups.against_reference(group).sides(groups.members)


def _telling_set(values: Floats, is_category: Bools, target: Bools) -> tuple[list[int], float]:
    """The best pair, if that tells; or else columns whose own guesses add up, the best first."""
    if (pair := _best_pair(values, is_category, target)) and pair[2] >= PROXY_AUC:
        return list(pair[:2]), pair[2]
    rough = [
        _held_out_auc(column if levels else _bins(column, SET_BINS), target, levels=True)
        for column, levels in zip(values.T, is_category, strict=True)
    ]
    best = np.sort(np.argsort(rough, kind="stable")[-SET_COLUMNS:])
    guesses = np.column_stack(
        [_held_out_guess(values[:, at], target, levels=is_category[at]) for at in best]
    )
    guesses, centred = guesses - guesses.mean(0), target - target.mean()
    chosen: list[int] = []
    fitted, strength = np.zeros(len(target)), 0.5
    while strength < PROXY_AUC and len(chosen) < min(PROXY_SET, len(is_category)):
        gains = (centred - fitted) @ guesses / (guesses.std(0) + 1e-9)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        fitted = guesses[:, chosen] @ np.linalg.lstsq(guesses[:, chosen], centred)[0]
        strength = roc_auc(fitted, target)
    return best[chosen].tolist(), strength


def _telling_columns(
    dataset: Dataset, sample: Ints, target: Bools, least: float, least_blank: float
) -> tuple[ColumnFinding, ...]:
    if not len(sample):
        return ()
    target = target[sample]
    found: list[ColumnFinding] = []
    for feature, column in zip(dataset.features, dataset.values[sample].T, strict=True):
        checkpoint()
        blank, usual = _blanks(feature, column), np.isin(column, commonest(column, 1))
        by_blanks, blanks_tell = _by_blanks(blank, target, least_blank)
        one_sided = _one_sided(usual, target)
        if not (blanks_tell or one_sided or _may_tell(column, target, least, feature.is_category)):
            continue
        by_values = _held_out_auc(column, target, levels=feature.is_category)
        if blanks_tell and by_blanks >= by_values - 0.02:
            found.append(ColumnFinding(feature.name, "blanks", by_blanks))
        elif blanks_tell or by_values >= least or one_sided:
            found.append(ColumnFinding(feature.name, "values", by_values))
    return tuple(sorted(found, key=lambda finding: -finding.strength))


def _telling_pair(sample: Dataset) -> Iterator[ColumnFinding]:
    """Named after the later column, which is the likelier to have been recorded later."""
    if min(sample.labels.sum(), (~sample.labels).sum()) < PAIR_ROWS_A_SIDE:
        return
    pair = _best_pair(sample.amounts, sample.is_category, sample.labels)
    if pair and pair[2] >= PAIR_LEAK_AUC:
        both = sorted((sample.features[at] for at in pair[:2]), key=lambda each: each.place)
        earlier, later = (each.name for each in both)
        yield ColumnFinding(later, "values", pair[2], together_with=earlier)


def _may_tell(column: Floats, target: Bools, least: float, levels: bool) -> bool:
    bins = column.astype(np.intp) if levels else _bins(column, SCREEN_BINS)
    return roc_auc(_by_level(bins, target, bins), target) >= least - SCREEN_LEEWAY


def _bins(column: Floats, count: int) -> Ints:
    """Of about equal size. Equal cells share one."""
    _, places, sizes = np.unique(column, return_inverse=True, return_counts=True)
    return ((2 * sizes.cumsum() - sizes) * count // (2 * len(column)))[places]


def _by_blanks(blank: Bools, target: Bools, least: float) -> tuple[float, bool]:
    """The AUC of being blank, and whether that tells."""
    if not blank.any():
        return 0.5, False
    auc = 0.5 + abs(float(blank[target].mean() - blank[~target].mean())) / 2
    return auc, auc >= least or _one_sided(blank, target)


def _one_sided(mark: Bools, target: Bools) -> bool:
    """Whether the mark, or its absence, is common on one side and all but unknown on the other."""
    return any(
        state[side].mean() >= ONE_SIDED_MANY and state[~side].mean() <= ONE_SIDED_FEW
        for state in (mark, ~mark)
        for side in (target, ~target)
        if np.count_nonzero(~side) >= ONE_SIDED_ROWS
    )


def _blanks(feature: Feature, column: Floats) -> Bools:
    blank = [level for level in feature.placeholders if BLANK_LEVEL in feature.levels[level]]
    return np.isnan(column) | np.isin(column, blank)


def _sample_sides(contents: Ints, rows: Ints, target: Bools, seed: int) -> Ints:
    """Some of the rows of each side, whatever the file's order; none if a side has too few."""
    rng = np.random.default_rng(seed)
    rows = rows[np.argsort(contents[rows], kind="stable")]
    sides = [rng.permutation(rows[target[rows] == side])[:ROWS_A_SIDE] for side in (False, True)]
    return np.concatenate(sides) if min(map(len, sides)) >= FEWEST_A_SIDE else rows[:0]


def _held_out_auc(column: Floats | Ints, target: Bools, *, levels: bool) -> float:
    return roc_auc(_held_out_guess(column, target, levels=levels), target)


def _held_out_guess(column: Floats | Ints, target: Bools, *, levels: bool) -> Floats:
    """By each level's rate if the column holds `levels`, and else by a small tree."""
    # Ranks, since the tree works in single precision, which merges large neighbouring values.
    ranks = np.unique(column, return_inverse=True)[1]
    split, guess = np.arange(len(target)) % SPLITS, np.empty(len(target))
    for held_out in (split == part for part in range(SPLITS)):
        predict = _by_level if levels else _by_tree
        guess[held_out] = predict(ranks[~held_out], target[~held_out], ranks[held_out])
    return guess


def _by_level(seen: Ints, target: Bools, unseen: Ints) -> Floats:
    levels = max(seen.max(), unseen.max()) + 1
    hits = np.bincount(seen, target, levels) + target.mean()
    return (hits / (np.bincount(seen, minlength=levels) + 1))[unseen]


def _by_tree(seen: Ints, target: Bools, unseen: Ints) -> Floats:
    tree = DecisionTreeRegressor(max_leaf_nodes=12, min_samples_leaf=3, random_state=0)
    return tree.fit(seen[:, None], target).predict(unseen[:, None])


def _best_pair(values: Floats, is_category: Bools, target: Bools) -> tuple[int, int, float] | None:
    """The two columns with the highest held-out AUC that was found, and that AUC.

    Every pair is screened at once, by matrix products on a sample: for a weighted sum, a ratio, a
    comparison, and a table of the two columns' bands. Only the best few are cross-validated.
    """
    values, is_category = values[:, :MOST_COLUMNS], is_category[:MOST_COLUMNS]
    numbers = np.flatnonzero(~is_category)
    known = np.ma.masked_invalid(values[:, numbers])
    amounts = np.where(known.mask, np.ma.median(known, axis=0).filled(0.0), known.data)
    logs = np.arcsinh(amounts / np.maximum(np.median(np.abs(amounts), axis=0), 1e-9) * 1e3)
    bands = np.column_stack([_bands(*each) for each in zip(values.T, is_category, strict=True)])
    rows = np.concatenate([np.flatnonzero(target == side)[:SCREEN_ROWS] for side in (False, True)])

    def candidates() -> Iterator[tuple[Ints, Floats, bool]]:
        for scale in (amounts, logs):
            for pair in _shortlist(_separation(scale[rows], target[rows])):
                yield numbers[pair], _weighted_sum(scale[:, pair], target), False
                yield numbers[pair], scale[:, pair[0]] - scale[:, pair[1]], False
        for pair in _shortlist(_comparison(amounts[rows], target[rows])):
            yield numbers[pair], amounts[:, pair[0]] - amounts[:, pair[1]], False
        for pair in _shortlist(_purity(bands[rows], target[rows])):
            yield pair, bands[:, pair] @ [BANDS, 1], True

    found = []
    for (first, second), joined, levels in candidates():
        checkpoint()
        found.append((int(first), int(second), _held_out_auc(joined, target, levels=levels)))
    return max(found, key=lambda each: each[2], default=None)


def _shortlist(scores: Floats) -> Ints:
    pairs = np.column_stack(np.triu_indices(len(scores), 1))
    return pairs[np.argsort(-scores[tuple(pairs.T)], kind="stable")[:SHORTLIST]]


def _separation(points: Floats, target: Bools) -> Floats:
    """For each pair, the squared Mahalanobis distance between the two sides."""
    means = np.array([points[target == side].mean(axis=0) for side in (False, True)])
    within = points - means[target.astype(int)]
    spread = within.std(axis=0) + 1e-12
    gap, within = (means[1] - means[0]) / spread, within / spread
    related = within.T @ within / len(points)
    distance = gap**2 + gap[:, None] ** 2 - 2 * related * gap * gap[:, None]
    return distance / (1 - related**2 + 1e-9)


def _weighted_sum(pair: Floats, target: Bools) -> Floats:
    standard = (pair - pair.mean(axis=0)) / (pair.std(axis=0) + 1e-12)
    return LogisticRegression(C=1e4, max_iter=300).fit(standard, target).decision_function(standard)


def _comparison(points: Floats, target: Bools) -> Floats:
    """For each pair, how much commoner it is on one side that the first is larger, or equal."""
    larger = np.zeros((points.shape[1],) * 2)
    for sign, side in ((1, points[target]), (-1, points[~target])):
        for place, column in enumerate(side.T):
            larger[place] += sign * (column[:, None] > side).sum(0, np.int16) / len(side)
    return np.abs([larger, larger.T, larger + larger.T]).max(axis=0)


def _bands(column: Floats, is_category: bool) -> Ints:
    """Up to `BANDS` of them: common values, or else ranges; the last holds whatever is left."""
    common = np.sort(commonest(column, BANDS - 1))
    if is_category or np.isin(column[~np.isnan(column)], common).all():
        return np.where(np.isin(column, common), np.searchsorted(common, column), BANDS - 1)
    cuts = np.nanquantile(column, np.arange(1, BANDS - 2) / (BANDS - 2))
    return np.where(np.isnan(column), BANDS - 1, np.searchsorted(cuts, column))


def _purity(bands: Ints, target: Bools) -> Floats:
    """For each pair, the share of rows whose cell in the table of bands belongs to one side."""
    columns = bands.shape[1]
    marks = (bands[:, :, None] == np.arange(BANDS)).reshape(len(bands), -1).astype(np.float32)
    weighted = marks * np.where(target, 1 / target.sum(), -1 / (~target).sum())[:, None]
    weighted, purity = weighted.astype(np.float32), np.zeros((columns, columns))
    for top in range(0, columns, COLUMNS_AT_ONCE):  # Only pairs above the diagonal are read.
        checkpoint()
        some = weighted[:, top * BANDS : (top + COLUMNS_AT_ONCE) * BANDS]
        cells = np.abs(some.T @ marks[:, top * BANDS :]).reshape(-1, BANDS, columns - top, BANDS)
        purity[top : top + COLUMNS_AT_ONCE, top:] = cells.sum(1).sum(-1) / 2
    return purity
