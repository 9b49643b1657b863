"""How far removing rows closes a real gap."""

import argparse

from benchmarks.cases import Case, load
from whodunit_core import audit
from whodunit_core.records.wording import brief


def closing(case: Case) -> None:
    summary = audit(case.frame, case.asking(objective="mean-gap").config).summary
    for point in summary.removal:
        if point.share == 0.05 or point is summary.removal[0]:
            figures = point.refit.figures
            costs = ", ".join(f"{g.name} {brief(g.mean_cost)}" for g in figures.groups)
            print(
                f"{point.strategy} {point.share:.0%}: gap {brief(figures.objective)}; "
                f"{costs}; AUC {figures.auc.value:.3f}; rejected {figures.rejected.value:.0%}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", help="a sample's key, or the path of a public table")
    closing(load(parser.parse_args().table))


if __name__ == "__main__":
    main()
