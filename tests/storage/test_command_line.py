import shlex
from dataclasses import fields

import pytest

from whodunit_core.cli.options import build_parser, config_from
from whodunit_core.config import AuditConfig, ColumnRule
from whodunit_core.storage.command_line import repeat_command

PLAIN = AuditConfig(label="outcome", favourable=("yes",))
BY_CUT = AuditConfig(label="y", favourable=(">=150",), protected="age", cut=0.0, flag_top=0)
BY_BANDS = AuditConfig(
    label="y",
    favourable=("1",),
    protected="age",
    bands=(25, 45.5),
    crossed_with=("sex",),
    reference="≤ 25, f",
    try_without=("post code",),
    try_acceptance_rates=(0.7,),
    model="lender:build",
    threshold=0.8,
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
    ignore=("x", "y"),
    kinds={"a=b": "category"},
    decimal_marks={"w [kg]": ","},
    features=("b", "a"),
    codes={"a=b": (-9, 99999999), "c": ()},
    links=("`w [kg]` = 2 * b",),
    drop_links=("a <= b",),
    edition=1,
    allow_change=("marital",),
    objective="worst-gap",
    method="nun",
    cost="changes",
    immutable=("age",),
    rules={
        "debt": ColumnRule(direction="down", low=-2.5, weight=3),
        "a:b": ColumnRule(direction="up", high=0),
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
CASES = (BY_CUT, BY_BANDS, AWKWARD)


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
