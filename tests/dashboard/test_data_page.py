"""Everything that was inferred is listed on Data, can be undone, and reaches the settings."""

import shlex

import numpy as np
import pandas as pd

from tests.dashboard.loans import as_csv
from whodunit_core import AuditConfig
from whodunit_core.cli.options import build_parser, config_from
from whodunit_core.storage.command_line import repeat_command
from whodunit_dashboard import session

ROWS = 300


def mortgages():
    rng = np.random.default_rng(0)
    price, loan = rng.integers(200, 900, ROWS) * 500, rng.integers(50, 600, ROWS) * 500
    return pd.DataFrame(
        {
            "id": [f"{row:05}" for row in range(ROWS)],
            "price": price,
            "loan": loan,
            "ltv": (loan / price).round(3),
            "income": np.where(np.arange(ROWS) % 20, rng.normal(50, 9, ROWS).round(), 99_999_999),
            "age": rng.integers(20, 70, ROWS),
            "sex": rng.choice(["female", "male"], ROWS),
            "outcome": rng.choice(["approved", "denied"], ROWS),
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
    assert f"1 row left out as a totals row (row {ROWS + 1})" in app.text
    assert "The outcome is 'outcome'. Favourable: 'approved'." in app.text
    app.click("Change")
    assert "drive the cost of reaching" in app.text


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
    assert f"has {ROWS} rows" in app.text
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
