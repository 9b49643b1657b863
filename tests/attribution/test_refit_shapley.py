from dataclasses import replace
from itertools import permutations, product
from math import comb

import numpy as np
import pytest

from tests.applicants import applicants, fitted
from whodunit_core import InputError
from whodunit_core.attribution.estimators.refit_shapley import (
    TOLERANCE,
    marginal_contributions,
    recourse_game,
    refit_shapley,
)
from whodunit_core.runtime import Runner

PLAYERS = 7
TWINS = (0, 1)
BITS = 2 ** np.arange(PLAYERS)[::-1]
COALITIONS = np.array(list(product([False, True], repeat=PLAYERS)))


@pytest.fixture(scope="module")
def values():
    """The mean cost of recourse for each coalition of seven rows, by real refits.

    Twenty other rows are always present, so that every coalition has a value. The first two
    players are the same row.
    """
    split = fitted(applicants(), model="logistic", continuous=True, ignore="housing").splits[0]
    game = recourse_game(replace(split, train=split.train.take(np.r_[0, 0:26])))
    return game(np.hstack([COALITIONS, np.ones((len(COALITIONS), 20), bool)]))


def enumerated(values):
    shapley = np.zeros(PLAYERS)
    for player in range(PLAYERS):
        without = np.flatnonzero(~COALITIONS[:, player])
        ways = np.array([comb(PLAYERS - 1, size) for size in COALITIONS[without].sum(1)])
        shapley[player] = np.sum((values[without + BITS[player]] - values[without]) / ways)
    return shapley / PLAYERS


@pytest.mark.slow
def test_sampled_orderings_give_the_enumerated_shapley_values(values):
    random, exact = np.random.default_rng(0), enumerated(values)
    draws = np.array(
        [
            marginal_contributions(
                lambda coalitions: values[coalitions @ BITS],
                random.permutation(PLAYERS),
                values[-1],
                0,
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


def test_all_orderings_of_the_glove_game_with_a_bystander():
    def gloves(coalitions):
        return 1.0 * (coalitions[:, 0] & coalitions[:, 1:3].any(1))

    draws = [marginal_contributions(gloves, np.array(o), 1, 0) for o in permutations(range(4))]
    assert np.mean(draws, axis=0) == pytest.approx([2 / 3, 1 / 6, 1 / 6, 0])


def over_all_orderings(game, players):
    whole = game(np.ones((1, players), bool))[0]
    orderings = np.array(list(permutations(range(players))))
    return np.mean([marginal_contributions(game, each, whole, 0) for each in orderings], axis=0)


def test_a_runway_is_shared_among_the_planes_that_need_each_stretch():
    lengths = np.array([12.0, 18, 18, 30])
    shares = over_all_orderings(lambda coalitions: (coalitions * lengths).max(1), 4)
    assert shares == pytest.approx([12 / 4, 12 / 4 + 6 / 3, 12 / 4 + 6 / 3, 12 / 4 + 6 / 3 + 12])


def test_the_values_of_a_sum_of_games_are_the_sums_and_add_up_to_the_whole():
    def shapley(table):
        return over_all_orderings(lambda coalitions: table[coalitions @ BITS[-4:]], 4)

    one, other = np.random.default_rng(0).normal(size=(2, 16))
    assert shapley(one + 3 * other) == pytest.approx(shapley(one) + 3 * shapley(other))
    assert shapley(one).sum() == pytest.approx(one[-1] - one[0])


def test_a_walk_is_cut_short_once_it_is_as_good_as_the_whole():
    asked = []

    def saturating(coalitions):
        asked.extend(coalitions.sum(1))
        return np.minimum(coalitions.sum(1), 3.0)

    credits = marginal_contributions(saturating, np.arange(100)[::-1], 3, 0.05)
    assert credits.tolist() == [0] * 97 + [1] * 3
    assert max(asked) < 20


@pytest.mark.slow
def test_a_folds_scores_are_the_mean_of_its_orderings_contributions():
    audit = fitted(applicants(45), model="logistic", orderings=2)
    split, by_fold = audit.splits[0], refit_shapley(audit, Runner()).by_fold
    game, players = recourse_game(split), len(split.train)
    whole = game(np.ones((1, players), bool))[0]
    orderings = [split.rng("coalitions", number).permutation(players) for number in range(2)]
    expected = np.mean([marginal_contributions(game, o, whole, TOLERANCE) for o in orderings], 0)
    assert np.count_nonzero(expected) > players / 2
    assert by_fold[0, split.train_rows] == pytest.approx(expected, abs=1e-5)


def test_a_large_table_is_refused():
    with pytest.raises(InputError, match="at most 500 rows"):
        refit_shapley(fitted(applicants(501), model="logistic"), Runner())
