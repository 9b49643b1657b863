"""Readable rules whose rows are jointly suspicious or jointly influential."""

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.figures import RowGroup
from whodunit_core.suspicion.conditions import RuleSearch, column_conditions, covered, outcome_is
from whodunit_core.suspicion.evidence import at_most
from whodunit_core.suspicion.scoring import Suspicion
from whodunit_core.table.dataset import Dataset

SEARCH_ROWS = 20_000


def find_rules(
    dataset: Dataset, discovery: Ints, influence: Floats, suspicion: Suspicion, seed: int
) -> list[RowGroup]:
    chosen = at_most(np.arange(len(discovery)), SEARCH_ROWS, np.random.default_rng(seed))
    seen = dataset.take(discovery[chosen])
    outcomes = [outcome_is(seen, False), outcome_is(seen, True)]
    search = RuleSearch(seen, [*column_conditions(seen), *outcomes])
    groups = []
    for kind, weight in (
        ("suspicious", suspicion.score[discovery[chosen]]),
        ("influential", influence[chosen]),
    ):
        standard = (weight - weight.mean()) / (weight.std() or 1.0)
        for _, rule in search.best(standard, lambda n, total: total / np.sqrt(n + 1), 1.0)[:1]:
            inside = covered(rule, dataset)
            groups.append(
                RowGroup(
                    rule=" and ".join(map(str, rule)),
                    columns=tuple(dict.fromkeys(c.feature.name for c in rule)),
                    rows=int(inside.sum()),
                    members=tuple(dataset.row_numbers[inside].tolist()),
                    kind=kind,
                    evidence=f"These rows are more {kind} than the rest.",
                    mean_suspicion=float(suspicion.score[inside].mean()),
                    total_influence=float(influence[inside[discovery]].sum()),
                )
            )
    return groups
