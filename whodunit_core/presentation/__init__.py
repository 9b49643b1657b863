"""Findings as words and charts, shared by the report, the command and the dashboard.

Sentences are plain text that can hold the user's column names and values: escape them before
they reach HTML or Markdown. Charts do their own escaping.
"""
