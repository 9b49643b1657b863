import pytest
import torch
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As inside an audit: on tensors this small, more threads only wait for each other."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield
