"""The script that Streamlit runs at each click: the frame around the five pages."""

from pathlib import Path

import streamlit as st

from whodunit_dashboard import session
from whodunit_dashboard.data_page import saved_audits
from whodunit_dashboard.parts import freshness, progress, write

HERE = Path(__file__).parent


def main() -> None:
    st.set_page_config(page_title="Whodunit", page_icon=HERE / "icon.svg", layout="wide")
    st.logo(HERE / "logo.svg", size="large")
    st.html(HERE / "style.css")
    page = st.navigation(
        [
            st.Page(session.DATA, title="1 · Data", default=True),
            st.Page(session.QUESTION, title="2 · Question"),
            st.Page(session.SUSPECTS, title="3 · Suspects"),
            st.Page(session.EFFECT, title="4 · Effect"),
            st.Page(session.EXPORT, title="5 · Export"),
        ],
        position="top",
    )
    try:
        session.begin()
        freshness.watch()
        with st.container(key="run_status"):
            saved_audits.repairs(recent=True)
            progress.audit_status()
        page.run()
    except Exception as error:  # Streamlit's own rerun and stop signals are not Exceptions.
        write.show_error(error)


main()
