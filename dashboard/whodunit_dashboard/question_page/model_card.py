"""Which model is audited, and where it draws the line: a built-in one, a file or a score."""

from typing import Any

import streamlit as st

from whodunit_core import facade
from whodunit_core.facade import MODELS, NUMERIC_KINDS, STAND_IN, InputError, limits, model_term
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.parts import write
from whodunit_dashboard.question_page import inputs


def title(draft: Draft) -> str:
    """It is Markdown, so it names no file."""
    chosen = draft.settings["model"]
    if chosen in MODELS:
        return f"The model: {MODELS[chosen].title}, or upload your own"
    return f"The model: {'a score' if chosen == STAND_IN else 'your own'}"


def card(draft: Draft) -> None:
    left, right = st.columns(2)
    with left:
        uploaded = draft.model_file and draft.model_file.name
        names = (uploaded, draft.served.name, *MODELS, STAND_IN, draft.settings["model"])
        terms = {name: model_term(name) for name in names if name}
        inputs.term_choice(draft, "model", "Model", terms)
        _uploader(draft)
    with right:
        _cut_off(draft)


def _uploader(draft: Draft) -> None:
    taken = st.session_state.setdefault("models_taken", 0)
    file = st.file_uploader(
        "Or upload your model: LightGBM text, XGBoost JSON or a scorecard",
        key=f"upload_model_{taken}",
        max_upload_size=limits.MAX_MODEL_BYTES // limits.MEGABYTE,
        help="For trees, the file that `save_model` writes. A scorecard is a CSV with `column`, "
        "`from`, `to` and `points`, and `value` for a category; a row with no column holds the "
        "base points. Nothing in the file is run.",
    )
    if file is None:
        return
    try:
        with st.spinner("Reading the model"):
            draft.use_model_file(facade.read_model(file.getvalue(), file.name))
    except InputError as error:
        write.notice(str(error), "error")
        return
    st.session_state.models_taken += 1  # A new key lets Streamlit free the upload.
    st.rerun()


def _cut_off(draft: Draft) -> None:
    is_score = draft.settings["model"] == STAND_IN
    if is_score:
        numbers = [name for name, each in draft.profiles.items() if each.kind in NUMERIC_KINDS]
        help = "A vendor's score, for example. It is no longer a feature."
        inputs.optional_column(draft, "score", "Column that holds the score", numbers, help)
    if draft.has_points:
        help = "A person with this many points or more is accepted."
        inputs.number_setting(draft, "cut_off", "Cut-off, in points", help=help)
    if not is_score:
        inputs.number(
            f"{'Or an acceptance' if draft.has_points else 'Acceptance'} rate, in percent",
            f"acceptance_rate_{draft.token}",
            _scaled(draft.settings["acceptance_rate"], 100),
            lambda given: draft.set("acceptance_rate", _scaled(given, 0.01)),
            placeholder="" if draft.has_points else "The model's own",
            help="Moves the model's threshold until it accepts as many people as you do.",
        )
    if not draft.has_points:
        inputs.number_setting(
            draft,
            "threshold",
            "Or a threshold, from 0 to 1",
            placeholder="The model's own",
            help="A person is accepted when the favourable outcome is at least this likely.",
        )


def _scaled(given: Any, factor: float) -> Any:
    return round(given * factor, 10) if isinstance(given, float) else given
