"""From fitted weights to the formulas that a person might have written, the simplest first.

Each comes with whether it is plain: it has short weights and no constant.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.table.links.link import Term, evaluate

MOST_FACTORS = 5
DIGITS = (1, 2, 3, 4, 6, 9)

Weights = Mapping[str, float]
Amounts = Mapping[str, Floats]


def sums(derived: str, weights: Weights, amounts: Amounts) -> Iterator[tuple[Term, bool]]:
    tried = set()
    for digits in DIGITS:
        if (total := _added(weights, digits)) is None or total in tried:
            continue
        tried.add(total)
        yield total, digits <= 2
        rest = finite_median(amounts[derived] - evaluate(total, amounts))
        for constant in dict.fromkeys(_rounded(rest, each) for each in DIGITS if rest):
            if max(weights.values()) < 0:
                yield _added(weights, digits, first=constant) or total, False
            else:
                yield ("-" if constant < 0 else "+", total, abs(constant)), False


def products(derived: str, weights: Weights, amounts: Amounts) -> Iterator[tuple[Term, bool]]:
    powers = {name: round(weight) for name, weight in weights.items()}
    if not 0 < sum(map(abs, powers.values())) <= MOST_FACTORS:
        return
    above = [name for name, power in powers.items() for _ in range(power)]
    below = [name for name, power in powers.items() for _ in range(-power)]
    product: Term = above[0] if above else 1.0
    for sign, name in [*(("*", name) for name in above[1:]), *(("/", name) for name in below)]:
        product = sign, product, name
    multiple = finite_median(evaluate(("/", derived, product), amounts))
    if multiple:
        for digits in DIGITS:
            yield _scaled(product, multiple, digits), digits <= 2


def _added(weights: Weights, digits: int, first: Term | None = None) -> Term | None:
    total = first
    for name, weight in sorted(weights.items(), key=lambda pair: pair[1] < 0):
        if total is None:
            total = _scaled(name, weight, digits)
        else:
            total = "-" if weight < 0 else "+", total, _scaled(name, abs(weight), digits)
    return total


def _scaled(term: Term, weight: float, digits: int) -> Term:
    """The weight to so many digits, or as a division where that is nearer: `x / 12`."""
    times, over = _rounded(weight, digits), _rounded(1 / weight, digits)
    if abs(over) > 1 and abs(1 / over - weight) < abs(times - weight) - 1e-12:
        return "/", term, over
    return term if times == 1 else _times(times, term)


def _times(number: float, term: Term) -> Term:
    """The number in front of a product's first factor, which spares the brackets."""
    if isinstance(term, tuple):
        return term[0], _times(number, term[1]), term[2]
    return ("*", number, term) if isinstance(term, str) else number * term


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def finite_median(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else 0.0
