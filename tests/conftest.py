import pytest
import torch
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tests.applicants import applicants, question
from whodunit_core import Compute, audit

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As inside an audit: on tensors this small, more threads only wait for each other."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def audit_run():
    """The updates and the progress of one verified audit, in which group b is worse off."""
    updates, progress = [], []
    audit(
        applicants(400, handicap=12),
        question(orderings=4),
        on_update=updates.append,
        progress=lambda _text, share: progress.append(share),
    )
    return updates, progress


@pytest.fixture(scope="session")
def verified_audit(audit_run):
    """Shared by every test that needs a whole audit: mark it slow, and change nothing in it."""
    return audit_run[0][-1]


@pytest.fixture(scope="session")
def quick_audit():
    """The same table under a linear model, with no refits."""
    config = question(model="logistic", verify=False)
    return audit(applicants(400, handicap=12), config, compute=Compute(workers=1))
