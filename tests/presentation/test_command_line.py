import shlex
from dataclasses import dataclass, field, fields

import pytest

from whodunit_core.cli.options import build_parser, config_from
from whodunit_core.presentation.command_line import repeat_command
from whodunit_core.records.settings import AuditConfig, ColumnRule

PLAIN = AuditConfig(label="outcome", favourable=("yes",))
BY_CUT = AuditConfig(label="y", favourable=(">=150",), protected="age", cut=0.0, flag_top=0)
BY_BANDS = AuditConfig(
    label="y",
    favourable=("1",),
    protected="age",
    bands=(25, 45.5),
    crossed_with=("sex",),
    also_protected=("faith", "origin"),
    reference="≤ 25, f",
    search_alternatives=True,
    try_without=("post code",),
    try_acceptance_rates=(0.7,),
    model="lender:build",
    threshold=0.8,
    sources=(),
)
AWKWARD = AuditConfig(
    label="it's $(the) outcome",
    favourable=("-1", ">50K"),
    ignore_outcomes=("withdrawn",),
    outcome_kind="event",
    protected="--sex",
    groups=("a b", "c"),
    protected_is_feature=True,
    person="id",
    sources=("branch", "day"),
    ignore=("x", "y"),
    kinds={"a=b": "category"},
    decimal_marks={"w [kg]": ","},
    features=("b", "a"),
    codes={"a=b": (-9, 99999999), "c": ()},
    orders={"age band": ("<=25", ">25"), "c": ()},
    links=("`w [kg]` = 2 * b",),
    drop_links=("a <= b",),
    edition=1,
    allow_change=("marital",),
    objective="worst-gap",
    method="nun",
    cost="changes",
    immutable=("age",),
    rules={
        "debt": ColumnRule(direction="down", low=-2.5, weight=3, max_change="12.5%"),
        "a:b": ColumnRule(direction="up", high=0, max_change=5000),
    },
    continuous=True,
    model="logistic",
    acceptance_rate=0.3,
    estimator="gradient-shapley",
    effort="quick",
    orderings=8,
    passes=2,
    scoring="exact",
    folds=3,
    seed=7,
    verify=False,
    group_evidence=True,
)
BY_SCORE = AuditConfig(label="y", favourable=("1",), score="bureau", cut_off=620.5)
CASES = (BY_CUT, BY_BANDS, AWKWARD, BY_SCORE)


def test_a_plain_question_gives_a_short_command():
    assert repeat_command(PLAIN, "my loans.csv") == (
        "whodunit audit 'my loans.csv' --label=outcome --favourable=yes "
        "--objective=mean-recourse --method=wachter --seed=0 --out=out"
    )


@pytest.mark.parametrize("config", [PLAIN, *CASES])
def test_the_command_parses_back_to_the_same_settings(config):
    arguments = build_parser().parse_args(shlex.split(repeat_command(config, "-a; b.csv"))[1:])
    assert arguments.file.name == "-a; b.csv"
    assert config_from(arguments) == config


def test_those_cases_change_every_setting():
    for name in (setting.name for setting in fields(AuditConfig)):
        assert any(getattr(each, name) != getattr(PLAIN, name) for each in CASES), name


def test_a_later_setting_needs_no_line_here():
    @dataclass(frozen=True, kw_only=True)
    class Later(AuditConfig):
        top_up: float | None = None
        whistle: bool = False
        owners: tuple[str, ...] = field(default=(), metadata={"flag": "owner"})
        ladder: dict[str, tuple[str, ...]] = field(default_factory=dict)

    later = {"top_up": 2.5, "whistle": True, "owners": ("a", "b"), "ladder": {"c": ("lo", "hi")}}
    assert repeat_command(Later(label="y", favourable=("1",), **later), "t.csv").endswith(
        "--top-up=2.5 --whistle --owner=a --owner=b --ladder=c=lo,hi --out=out"
    )
