"""The five pages, each a script that `app.py` runs."""
