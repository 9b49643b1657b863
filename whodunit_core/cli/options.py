"""The command's flags, and the settings that they stand for."""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn, get_args

from whodunit_core.facade import (
    ESTIMATORS,
    METHODS,
    MODELS,
    OBJECTIVES,
    AuditConfig,
    ColumnRule,
    Compute,
    InputError,
)
from whodunit_core.facade import settings as names


class Parser(argparse.ArgumentParser):
    """Reports a bad flag like any other bad input: one message, without the usage text."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def build_parser() -> Parser:
    parser = Parser(
        prog="whodunit",
        description="Trace the cost of recourse to the training rows that cause it. With no "
        "command, open the dashboard.",
    )
    parser.add_argument("--version", action="version", version=f"whodunit {version('whodunit')}")
    commands = parser.add_subparsers(dest="command")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _add_compute(added)
        return added

    serve = command("serve", "run the dashboard")
    serve.add_argument("--port", type=int, metavar="N", help="default: the first free from 8501")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="default: %(default)s")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    serve.add_argument(
        "--model", metavar="FILE|MODULE:FUNCTION", help="your own model, for the pages"
    )

    audit = command("audit", "score a table's rows, check the ranking and write the findings")
    _add_question(audit)
    _add_search(audit)
    output = audit.add_argument_group("output").add_argument
    output("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    output("--details", action="store_true", help="print every finding, warning and notice")
    output("--advise", action="store_true", help="write reasons and lasting plans to advice.csv")
    output("--flag-top", type=int, metavar="K", help="flag the top K by influence, not suspects")
    output("--exact-cells", action="store_true", help="do not guard cells against spreadsheets")
    output("--no-personal-rows", action="store_true", help="leave rows out of report.html")
    output("--author", default="", metavar="NAME", help="of the report's memo")
    output("--for-examiner", type=_zip, metavar="FILE.zip", help="also write one file to hand over")

    drill = command("drill", "plant known faults in a copy of a table, and count those found")
    _add_question(drill)
    drill.add_argument("--out", type=Path, metavar="DIR", help="also write DIR/drill.json")

    check = command("check", "name what changed in a new batch; exit with 3 if it is a fault")
    trusted: dict[str, Any] = {
        "type": Path,
        "required": True,
        "metavar": "OLD",
        "help": "the trusted table",
    }
    check.add_argument("--reference", dest="reference_file", **trusted)
    _add_question(check, reference_group="--reference-group")
    add = check.add_argument
    add("--new-model", metavar="FILE|MODULE:FUNCTION", help="default: a refit on both tables")
    add("--no-verify", dest="verify", action="store_false", help="skip the refits without culprits")
    add("--out", type=Path, metavar="DIR", help="also write check.json and report.html there")
    return parser


def config_from(arguments: argparse.Namespace) -> AuditConfig:
    """A flag that was not given leaves the setting at its default."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    settings = {
        field.name: given[field.name] for field in fields(AuditConfig) if field.name in given
    }
    for name in ("kinds", "decimal_marks", "codes", "orders"):
        settings[name] = dict(settings.get(name, []))
    return AuditConfig(**settings, rules=_column_rules(arguments))


def compute_from(arguments: argparse.Namespace) -> Compute:
    return Compute(
        workers=arguments.workers, scheduler=arguments.scheduler, device=arguments.device
    )


def _add_question(parser: argparse.ArgumentParser, reference_group: str = "--reference") -> None:
    parser.add_argument("file", type=Path, help="a table: CSV, Excel, Parquet, Stata and others")
    add = parser.add_argument_group("reading the file").add_argument
    add("--encoding", metavar="NAME", help="of a text file, such as cp1250; default: detected")
    add("--header-row", type=_line, metavar="N", help="the line of column names, or 'none'")

    add = parser.add_argument_group("roles of the columns").add_argument
    add("--label", required=True, metavar="COL", help="the outcome column")
    add("--favourable", required=True, **_each("VALUE", "a good outcome, or a threshold: '>=150'"))
    add("--ignore-outcome", dest="ignore_outcomes", **_each("VALUE", "leave out rows with it"))
    add("--outcome-kind", **_one_of(names.OutcomeKind, "decision"))
    add("--protected", **_each("COL", "a protected attribute; the last one is traced"))
    add("--group", dest="groups", **_each("VALUE", "a group to compare, with the rest if alone"))
    add("--cut", type=float, metavar="X", help="split a numeric protected attribute here")
    add("--band", dest="bands", type=float, **_each("X", "an edge between a number's groups"))
    add("--cross", dest="crossed_with", **_each("COL", "divide each group again by this column"))
    add(
        reference_group,
        dest="reference",
        metavar="GROUP",
        help="compare each group with it; default: the largest",
    )
    add("--protected-is-feature", action="store_true", help="let the model see it")
    add("--person", metavar="COL", help="a column that names the person or account")
    source = _each("COL", "where a row came from: a branch, officer or date; default: guessed")
    source["default"] = None
    add("--source", dest="sources", **source)
    add("--no-sources", dest="sources", action="store_const", const=[], help="search no source")
    add("--ignore", **_each("COL", "keep a column out of the features"))
    add("--feature", dest="features", **_each("COL", "use exactly these columns, in this order"))
    kinds = ", ".join(get_args(names.ColumnKind))
    add("--kind", dest="kinds", type=_pair, **_each("COL=KIND", f"read a column as {kinds}"))
    add("--decimal-mark", dest="decimal_marks", type=_pair, **_each("COL=MARK", "'.' or ','"))
    add("--codes", type=_codes, **_each("COL=V,V", "numbers that stand for states; COL= for none"))
    order = _each("COL=LOW,...,HIGH", "a category's values in order; COL= for none")
    add("--order", dest="orders", type=_order, **order)
    add("--link", dest="links", **_each("LINK", "keep in every plan: 'c = a / b', 'a <= b'"))
    add("--drop-link", dest="drop_links", **_each("LINK", "an inferred link, or a column in it"))
    add("--edition", type=int, metavar="N", help="1 or 2 reads the table as that release did")

    add = parser.add_argument_group("recourse").add_argument
    add("--objective", **_one_of(OBJECTIVES, "mean-recourse"))
    add("--method", **_or_own(METHODS, "wachter"))
    add("--cost", **_one_of(names.CostName, "l1"))
    add("--immutable", **_each("COL", "a column that a person cannot change"))
    add("--allow-change", **_each("COL", "let plans change a column such as marital status"))
    add("--up-only", **_each("COL", "a number or order that can only rise"))
    add("--down-only", **_each("COL", "a number or order that can only fall"))
    add("--range", type=_range, **_each("COL=LOW:HIGH", "limit a change; one end may be empty"))
    add("--max-change", type=_pair, **_each("COL=20%|5000", "the most that one person can change"))
    add("--weight", type=_weight, **_each("COL=W", "multiply a column's cost"))
    add("--continuous", action="store_true", help="let whole numbers take fractions")

    add = parser.add_argument_group("model and evidence").add_argument
    add("--model", **_or_own([*MODELS, "FILE"], "network; a FILE is LightGBM, XGBoost or CSV"))
    add("--score", metavar="COL", help="audit this column, a vendor's score, in place of a model")
    add("--cut-off", type=float, metavar="POINTS", help="a scorecard or score accepts from here")
    add("--acceptance-rate", type=float, metavar="SHARE", help="accept this share, from 0 to 1")
    add("--threshold", type=float, metavar="P", help="accept from this chance of a good outcome")
    add("--group-evidence", action="store_true", help="let a row's group raise its suspicion")
    add("--effort", **_one_of(names.EffortName, "standard"))
    add("--folds", type=int, metavar="N", help="default: 5")
    add("--seed", type=int, metavar="N", help="default: 0")


def _add_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("ranking").add_argument
    add("--estimator", **_one_of(ESTIMATORS, "influence"))
    add("--orderings", type=int, metavar="N", help="most orderings of a Monte-Carlo estimator")
    add("--passes", type=int, metavar="K", help="passes over the rows in each; default: 1")
    add("--scoring", **_one_of(names.ScoringName, "auto"))
    add("--no-verify", dest="verify", action="store_false", help="skip the baselines and refits")

    add = parser.add_argument_group("the search for a less discriminatory model").add_argument
    add("--search-alternatives", action="store_true", help="even with no adverse verdict")
    add("--try-without", **_each("COL", "leave this column out"))
    rate = _each("SHARE", "move the cut-off to accept this share")
    add("--try-acceptance-rate", dest="try_acceptance_rates", type=float, **rate)


def _add_compute(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("where the work runs").add_argument
    add("--workers", type=int, metavar="N", help="local threads; default: one for each core")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="for PyTorch; default: cpu")


def _each(metavar: str, summary: str) -> dict[str, Any]:
    return {"action": "append", "default": [], "metavar": metavar, "help": f"{summary}; repeatable"}


def _one_of(choices: Any, default: str) -> dict[str, Any]:
    return {"choices": get_args(choices) or tuple(choices), "help": f"default: {default}"}


def _zip(text: str) -> Path:
    if not text.lower().endswith(".zip"):
        raise argparse.ArgumentTypeError(f"expected a name that ends in .zip; got {text!r}")
    return Path(text)


def _line(text: str) -> int | str:
    return int(text) if text.isdecimal() else text.lower()


def _or_own(choices: Iterable[str], default: str) -> dict[str, Any]:
    return {"metavar": f"{{{','.join(choices)},MODULE:FUNCTION}}", "help": f"default: {default}"}


def _pair(text: str) -> tuple[str, str]:
    column, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected COLUMN=VALUE; got {text!r}")
    return column, value


def _weight(text: str) -> tuple[str, float]:
    column, weight = _pair(text)
    return column, _number(weight)


def _codes(text: str) -> tuple[str, tuple[float, ...]]:
    column, codes = _pair(text)
    return column, tuple(_number(code) for code in codes.split(",") if code)


def _order(text: str) -> tuple[str, tuple[str, ...]]:
    """A value such as `>=65` may hold an equals sign, so the column ends at the first."""
    column, equals, levels = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected COLUMN=LOW,...,HIGH; got {text!r}")
    return column, tuple(levels.split(",")) if levels else ()


def _range(text: str) -> tuple[str, float | None, float | None]:
    column, ends = _pair(text)
    low, colon, high = ends.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError(f"expected COLUMN=LOW:HIGH; got {text!r}")
    return column, _number(low) if low else None, _number(high) if high else None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a number; got {text!r}") from None


def _column_rules(arguments: argparse.Namespace) -> dict[str, ColumnRule]:
    if both := set(arguments.up_only) & set(arguments.down_only):
        raise InputError(f"{min(both)!r} is both --up-only and --down-only; use --immutable.")
    rules: dict[str, dict[str, Any]] = defaultdict(dict)
    for direction, columns in (("up", arguments.up_only), ("down", arguments.down_only)):
        for column in columns:
            rules[column]["direction"] = direction
    for column, low, high in arguments.range:
        rules[column] |= {"low": low, "high": high}
    for column, most in arguments.max_change:
        rules[column]["max_change"] = most
    for column, weight in arguments.weight:
        rules[column]["weight"] = weight
    return {column: ColumnRule(**rule) for column, rule in rules.items()}
