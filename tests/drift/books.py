"""Two years of a made-up loan book, and shorthand to damage the second."""

import numpy as np

from tests.suspicion.borrowers import borrowers
from whodunit_core.reading.files import from_frame

INVERSE = {"approved": "denied", "denied": "approved"}


def book(rows, seed, year=2025):
    frame = borrowers(rows, seed=seed).drop(columns=["savings", "months"])
    rng = np.random.default_rng(seed + 100)
    return frame.assign(
        spending=(frame["income"] * 0.6 + rng.normal(0, 2, rows)).round(1),
        limit=rng.choice([500, 1000, 2000, 5000, 8000], rows),
        received=(np.datetime64(f"{year}-01-01") + rng.integers(0, 180, rows)).astype(str),
    )


OLD, NEW = from_frame(book(1200, 1, 2024)), book(900, 2)
EVERYONE, REGION = NEW.index >= 0, NEW["region"] == "B"
MONTH, RUN = NEW["received"].str.startswith("2025-03"), (NEW.index >= 400) & (NEW.index < 440)
SOME = np.random.default_rng(0).random(len(NEW)) < 0.4


def damaged(rows, frame=NEW, **cells):
    return frame.assign(**{n: frame[n].astype(object).mask(rows, to) for n, to in cells.items()})


def numbers(rows):
    return tuple(NEW.index[rows] + 1)
