import pytest

from tests.presentation.handmade import handmade


@pytest.fixture(scope="module")
def result():
    return handmade()
