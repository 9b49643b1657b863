import ast
import re
import threading
from pathlib import Path

import pytest

from whodunit_core import _lazy, facade

ROOT = Path(__file__).parents[1]


def names_in_use():
    for path in (*ROOT.glob("dashboard/**/*.py"), *ROOT.glob("whodunit_core/cli/*.py")):
        source = path.read_text("utf-8")
        yield from re.findall(r"\bfacade\.(\w+)", source)
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.ImportFrom(module="whodunit_core.facade"):
                    yield from (each.name for each in node.names)
                case ast.ImportFrom(module="whodunit_core"):
                    assert [each.name for each in node.names] == ["facade"], path


def test_the_facade_offers_what_is_used_and_no_more():
    assert sorted(set(names_in_use())) == facade.__all__


@pytest.mark.slow
def test_every_name_loads():
    assert all(getattr(facade, name) is not None for name in facade.__all__)
    assert not hasattr(facade, "cross_fit")


def test_a_light_name_does_not_wait_for_a_model_library():
    found = []
    page = threading.Thread(target=lambda: found.append(facade.__getattr__("InputError")))
    with _lazy.import_turn:  # As while another thread imports PyTorch.
        page.start()
        page.join(60)
        assert [each.__name__ for each in found] == ["InputError"]
