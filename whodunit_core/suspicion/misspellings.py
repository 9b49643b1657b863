"""Rare values of a category that are likely to be misspellings of a common one.

Real values can be a letter apart too, as Iran and Iraq are, and the shorter they are the more
often. So a column's rare values are weighed together: where they were mistyped, nearly every one
lies close to a common value, and elsewhere few do.
"""

import re
from difflib import SequenceMatcher, get_close_matches

import numpy as np

from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.outliers import BadCell
from whodunit_core.table.dataset import Dataset

RARER = 10
"""A misspelling is at least this many times rarer than the right spelling."""
SHARES = np.linspace(0, 0.95, 20)
"""Of a column's rare values, how many may be misspellings."""
PRIOR = np.where(SHARES, 0.005 / (len(SHARES) - 1), 0.995)
"""With nothing else wrong in its column, it takes one slip in a word of eight letters."""
A_LETTER = 3.0
"""Each further letter that two words share makes a coincidence this many times rarer."""


def find_misspellings(dataset: Dataset) -> dict[int, BadCell]:
    """By the row's position."""
    found: dict[int, BadCell] = {}
    for column, feature in enumerate(dataset.features):
        if not feature.is_category or feature.flags:
            continue
        checkpoint()
        cells = dataset.values[:, column]
        counts = np.bincount(cells.astype(int), minlength=len(feature.levels))
        counts[list(feature.placeholders)] = 0
        used = {feature.levels[at]: int(counts[at]) for at in np.flatnonzero(counts)}
        for typed, (meant, chance) in misspelt(used).items():
            cell = BadCell(chance, {column: feature.levels.index(meant)})
            rows = np.flatnonzero(cells == feature.levels.index(typed))
            found |= dict.fromkeys(rows.tolist(), cell)
    return found


def misspelt(counts: dict[str, int]) -> dict[str, tuple[str, float]]:
    """From each value that is more likely misspelt than not, to what was meant and the chance."""
    rare = [value for value, count in counts.items() if RARER * count <= max(counts.values())]
    near: dict[str, tuple[float, str]] = {}
    for typed in rare:
        common = {each.casefold(): each for each in counts if counts[each] >= RARER * counts[typed]}
        for close in get_close_matches(typed.casefold(), common, n=1):
            if (chance := _coincidence(typed.casefold(), close)) < 1:
                # The same slip is seldom made twice, but a real value recurs.
                near[typed] = min(chance * counts[typed] ** 2, 1), common[close]
    slipped = SHARES / np.array([chance for chance, _ in near.values()])[:, None]
    either = slipped + 1 - SHARES
    log_fit = np.log(either).sum(axis=0) + (len(rare) - len(near)) * np.log1p(-SHARES)
    weights = PRIOR * np.exp(log_fit - log_fit.max())
    chances = (slipped / either) @ weights / weights.sum()
    pairs = zip(near, chances.tolist(), strict=True)
    return {typed: (near[typed][1], chance) for typed, chance in pairs if chance >= 0.5}


def _coincidence(typed: str, meant: str) -> float:
    """The chance that a real value is this close to another, going by the words that differ.

    Values that differ in a digit, a sign or a lone letter are meant to: A11 and A14, AA and AA+.
    """
    if re.findall(r"\d+", typed) != re.findall(r"\d+", meant):
        return 1.0
    own, theirs = (re.findall(r"\w+", each) for each in (typed, meant))
    letters = sum(len(word) for word in theirs if word not in own and word.isalpha())
    steps = SequenceMatcher(None, typed, meant).get_opcodes()
    edits = sum(max(b - a, d - c) for step, a, b, c, d in steps if step != "equal")
    edits -= sorted(typed) == sorted(meant)  # Two letters that changed places are one slip.
    return float(A_LETTER ** np.clip(4 * edits - 2 - letters, -12, 0))
