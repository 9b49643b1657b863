"""What must hold for every kind of evidence of forgery, and what each is meant to find."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.suspicion.borrowers import dataset_of, distinct_rows, forged, households, poisoned
from whodunit_core.suspicion import planting
from whodunit_core.suspicion.forgery.classifier import EVIDENCE, MEASURES, fitted_weights
from whodunit_core.suspicion.matching import NO_ROW
from whodunit_core.suspicion.planting import add_rejections

KINDS = {kind.name: kind for kind in EVIDENCE}
every_kind = pytest.mark.parametrize("name", KINDS)


def cluster(forger, count):
    return planting.with_noise(forger, forger.barely_accepted(1).repeat(count, axis=0), 0.2)


FINDS = {
    "exact-copy": lambda table: forged(table, lambda forger, count: forger.barely_accepted(count)),
    "edited-copy": poisoned,
    "line": lambda table: forged(table, planting.blended),
    "off-grid": lambda table: forged(table, planting.blended),
    "residuals": lambda table: forged(table, planting.recombined),
    "rare-pair": lambda table: forged(table, planting.recombined),
    "reused": lambda table: forged(table, planting.recombined),
    "neighbours": lambda table: forged(table, cluster, 20),
}


@cache
def honest_table():
    return dataset_of(households())


@cache
def measured(name):
    damage = FINDS[name](honest_table())
    rows = distinct_rows(damage.dataset)
    return KINDS[name](rows), np.bincount(rows.place, damage.planted) > 0


def strongest(name, count=10):
    evidence, planted = measured(name)
    return evidence, np.argsort(-evidence.values[:, 0] * planted, kind="stable")[:count]


def test_the_weights_were_fitted_on_these_very_measures():
    assert fitted_weights().measures == MEASURES, "Run python -m benchmarks.fit_evidence"


@every_kind
def test_it_is_described_in_the_manual(name):
    manual = (Path(__file__).parents[2] / "docs" / "suspicion.md").read_text(encoding="utf-8")
    assert f"| {KINDS[name].title} |" in manual


@every_kind
def test_it_finds_the_forgery_that_it_is_for(name):
    evidence, planted = measured(name)
    assert evidence.values.shape == (len(planted), len(evidence.measures))
    assert evidence.cited.shape == (len(planted), evidence.cites)
    assert roc_auc_score(planted, evidence.values[:, 0]) > 0.8


@every_kind
def test_its_reason_quotes_the_rows_own_cells_and_the_rows_that_it_cites(name):
    evidence, rows = strongest(name)
    names = [feature.name for feature in evidence.rows.dataset.features]
    for row in rows:
        reason = evidence.reason(row)
        assert reason.endswith(".")
        cited = {evidence.rows.number(other) for other in evidence.cited[row] if other != NO_ROW}
        assert set(map(int, re.findall(r"row (\d+)", reason))) <= cited | {
            evidence.rows.number(row)
        }
        for column, value in re.findall(r"(\w+) = (\S+)", reason):
            assert value == evidence.rows.show(row, names.index(column))


@every_kind
def test_it_copes_with_blanks_constants_and_a_lone_column(name):
    table = honest_table().take(np.arange(80))
    values = table.values.copy()
    values[::2, 0], values[:, 1], values[:, 2], values[:5] = np.nan, 7.0, np.nan, values[5]
    variants = [replace(table, values=values)] + [
        replace(table, features=(table.features[at],), values=table.values[:, [at]])
        for at in (0, int(table.is_category.argmax()))
    ]
    for variant in variants:
        evidence = KINDS[name](distinct_rows(variant, predict=False))
        assert np.isfinite(evidence.values).all()
        assert all(isinstance(evidence.reason(row), str) for row in range(len(evidence.rows)))


def test_a_line_names_the_two_rows_that_a_blend_was_made_from():
    table = honest_table()
    blends = planting.tidied(table, 0.8 * table.values[:20] + 0.2 * table.values[20:40])
    blends[:, table.is_category] = table.values[:20, table.is_category]
    rows = distinct_rows(add_rejections(table, blends, np.arange(20)).dataset, predict=False)
    cited = rows.firsts[KINDS["line"](rows).cited[rows.place[-20:]]]
    assert (np.sort(cited) == np.c_[:20, 20:40]).all(axis=1).mean() >= 0.9


def test_the_counts_in_a_reason_are_the_tables():
    evidence, rows = strongest("off-grid")
    table = evidence.rows.dataset
    for row in rows:
        reason = evidence.reason(row)
        column = [feature.name for feature in table.features].index(reason.split()[0])
        beside = re.findall(r"(?:but|and) (\S+) in (\d+)", reason)
        assert float(beside[0][0]) < table.values[row, column] < float(beside[1][0])
        assert all((table.values[:, column] == float(v)).sum() == int(n) for v, n in beside)


def test_a_large_residual_points_to_the_value_that_was_there():
    table = honest_table()
    tax = [feature.name for feature in table.features].index("tax")
    order, values = np.argsort(table.values[:, tax]), table.values.copy()
    values[order[100], tax] = table.values[order[-100], tax]
    rows = distinct_rows(replace(table, values=values), predict=False)
    reason = KINDS["residuals"](rows).reason(rows.place[order[100]])
    assert reason.startswith("tax = ")
    expected = float(reason.split("about ")[1].rstrip("."))
    assert expected == pytest.approx(table.values[order[100], tax], rel=0.1)
