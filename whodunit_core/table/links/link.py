"""A link, the text that states it, and how far rounding may part its two sides.

The text is `c = a / b`, `c = (a > 2)`, `a <= b` or `one_of(a, b, c)`. It is parsed into a tree of
columns, numbers and operations, and never run.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.column_facts import LinkKind
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import quoted

Term = str | float | tuple[str, "Term", "Term"]
"""A column's name, a number, or an operator's sign with its two sides."""

Amounts = Mapping[str, Floats]

MOST_OPERATIONS = 200
FORMS = (
    "Write it like 'c = a / b', 'c = (a > 2)', 'a <= b' or 'one_of(a, b, c)', with + - * / and "
    "brackets."
)

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_COMPARISONS = {ast.Gt: ">", ast.GtE: ">=", ast.Lt: "<", ast.LtE: "<="}
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": np.divide,
    # Unlike a comparison, a step keeps a blank blank.
    ">": lambda cells, cut: np.heaviside(cells - cut, 0),
    ">=": lambda cells, cut: np.heaviside(cells - cut, 1),
    "<": lambda cells, cut: np.heaviside(cut - cells, 0),
    "<=": lambda cells, cut: np.heaviside(cut - cells, 1),
}
_UNREADABLE = (InputError, SyntaxError, ValueError, OverflowError, RecursionError, MemoryError)
_TYPOGRAPHY = str.maketrans({"×": "*", "÷": "/", "−": "-", "≤": "<=", "≥": ">="})

FLOAT_ERROR = 1e-6
"""Relative. Enough for a column that was once held in single precision."""
SAME_SHARE = 0.02
POWERS = 10.0 ** np.arange(6, -10, -1)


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
        right = f"({_spelled(self.right)})" if self.threshold else _spelled(self.right)
        return f"{_spelled(self.left)} {sign} {right}"

    @property
    def threshold(self) -> tuple[str, float] | None:
        """The sign and the number, if the derived column is a flag: `c = (a > 2)`."""
        match self.right:
            case (sign, _, float(cut)) if sign in _COMPARISONS.values():
                return sign, cut
        return None

    def gap(self, amounts: Amounts) -> Floats:
        """The left side less the right; NaN where a cell is blank."""
        return evaluate(("-", self.left, self.right), amounts)

    def restates(self, other: "Link") -> bool:
        return self.kind == other.kind and {*self.columns} == {*other.columns}

    def broken(self, amounts: Amounts) -> Bools:
        gap = self.gap(amounts)
        return (np.abs(gap) if self.kind == "formula" else gap) > self.slack


def evaluate(term: Term, amounts: Amounts) -> Any:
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
        return _LinkParser(text, known, filter(str.isidentifier, known)).link()
    try:
        return _LinkParser(
            text, known, (name for name in known if any(map(str.isalpha, name)))
        ).link()
    except InputError:
        raise
    except _UNREADABLE:
        raise InputError(f"The link {quoted(text)} cannot be read. {FORMS}") from None


class _LinkParser:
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
            case ast.Compare(
                flag, [ast.Eq()], [ast.Compare(source, [sign], [number])]
            ) | ast.Compare(flag, [ast.Eq(), sign], [source, number]):
                if type(sign) not in _COMPARISONS or not isinstance(
                    cut := self._term(number), float
                ):
                    raise ValueError
                test = _COMPARISONS[type(sign)], self._column(source), cut
                link = Link.between("formula", self._column(flag), test)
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


def step_of(amounts: Floats) -> float:
    """The power of ten that nearly all of a column's values are multiples of; 0 if none is."""
    known = amounts[~np.isnan(amounts) & (amounts != 0)]
    for step in POWERS if len(known) else ():
        steps = known / step
        if np.mean(np.abs(steps - np.rint(steps)) <= 1e-13 * np.abs(steps)) >= 0.85:
            return float(step)
    return 0.0


def float_error(link: Link, amounts: Amounts) -> float:
    """What arithmetic alone can part the sides by. Two bare columns take none."""
    if link.kind == "bound" and link.columns == (link.left, link.right):
        return 0.0
    sizes = np.abs(np.atleast_1d(evaluate(link.left, amounts)))
    sizes = sizes[np.isfinite(sizes)]
    return FLOAT_ERROR * float(np.quantile(sizes, 0.95)) if len(sizes) else 0.0


def slacks(link: Link, amounts: Amounts, steps: Mapping[str, float]) -> list[float]:
    """How far the sides may part: if the formula is exact, if its result was rounded, if that was
    cut short, and if its inputs were rounded afterwards too."""
    derived = str(link.left)
    exact = float_error(link, amounts)
    result = evaluate(link.right, amounts)
    carried = np.zeros(len(result))
    for name in set(names_in(link.right)):
        nudged = evaluate(link.right, {**amounts, name: amounts[name] + steps[name] / 2})
        with np.errstate(invalid="ignore"):
            carried += np.abs(nudged - result)
    carried = carried[np.isfinite(carried)]
    half = steps[derived] / 2
    inputs = float(np.quantile(carried, 0.95)) if len(carried) else 0.0
    return [exact, exact + half, exact + 2 * half, exact + half + max(half, inputs)]


def least_slack(link: Link, amounts: Amounts, choices: list[float]) -> int:
    """The first of the choices that admits about as many rows as the widest."""
    misses = np.abs(link.gap(amounts))
    held = np.array([np.sum(misses <= slack) for slack in choices])
    return int(np.argmax(held >= (1 - SAME_SHARE) * held.max()))
