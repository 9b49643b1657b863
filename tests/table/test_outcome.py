"""The question that is audited is the one that was meant."""

import pytest

from tests.table.loans import ROWS, loans, noticed, prepared, repeated
from whodunit_core import AuditConfig, ColumnRule, InputError, check_data
from whodunit_core.cli.main import main

MIXED = loans(outcome=repeated("approved", "declined", "withdrawn", "Approved with conditions"))


def checked(frame, **settings):
    return check_data(frame, AuditConfig(label="outcome", **{"favourable": "approved"} | settings))


def sides(checks):
    return {each.value: (each.side, each.rows) for each in checks.outcome}


def test_values_that_sound_unlike_a_rejection_are_named():
    result = prepared(MIXED)
    assert noticed(result, "'withdrawn' (15 rows) counts as a rejection", "--ignore-outcome")
    assert noticed(result, "'Approved with conditions' (15 rows)", "make it favourable")
    assert not noticed(result, "'declined' (15 rows)")


def test_a_bad_event_that_is_called_favourable_is_named():
    frame = loans(BAD=repeated(1, 0))
    assert noticed(prepared(frame, label="BAD", favourable="1"), "'1' (30 rows) counts as favour")
    assert not noticed(prepared(frame, label="BAD", favourable="0"), "sounds")


def test_an_ignored_outcome_leaves_its_rows_out():
    result = prepared(MIXED, ignore_outcomes="WITHDRAWN")
    assert list(result.unusable.index) == list(range(3, ROWS + 1, 4))
    assert set(result.unusable) == {"Left out as a row whose outcome is no decision."}
    assert (len(result.dataset), result.dataset.labels.sum()) == (45, 15)
    assert not noticed(result, "'withdrawn'", "rejection")


def test_the_checks_say_how_each_value_counts():
    assert sides(checked(MIXED, ignore_outcomes="withdrawn")) == {
        "approved": ("good", 15),
        "declined": ("bad", 15),
        "Approved with conditions": ("bad", 15),
        "withdrawn": ("ignored", 15),
    }


def test_the_rarest_of_many_values_are_counted_together():
    values = checked(loans(outcome=["approved"] * 20 + [f"reason {n}" for n in range(40)])).outcome
    assert (values[-1].others, sum(each.rows for each in values)) == (10, ROWS)


def test_a_code_can_be_left_out_beside_a_threshold():
    frame = loans(outcome=repeated(-9, 10, 20, 30))
    assert sides(checked(frame, favourable=">=20", ignore_outcomes=-9)) == {
        ">=20": ("good", 30),
        "<20": ("bad", 15),
        "-9": ("ignored", 15),
    }


@pytest.mark.parametrize(
    ("ignored", "message"),
    [("withdrew", "No row has 'withdrew'"), ("Approved", "both favourable and left out")],
)
def test_an_outcome_that_cannot_be_ignored_is_refused(ignored, message):
    with pytest.raises(InputError, match=message):
        prepared(MIXED, ignore_outcomes=ignored)


@pytest.mark.slow
def test_a_question_with_every_column_fixed_is_named():
    fixed = {"immutable": ("income", "age"), "protected": "sex"}
    assert checked(loans(), **fixed).obstacles == ()
    fixed["rules"] = {"city": ColumnRule(direction="fixed")}
    assert "Every column" in checked(loans(), **fixed).obstacles[0]
    assert checked(loans(), **fixed, objective="feature-importance").obstacles == ()


@pytest.mark.slow
def test_an_identifier_as_the_protected_attribute_is_named():
    frame = loans(client=[f"C{row:04}" for row in range(ROWS)])
    with_groups = checked(frame, protected="sex")
    assert with_groups.obstacles == ()
    assert "'client' holds identifiers" in checked(frame, protected="client").obstacles[0]


@pytest.mark.slow
def test_the_command_names_an_obstacle_before_it_runs(tmp_path, monkeypatch, capsys):
    def stop(*_args, **_options):
        raise KeyboardInterrupt

    monkeypatch.setattr("whodunit_core.auditing.pipeline.cross_fit", stop)
    loans().to_csv(file := tmp_path / "loans.csv", index=False)
    fixed = [f"--immutable={name}" for name in ("income", "age", "city", "sex")]
    question = ["--label=outcome", "--favourable=approved", *fixed, f"--out={tmp_path / 'out'}"]
    main(["audit", str(file), *question])
    assert "Warning: Every column that the model uses is fixed" in capsys.readouterr().err
