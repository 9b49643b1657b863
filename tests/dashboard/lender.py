"""A user's model, which only a worker process may import."""

from sklearn.linear_model import LogisticRegression

from tests.dashboard.loans import BOLD_HEADER, loans


class Lender(LogisticRegression):
    """A class of this module, so that unpickling the model anywhere would import it."""


def build():
    frame = loans()
    return Lender().fit(frame[["a.b", BOLD_HEADER]].astype(float), frame["outcome"])
