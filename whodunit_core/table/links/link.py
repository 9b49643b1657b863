"""A link, and the text that states it: `c = a / b`, `a <= b` or `one_of(a, b, c)`.

The text is parsed into a tree of columns, numbers and the four operations, and never run.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, Literal

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.errors import InputError
from whodunit_core.wording import quoted

LinkKind = Literal["dummies", "formula", "bound"]
Term = str | float | tuple[str, "Term", "Term"]
"""A column's name, a number, or an operator's sign with its two sides."""

MOST_OPERATIONS = 200
FORMS = "Write it like 'c = a / b', 'a <= b' or 'one_of(a, b, c)', with + - * / and brackets."

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
}
_UNREADABLE = (InputError, SyntaxError, ValueError, OverflowError, RecursionError, MemoryError)
_TYPOGRAPHY = str.maketrans({"×": "*", "÷": "/", "−": "-", "≤": "<=", "≥": ">="})


@dataclass(frozen=True)
class Link:
    """A formula has `left = right`, with `left` the derived column; a bound has `left <= right`."""

    kind: LinkKind
    columns: tuple[str, ...]
    left: Term = 0.0
    right: Term = 0.0
    slack: float = field(default=0.0, compare=False)
    """How far rounding can part a formula's two sides."""

    @classmethod
    def between(cls, kind: LinkKind, left: Term, right: Term) -> "Link":
        return cls(kind, tuple(dict.fromkeys(names_in(left) + names_in(right))), left, right)

    def __str__(self) -> str:
        if self.kind == "dummies":
            return f"one_of({', '.join(map(_spelled, self.columns))})"
        sign = "=" if self.kind == "formula" else "<="
        return f"{_spelled(self.left)} {sign} {_spelled(self.right)}"

    def gap(self, amounts: Mapping[str, Floats]) -> Floats:
        """The left side less the right; NaN where a cell is blank."""
        with np.errstate(all="ignore"):
            return evaluate(self.left, amounts) - evaluate(self.right, amounts)

    def broken(self, amounts: Mapping[str, Floats]) -> Bools:
        gap = self.gap(amounts)
        return (np.abs(gap) if self.kind == "formula" else gap) > self.slack


def evaluate(term: Term, amounts: Mapping[str, Floats]) -> Any:
    if isinstance(term, tuple):
        with np.errstate(all="ignore"):
            return _OPERATIONS[term[0]](evaluate(term[1], amounts), evaluate(term[2], amounts))
    return amounts[term] if isinstance(term, str) else term


def in_order(links: Iterable[Link]) -> list[Link]:
    """The formulas, each after those that derive its inputs. May raise `graphlib.CycleError`."""
    deriving = {link.columns[0]: link for link in links if link.kind == "formula"}
    order = TopologicalSorter({name: link.columns[1:] for name, link in deriving.items()})
    return [deriving[name] for name in order.static_order() if name in deriving]


def names_in(term: Term) -> list[str]:
    if isinstance(term, tuple):
        return names_in(term[1]) + names_in(term[2])
    return [term] if isinstance(term, str) else []


def parse_link(text: str, names: Iterable[str]) -> Link:
    """A name may stand bare, whatever it holds, or between backticks."""
    known = set(names)
    # Plain names first: beside `a` and `b`, a column called `a / b` needs its backticks.
    with suppress(*_UNREADABLE):
        return _Parser(text, known, filter(str.isidentifier, known)).link()
    try:
        return _Parser(text, known, (name for name in known if any(map(str.isalpha, name)))).link()
    except InputError:
        raise
    except _UNREADABLE:
        raise InputError(f"The link {quoted(text)} cannot be read. {FORMS}") from None


class _Parser:
    """Puts a plain name in the place of each column's, so that Python's grammar can be borrowed."""

    def __init__(self, text: str, known: set[str], bare: Iterable[str]) -> None:
        self._text, self._known = text, known
        self._bare = sorted((name for name in bare if name in text), key=len, reverse=True)
        self._columns: dict[str, str] = {}

    def link(self) -> Link:
        choices = "|".join(map(re.escape, self._bare)) or "(?!)"
        plain = re.sub(rf"`((?:[^`]|``)+)`|(?<![\w.])({choices})(?!\w)", self._stand_in, self._text)
        plain = re.sub(r"(?<![<>=])=(?!=)", "==", plain.translate(_TYPOGRAPHY))
        tree = ast.parse(plain.strip(), mode="eval").body
        operations = sum(isinstance(node, ast.BinOp | ast.UnaryOp) for node in ast.walk(tree))
        if operations > MOST_OPERATIONS:
            raise ValueError
        match tree:
            case ast.Call(ast.Name("one_of"), members, []):
                columns = tuple(dict.fromkeys(self._column(member) for member in members))
                link = Link("dummies", columns)
            case ast.Compare(ast.Name() as derived, [ast.Eq()], [right]):
                link = Link.between("formula", self._column(derived), self._term(right))
                if link.left in names_in(link.right):
                    raise ValueError
            case ast.Compare(left, [ast.LtE()], [right]) | ast.Compare(right, [ast.GtE()], [left]):
                link = Link.between("bound", self._term(left), self._term(right))
            case _:
                raise ValueError
        if len(link.columns) < 2:
            raise InputError(f"The link {quoted(self._text)} must name two columns or more.")
        return link

    def _stand_in(self, found: re.Match[str]) -> str:
        stand_in = f"column_{len(self._columns)}_"
        self._columns[stand_in] = found[2] or found[1].replace("``", "`")
        return f" {stand_in} "

    def _column(self, node: ast.expr) -> str:
        if not isinstance(node, ast.Name):
            raise ValueError
        if (name := self._columns.get(node.id, node.id)) not in self._known:
            raise InputError(
                f"The table has no column {quoted(name)} (named in the link {quoted(self._text)})."
            )
        return name

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(int() | float() as number) if math.isfinite(number):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                inner = self._term(operand)
                return -inner if isinstance(inner, float) else ("*", -1.0, inner)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return _SIGNS[type(sign)], self._term(left), self._term(right)
        return self._column(node)


def _spelled(term: Term) -> str:
    if isinstance(term, str):
        return term if term.isidentifier() else f"`{term.replace('`', '``')}`"
    if not isinstance(term, tuple):
        return repr(float(term)).removesuffix(".0")
    sign, left, right = term
    first = f"({_spelled(left)})" if _binding(left) < _binding(term) else _spelled(left)
    second = f"({_spelled(right)})" if _binding(right) <= _binding(term) else _spelled(right)
    return f"{first} {sign} {second}"


def _binding(term: Term) -> int:
    return 3 if not isinstance(term, tuple) else 2 if term[0] in "*/" else 1
