"""How each kind of suspect is counted and drawn."""

from typing import NamedTuple


class Kind(NamedTuple):
    plural: str
    colour: str = "#D55E00"
    symbol: str = "circle"


_KINDS = {
    "possibly poisoned": Kind("possibly poisoned", "#CC79A7", "diamond"),
    "duplicate": Kind("duplicates", "#56B4E9", "square"),
    "surprising outcome": Kind("surprising outcomes", "#E69F00", "triangle-up"),
    "bad cell": Kind("bad cells", "#009E73", "x"),
}


def kind_of(name: str) -> Kind:
    return _KINDS.get(name, Kind(name))


def counted(rows: int, name: str) -> str:
    return f"{rows:,} {name if rows == 1 else kind_of(name).plural}"
