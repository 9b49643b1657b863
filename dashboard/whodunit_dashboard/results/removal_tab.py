"""What refitting showed: without the top rows, a culprit or the flags, or with the decisions."""

from typing import Literal

import streamlit as st

from whodunit_core.facade import (
    Comparison,
    Estimate,
    charts,
    counted,
    effects,
    percent,
    strategy_term,
    tables,
)
from whodunit_dashboard import session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, figures, frame, progress, write
from whodunit_dashboard.parts.frame import remembered_chart
from whodunit_dashboard.results import culprit_cards
from whodunit_dashboard.review import navigation

MEASURES: dict[Literal["accuracy", "f1", "auc", "rejected"], str] = {
    "accuracy": "Accuracy",
    "f1": "F1",
    "auc": "AUC",
    "rejected": "Rejected",
}


def view(audit: OpenAudit) -> None:
    views = {
        "Top rows": _top_rows,
        "A culprit": _culprit,
        "Suggested flags": _suggested_flags,
        "My decisions": _my_decisions,
    }
    if not culprit_cards.culprits(audit):
        del views["A culprit"]
    chosen = st.segmented_control(
        "Refit without",
        list(views),
        default="Top rows",
        required=True,
        key="without",
        bind="query-params",
        label_visibility="collapsed",
    )
    if doubt := effects.chance_gap(audit.result):
        write.notice(doubt, "warning")
    views[chosen](audit)


def _top_rows(audit: OpenAudit) -> None:
    result, estimator = audit.result, frame.estimator(audit)
    share = effects.HEADLINE_SHARE
    points = {each.strategy: each for each in result.summary.removal if each.share == share}
    top, control = points.get(estimator), points.get(effects.control_of(result, estimator))
    if top is None or control is None:
        write.finding(frame.checks_missing(audit))
        return
    start = effects.curve(result, estimator)[0].figures
    compared = Comparison(start, top.refit, control.refit, top.beyond_control or Estimate())
    _opening(audit, compared, f"Removing the top {percent(share)} of rows")
    left, right = st.columns([4, 3])
    with left.card("As more of the top rows are removed"):
        remembered_chart(
            audit,
            f"removal_{estimator}",
            lambda: charts.removal_curves(result, estimator).update_layout(height=320),
        )
    price = right.card("The price")
    measure = price.header_extras.segmented_control(
        "Measure",
        **controls.titled(MEASURES),
        default="accuracy",
        required=True,
        label_visibility="collapsed",
    )
    with price:
        remembered_chart(
            audit,
            f"{measure}_{estimator}",
            lambda: (
                charts.rejected_share(result, estimator)
                if measure == "rejected"
                else charts.trade_off(result, measure, estimator)
            ).update_layout(height=310),
        )
    write.aside(
        "Bands and brackets are 95% intervals. Click a grey name to add its line. This tests the "
        "ranking: deleting correct rows to improve a figure is not data cleaning."
    )
    with st.expander("Every figure, and what each line and cross means"):
        _table(audit, compared)
        strategies = dict.fromkeys(point.strategy for point in result.summary.removal)
        terms = (f"{term.title}: {term.explanation}" for term in map(strategy_term, strategies))
        write.bullets([*terms, *effects.caveats(result)])


def _culprit(audit: OpenAudit) -> None:
    found = culprit_cards.culprits(audit)
    chosen = st.selectbox("Culprit", list(found), key=f"culprit_{audit.id}", width=600)
    _comparison(audit, found[chosen].check, f"Removing the {chosen}")


def _suggested_flags(audit: OpenAudit) -> None:
    if audit.result.rows["flag"].any():
        _comparison(audit, audit.result.summary.without_flagged, "Removing the flagged rows")
    else:
        write.finding("No flag is suggested, so there is nothing to remove.")


def _my_decisions(audit: OpenAudit) -> None:
    job, log = session.job("what-if"), audit.ledger.log
    decisions, saved = log.decisions, log.what_if
    if saved and saved.matches(decisions):
        _comparison(audit, saved.comparison, "Applying your decisions")
        return
    remove, relabel = len(decisions.rows("remove")), len(decisions.rows("relabel"))
    if not (remove or relabel):
        write.finding("Mark rows to remove or relabel, then refit with your decisions here.")
        if st.button("Review the suspects", icon=":material/arrow_back:"):
            session.go(session.SUSPECTS, navigation.REVIEW)
        return
    write.finding(
        f"What if you remove {counted(remove, 'row')} and relabel {relabel:,}, as you decided?"
    )
    write.aside("The model is refitted with your decisions. Held-out labels stay as uploaded.")
    if not frame.can_refit(audit, "The refit"):
        return
    st.button(
        "Refit with my decisions",
        type="primary",
        disabled=bool(job and job.active),
        on_click=work.start_what_if,
        args=(audit,),
    )
    progress.follow(job)
    if saved:
        earlier = (
            f"removed {counted(len(saved.remove), 'row')} and relabelled {len(saved.relabel):,}"
        )
        with st.expander(f"An earlier refit, which {earlier}"):
            _comparison(audit, saved.comparison, "Applying those decisions")


def _comparison(audit: OpenAudit, compared: Comparison | None, action: str) -> None:
    if compared is None:
        write.finding(frame.checks_missing(audit))
        return
    _opening(audit, compared, action)
    _table(audit, compared)


def _opening(audit: OpenAudit, compared: Comparison, action: str) -> None:
    said = effects.change(audit.result, action, compared.before, compared.after)
    write.finding(write.split_first(said)[0])
    write.tiles(figures.comparison(audit.result, compared))


def _table(audit: OpenAudit, compared: Comparison) -> None:
    write.table(tables.comparison(audit.result, compared))
    how = (
        "Measured on held-out rows; brackets hold 95% intervals. The control makes the same "
        "change to random rows with the same outcomes."
    )
    write.aside(" ".join([how, *compared.notes]))
