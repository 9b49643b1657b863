"""The search for a less discriminatory model: every try, and the files of the chosen one."""

from collections.abc import Sequence

import streamlit as st

from whodunit_core import facade
from whodunit_core.facade import Remedy, alternatives, charts, contests, understanding
from whodunit_dashboard import served_model, session, work
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import controls, frame, progress, write


def view(audit: OpenAudit) -> None:
    job, tried = session.job("remedies"), contests(audit.result.summary.remedies)
    write.heading("Is there a less discriminatory model?")
    for place, contest in enumerate(tried):
        write.say(alternatives.finding(contest))
        with st.card("Gap against accuracy"):
            controls.chart(charts.remedies(contest), f"chart_remedies_{place}")
        write.table(alternatives.table(contest))
        write.aside(alternatives.caption(contest))
    if tried:
        write.aside(alternatives.LIMIT)
    else:
        write.say("None has been tried." if audit.complete else frame.checks_missing(audit))
    can_refit = frame.can_refit(audit, "Trying an alternative")
    if tried:
        _downloads(audit, audit.result.summary.remedies)
    if can_refit:
        _try_more(audit, running=bool(job and job.active))
    progress.follow(job)


def _downloads(audit: OpenAudit, remedies: Sequence[Remedy]) -> None:
    changed = {
        f"{alternatives.title(each)}, for “{each.group}”": each
        for each in sorted(remedies, key=lambda each: not each.is_winner)
        if each.kind != "none"
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remedy = changed[st.selectbox("Take one away", list(changed))]
        st.download_button(
            "Its settings",
            lambda: facade.remedy_settings(audit.result, remedy),
            "alternative-settings.json",
            on_click="ignore",
            icon=":material/download:",
        )
        if file := audit.result.own.file:
            st.download_button(
                "Its model file",
                lambda: served_model.remedy_model(audit.result, remedy),
                f"alternative.{'csv' if file.is_scorecard else 'txt'}",
                on_click="ignore",
                icon=":material/download:",
                help="It takes the same columns and the same cut-off as yours. Trees come as "
                "LightGBM text.",
            )


def _try_more(audit: OpenAudit, *, running: bool) -> None:
    """A form, so that the buttons take what is typed even without Enter."""
    summary = audit.result.summary
    groups = [each.group for each in summary.remedies]
    groups += [each.group.name for each in facade.verdicts.adverse(audit.result)]
    groups += [g.name for g in (*summary.by_group, *summary.also_by_group) if not g.is_reference]
    with st.form("remedies"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            group = st.selectbox("For", list(dict.fromkeys(groups)), width=220)
            columns = st.multiselect("Leave out", summary.features, select_all=False)
            typed = st.text_input("Accept, in percent", placeholder="As it is", width=170)
            reweight = st.checkbox(
                "Reweight the groups",
                help="Weights the training rows so that every group has the same acceptance rate.",
            )
        with st.container(horizontal=True, vertical_alignment="center"):
            clicked = st.form_submit_button("Refit", type="primary", disabled=running)
            search = st.form_submit_button(
                "Search for me",
                disabled=running,
                help="Tries leaving out proxies, reweighting, a simpler model, training without a "
                "culprit, and another cut-off.",
            )
            write.aside("Every try is saved with the audit, and listed in its report.")
    if not (clicked or search):
        return
    rate = understanding.typed_number(typed.strip().removesuffix("%"), None)
    if typed.strip() and not (rate and 0 < rate < 100):
        write.notice(f"“{typed}” is not a percentage between 0 and 100.", "error")
        return
    rates = [rate / 100] if rate else []
    work.start_remedies(
        audit,
        leave_out=columns,
        reweight=reweight,
        acceptance_rates=rates,
        group=group,
        search=search,
    )
    st.rerun()
