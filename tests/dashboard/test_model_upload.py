"""A model file that is uploaded on Question, and a score that is chosen there."""

import io
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest

from tests.dashboard.loans import CONFIG, loans
from whodunit_core import Estimate, facade
from whodunit_core.records.remedies import Gain
from whodunit_core.storage.bundle import Bundle
from whodunit_dashboard import served_model, session
from whodunit_dashboard.access import LOCAL_OWNER

NAME = "![x](card).csv"


def scorecard(frame):
    middle = frame["a.b"].astype(float).median()
    return f"column,from,to,points\na.b,,{middle},0\na.b,{middle},,50\n,,,500\n".encode(), middle


def upload(app, data):
    app.at.file_uploader[0].upload(NAME, data).run()


@pytest.mark.slow
def test_a_scorecard_is_uploaded_audited_and_followed_up_from_the_data_folder(app, monkeypatch):
    frame = loans()
    data, middle = scorecard(frame)
    app.ask(frame, CONFIG)
    app.at.session_state.draft.settings.update(verify=False)
    upload(app, b"tree\nversion=v4\n")
    assert "damaged: it is cut short" in app.text
    upload(app, data)
    assert "Give the cut-off" in app.text and app.control("button", "Run the audit").disabled
    assert NAME not in app.control("selectbox", "Model").help
    app.set("text_input", "Cut-off, in points", "550")
    app.click("Run the audit")
    app.finish()

    stored = app.shared.library.store.open(app.at.session_state.audit_id, owner=LOCAL_OWNER)
    assert (stored.config.model, stored.own.file.data) == (NAME, data)
    assert (stored.rows["accepted"].to_numpy() == (frame["a.b"].astype(float) >= middle)).all()
    remedies = facade.try_remedies(stored, reweight=True)
    assert facade.read_model(
        served_model.remedy_model(stored, remedies[-1]), "a.csv"
    ).content.names == ("a.b",)
    winner = replace(remedies[-1], is_winner=True, confirming=Gain(Estimate(1, 0.5, 1.5)))
    monkeypatch.delattr("whodunit_core.storage.dossier.refit_file")  # The worker has its own.
    packed = served_model.examiner_file(Bundle(stored.with_findings(remedies=(winner,))), "")
    assert "alternative.csv" in ZipFile(io.BytesIO(packed)).namelist()
    app.at.session_state.audit_id, app.at.session_state.draft = app.open(stored).id, None
    app.show(session.QUESTION)
    assert not app.control("button", "Run the audit").disabled

    far_apart = replace(stored.summary.rejections, recorded_acceptance=0.9)
    app.at.session_state.audit_id = app.open(stored.with_findings(rejections=far_apart)).id
    app.show(session.EFFECT, "Groups")
    app.click("Ask again at the table's own acceptance rate")
    assert app.at.session_state.draft.model.data == data
    assert app.config.acceptance_rate == 0.9
    assert not app.control("button", "Run the audit").disabled


@pytest.mark.slow
def test_a_score_is_chosen_and_set_aside_with_its_cut_off(app):
    frame = loans()
    app.ask(frame.assign(bureau=np.random.default_rng(0).integers(300, 850, len(frame))), CONFIG)
    app.set("selectbox", "Model", "stand-in")
    assert "Choose the column that holds the score" in app.text
    app.set("selectbox", "Column that holds the score", "bureau")
    app.set("text_input", "Cut-off, in points", "600")
    assert (app.config.score, app.config.cut_off) == ("bureau", 600)
    assert "it explains 0% of the score's variance" in app.text
    app.set("selectbox", "Model", "network")
    assert (app.config.score, app.config.cut_off) == (None, None)
