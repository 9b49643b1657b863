from dataclasses import replace
from itertools import permutations, product
from math import comb

import numpy as np
import pytest

from tests.applicants import applicants, fitted
from whodunit_core import InputError
from whodunit_core.attribution.estimators.refit_shapley import (
    marginal_contributions,
    recourse_game,
    refit_shapley,
)
from whodunit_core.runtime import Runner

PLAYERS = 8
TWINS, NULL = (0, 1), 7
BITS = 2 ** np.arange(PLAYERS)[::-1]
COALITIONS = np.array(list(product([False, True], repeat=PLAYERS)))


@pytest.fixture(scope="module")
def values():
    """The mean cost of recourse for each coalition of eight rows, by real refits.

    Twenty other rows are always present, so that every coalition has a value. The first two
    players are the same row, and the last never enters a fit.
    """
    split = fitted(applicants(), model="logistic", continuous=True, ignore="housing").splits[0]
    game = recourse_game(replace(split, train=split.train.take(np.r_[0, 0:26])))
    distinct = COALITIONS[::2, :NULL]
    return np.repeat(game(np.hstack([distinct, np.ones((len(distinct), 20), bool)])), 2)


def enumerated(values):
    shapley = np.zeros(PLAYERS)
    for player in range(PLAYERS):
        without = np.flatnonzero(~COALITIONS[:, player])
        ways = np.array([comb(PLAYERS - 1, size) for size in COALITIONS[without].sum(1)])
        shapley[player] = np.sum((values[without + BITS[player]] - values[without]) / ways)
    return shapley / PLAYERS


def test_sampled_orderings_give_the_enumerated_shapley_values(values):
    random, exact = np.random.default_rng(0), enumerated(values)
    draws = np.array(
        [
            marginal_contributions(
                lambda coalitions: values[coalitions @ BITS], random.permutation(8), values[-1], 0
            )
            for _ in range(2_000)
        ]
    )
    sampled, error = draws.mean(0), draws.std(0) / len(draws) ** 0.5
    assert np.abs(exact).max() > 20 * error.max()
    assert (np.abs(sampled - exact) <= 4 * error).all()
    assert sampled.sum() == pytest.approx(values[-1] - values[0])
    assert exact[TWINS[0]] == pytest.approx(exact[TWINS[1]], abs=1e-3)
    assert abs(sampled[TWINS[0]] - sampled[TWINS[1]]) < 4 * error[list(TWINS)].sum()
    assert sampled[NULL] == 0


def test_all_orderings_of_the_glove_game():
    def gloves(coalitions):
        return 1.0 * (coalitions[:, 0] & coalitions[:, 1:].any(1))

    draws = [marginal_contributions(gloves, np.array(o), 1, 0) for o in permutations(range(3))]
    assert np.mean(draws, axis=0) == pytest.approx([2 / 3, 1 / 6, 1 / 6])


def test_a_walk_is_cut_short_once_it_is_as_good_as_the_whole():
    asked = []

    def saturating(coalitions):
        asked.extend(coalitions.sum(1))
        return np.minimum(coalitions.sum(1), 3.0)

    credits = marginal_contributions(saturating, np.arange(100)[::-1], 3, 0.05)
    assert credits.tolist() == [0] * 97 + [1] * 3
    assert max(asked) < 20


def test_every_row_of_a_small_table_is_scored():
    audit = fitted(applicants(45), model="logistic", orderings=2)
    scores = refit_shapley(audit, Runner()).pooled()
    assert scores.notna().all(axis=None)
    assert scores["influence"].nunique() > 30


def test_a_large_table_is_refused():
    with pytest.raises(InputError, match="at most 500 rows"):
        refit_shapley(fitted(applicants(501), model="logistic"), Runner())
