"""An audit as one HTML file that works offline."""

from whodunit_core.storage.report.page import render_report

__all__ = ["render_report"]
