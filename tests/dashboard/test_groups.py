from dataclasses import replace

import pandas as pd
import pytest

from whodunit_core import audit, facade, read_table
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.samples import SAMPLES

SAMPLE = next(sample for sample in SAMPLES if sample.key == "lending")
CONFIG = replace(SAMPLE.config, model="logistic", effort="quick", folds=3, verify=False)


@pytest.fixture(scope="module")
def lending():
    return pd.read_csv(SAMPLE.path, nrows=900)


@pytest.fixture(scope="module")
def audited(lending):
    return audit(read_table(lending.to_csv(index=False).encode(), "lending.csv"), CONFIG)


def test_the_question_page_sets_bands_a_crossing_and_the_reference(app, lending):
    app.ask(lending, replace(CONFIG, protected="age"))
    app.set("text_input", "Edges between bands", "30; 5o")
    assert "“30; 5o” is not a number" in app.text
    app.set("text_input", "Edges between bands", "50, 30")
    app.set("multiselect", "Cross with", ["sex"])
    app.set("selectbox", "Reference group", "age > 50, female")
    config = app.config
    assert (config.bands, config.crossed_with) == ((30, 50), ("sex",))
    assert config.reference == "age > 50, female"


def test_the_tables_own_acceptance_rate_is_suggested(app, lending):
    lenient = lending.assign(decision=["approved", "approved", "approved", "denied"] * 225)
    app.ask(lenient, CONFIG)
    app.click("Accept 75%")
    assert app.config.acceptance_rate == 0.75


def test_the_effect_page_answers_in_order_and_refits_a_remedy(app, audited):
    app.open(audited)
    app.show(session.EFFECT, "Checks")
    assert "alternative tried" not in app.text
    app.show(session.EFFECT, "Groups")
    asked = (
        "Do the recorded rates",
        "Does the model accept",
        "do not explain",
        "Is recourse dearer",
    )
    places = [app.text.index(question) for question in asked]
    assert places == sorted(places)
    assert "Too few people" in app.text

    app.show(session.EFFECT, "Groups")
    assert "raise “income” by" in app.text
    app.control("text_input", "Accept, in percent").set_value("80")
    app.click("Refit")
    app.finish()
    assert "Accept 80%" in app.text
    app.show(session.EFFECT, "Checks")
    assert "Of 1 alternative tried" in app.text
    stored = app.shared.library.store.open(app.at.session_state.audit_id, owner=LOCAL_OWNER)
    assert "Accept 80%" in facade.render_report(stored)
