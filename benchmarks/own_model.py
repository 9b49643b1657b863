"""An 80-tree LightGBM model beside the network: the time to the ranking, and its trust figure.

Usage: python -m benchmarks.own_model TABLE ... [--rows N]
"""

import argparse
import time
from io import StringIO

import pandas as pd
from lightgbm import LGBMClassifier

from benchmarks.cases import Case, load
from whodunit_core import audit
from whodunit_core.attribution.estimators.influence import influence
from whodunit_core.auditing.pipeline import warm_up
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.runtime import Runner, running
from whodunit_core.verification.removal import measure_trust, random_refits

TREES = {"n_estimators": 80, "num_leaves": 8, "learning_rate": 0.08, "reg_lambda": 5}


def measure(case: Case, runner: Runner) -> dict[str, float | None]:
    frame = pd.read_csv(StringIO(case.frame.to_csv(index=False)))
    config = case.asking(verify=False, acceptance_rate=0.7).config
    features = frame.columns.drop([config.label, config.protected])
    frame = frame.astype(dict.fromkeys(frame[features].select_dtypes("str"), "category"))
    trees = LGBMClassifier(**TREES, verbose=-1, n_jobs=1).fit(frame[features], frame[config.label])
    figures = {}
    for name, model in (("network", None), ("trees", trees)):
        began = time.process_time()
        result = audit(frame, config, model=model)
        figures[f"{name}, CPU s"] = time.process_time() - began
        fit = cross_fit(result.dataset, result.config, runner, result.own)
        (trust,) = measure_trust(
            fit, random_refits(fit, runner), {"influence": influence(fit, runner)}
        )
        figures[f"{name}, Spearman"] = trust.spearman.value
    return figures | {"time ratio": figures["trees, CPU s"] / figures["network, CPU s"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--rows", type=int, default=3_000)
    given = parser.parse_args()
    warm_up()
    with running() as runner:
        figures = {table: measure(load(table, given.rows), runner) for table in given.tables}
    print(pd.DataFrame(figures).T.round(2).to_string())


if __name__ == "__main__":
    main()
