"""Everything that was inferred is listed on Data, can be undone, and reaches the settings."""

import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.dashboard.loans import BOLD_HEADER, CONFIG, ROWS, as_csv, loans
from whodunit_core import AuditConfig
from whodunit_core.cli.options import build_parser, config_from
from whodunit_core.facade import AuditStore, exports
from whodunit_core.presentation.command_line import repeat_command
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.session import CHECK

MORTGAGES = 300


def mortgages():
    rng = np.random.default_rng(0)
    price, loan = rng.integers(200, 900, MORTGAGES) * 500, rng.integers(50, 600, MORTGAGES) * 500
    return pd.DataFrame(
        {
            "id": [f"{row:05}" for row in range(MORTGAGES)],
            "price": price,
            "loan": loan,
            "ltv": (loan / price).round(3),
            "income": np.where(
                np.arange(MORTGAGES) % 20, rng.normal(50, 9, MORTGAGES).round(), 99_999_999
            ),
            "age": rng.integers(20, 70, MORTGAGES),
            "sex": rng.choice(["female", "male"], MORTGAGES),
            "outcome": rng.choice(["approved", "denied"], MORTGAGES),
        }
    )


def upload(app, data):
    app.at.run().file_uploader[0].upload("loans.csv", data).run()
    app.show(session.DATA, "This table")


def test_each_inference_has_an_undo_that_the_command_repeats(app):
    upload(app, as_csv(mortgages()))
    guessed = app.config
    for said in ("'id': An identifier", "99999999 is a code", "ltv = loan / price", "'age' is"):
        assert said in app.text
    for undo in ("Read as amounts", "Drop this link", "Let plans change it", "Make it a feature"):
        app.click(undo)
    undone = app.config
    assert (undone.codes, undone.kinds) == ({"income": ()}, {"id": "integer"})
    assert (undone.drop_links, undone.allow_change) == (("ltv = loan / price",), ("age",))
    assert "is a code" not in app.text and "Every plan keeps ltv" not in app.text
    words = shlex.split(repeat_command(undone, "loans.csv"))[1:]
    assert config_from(build_parser().parse_args(words)) == undone
    for _ in range(4):
        app.click("Restore")
    assert app.config == guessed


def test_the_list_names_a_totals_row_and_leads_to_the_roles(app):
    upload(app, as_csv(mortgages()) + b"Total,,,,,,,\n")
    assert f"1 row left out as a totals row (row {MORTGAGES + 1})" in app.text
    assert "The outcome is 'outcome' (a guess). Favourable: 'approved' (a guess)." in app.text
    app.click("Change")
    assert "drive the cost of reaching" in app.text


def test_an_outcome_with_one_value_is_said_and_a_set_of_dummies_is_one_column(app):
    rng, frame = np.random.default_rng(0), mortgages().drop(columns=["outcome", "sex"])
    frame = frame.assign(loan_status="Current", race=rng.choice([*"abc"], MORTGAGES))
    frame = frame.assign(account=rng.choice([*"xyz"], MORTGAGES), online=frame["age"] % 2)
    upload(app, as_csv(pd.get_dummies(frame, columns=["race", "account"], dtype=int)))
    assert "The outcome 'loan_status' has fewer than two values" in app.text
    assert "The protected attribute is 'race' (a guess), read from 3 columns." in app.text
    assert "The model will use 9." in app.text
    app.show(session.QUESTION)
    offered = app.control("selectbox", "Protected attribute").options
    assert [name for name in offered if "race" in name] == ["race"]
    app.set("multiselect", "Columns to leave out", ["account"])
    app.show(session.DATA, "This table")
    assert "You left 'account' out of the model." in app.text and "will use 6." in app.text
    app.click("Restore")
    assert "The model will use 9." in app.text


def test_a_saved_audits_own_reading_is_kept_until_it_is_lifted(app):
    settings = {"edition": 1, "features": ("income", "loan")}
    app.ask(mortgages(), AuditConfig(label="outcome", favourable="approved", **settings))
    app.show(session.DATA, "This table")
    assert "The model will use 2." in app.text and "is a code" not in app.text
    app.click("Read it afresh")
    app.click("Use every column")
    assert "The model will use 6." in app.text and "99999999 is a code" in app.text


def test_a_link_and_a_code_of_the_users_own(app):
    upload(app, as_csv(mortgages()))
    for typed, links in (("loan <= open('x')", ()), ("loan<=2*price", ("loan <= 2 * price",))):
        app.control("text_input", "A link of your own").set_value(typed)
        app.click("Add the link")
        assert app.config.links == links and ("cannot be read" in app.text) == (not links)
    app.set("selectbox", "Check or correct", "age")
    app.set("multiselect", "Codes", ["20"])
    assert app.config.codes == {"age": (20,)} and "20 is a code" in app.text


def test_sex_stays_fixed_when_another_attribute_is_protected(app):
    upload(app, as_csv(mortgages()))
    app.show(session.QUESTION)
    assert (app.config.protected, app.config.immutable) == ("sex", ("age",))
    app.set("selectbox", "Protected attribute", "age")
    assert app.config.immutable == ("sex",)
    app.set("multiselect", "What a person cannot change", [])
    assert (app.config.immutable, app.config.allow_change) == ((), ("sex",))


def test_another_header_row_keeps_the_choices_and_guesses_anew(app):
    upload(app, b"A,B,C,D,E,F,G,H\n" + as_csv(mortgages()))
    app.at.session_state.draft.set("seed", 7)
    app.at.session_state.draft.set("ignore", ["B"])
    app.set("selectbox", "Header row", 2)
    assert f"has {MORTGAGES} rows" in app.text
    assert (app.config.label, app.config.seed, app.config.ignore) == ("outcome", 7, ())
    assert app.at.session_state.draft.table.options.header_row == 2
    app.show(session.QUESTION)
    assert "your choices for 'B'" in app.text


def test_an_encoding_that_fails_leaves_the_table_as_it_was(app):
    upload(app, mortgages().assign(sex="жен").to_csv(index=False).encode("cp1251"))
    app.set("selectbox", "Encoding", "cp1251")
    app.set("selectbox", "Encoding", "utf-8")
    assert "still read as it was" in app.text
    assert app.control("selectbox", "Encoding").value == "cp1251"
    assert app.at.session_state.draft.table.cells["sex"].iloc[0] == "жен"


def test_a_refused_file_can_be_read_with_another_encoding(app):
    data = mortgages().to_csv(index=False).encode("cp500")
    app.at.run().file_uploader[0].upload("loans.csv", data).run()
    assert "wd-error" in app.markup
    app.at.session_state[app.control("selectbox", "Encoding").key.partition("_")[2]] = {
        "encoding": "cp500"
    }
    app.at.run()
    assert app.config.label == "outcome"


def test_a_second_upload_is_checked_against_the_open_table(app):
    table = loans()
    app.ask(table)
    app.show(session.DATA, CHECK)
    batch = table.assign(**{BOLD_HEADER: table[BOLD_HEADER].astype(float) * 100})
    app.at.file_uploader[0].upload("june.csv", as_csv(batch))
    app.rerun()
    app.finish()
    assert "june.csv checked against loans.csv" in app.text
    assert f"“{BOLD_HEADER}” seems multiplied by 100" in app.text
    assert "The old model is the built-in" in app.text

    [listed] = AuditStore(app.shared.library.store.folder).list(owner=LOCAL_OWNER)
    saved = app.shared.library.store.open(listed.id, owner=LOCAL_OWNER)
    exported = exports.flagged_rows(saved).frame
    assert tuple(exported["whodunit_row"]) == saved.check.findings[0].members
    assert len(exports.all_rows(saved).frame) == len(batch)

    app.at.file_uploader[0].upload("july.csv", b"")
    app.rerun()
    assert "could not be checked" in app.text and "multiplied by 100" not in app.text


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [("empty.csv", b"", "empty"), ("torn.whodunit", b"PK torn", "damaged")],
)
def test_a_bad_upload_gets_a_message(app, name, data, message):
    app.at.run().file_uploader[0].upload(name, data).run()
    assert re.search(f"wd-error[^\n]*{message}", app.markup)


def test_the_data_page_names_an_unused_column_and_takes_a_correction(app):
    app.ask(loans())
    app.show(session.DATA, "This table")
    assert "The model will use 5." in app.text and "'id': An identifier" in app.text
    app.set("selectbox", "Read as", "integer")
    assert "The model will use 6." in app.text and app.config.kinds == {"id": "integer"}


def test_a_wrong_decimal_mark_keeps_its_control(app):
    app.ask(loans())
    app.show(session.DATA, "This table")
    app.set("selectbox", "Check or correct", "w [kg]")
    app.set("selectbox", "Decimal mark", ",")
    assert "The model will use 4." in app.text
    app.set("selectbox", "Decimal mark", "detected")
    assert app.config == CONFIG


def test_an_upload_outlasts_the_opening_of_a_saved_audit(app, audited_loans):
    saved = app.shared.library.store.save(audited_loans, owner=LOCAL_OWNER)
    app.ask(loans().head(150), replace(CONFIG, seed=7))
    app.show(session.DATA, "Saved audits")
    app.at.button(key=f"open_{saved}").click()
    app.rerun()
    app.show(session.DATA, "This table")
    assert f"has {ROWS} rows" in app.text and "loans.csv has not been run" in app.text
    app.show(session.DATA, "New table")
    app.click("Continue")
    assert "has 150 rows" in app.text and app.config.seed == 7


def test_a_draft_that_was_not_kept_is_said_to_be_gone(app):
    app.at.query_params["draft_id"] = "0123"
    app.at.run()
    assert "not yet run, is gone" in app.text


def test_an_order_is_shown_lets_a_category_be_up_only_and_can_be_dropped(app):
    frame = loans()
    frame.insert(0, "stay", (["<1", "1-4", "5+"] * len(frame))[: len(frame)])
    app.ask(frame)
    app.set("selectbox", "Column", "stay")
    app.set("selectbox", "May change", "up")
    assert app.config.rules["stay"].direction == "up"
    app.show(session.DATA, "This table")
    assert "is ordered" in app.text
    app.click("Drop this order")
    assert (app.config.orders, app.config.rules) == ({"stay": ()}, {})
    app.click("Restore")
    assert app.config.rules["stay"].direction == "up"
