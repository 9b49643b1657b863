"""The Streamlit dashboard. It asks, shows and records; `whodunit_core` does the statistics."""
