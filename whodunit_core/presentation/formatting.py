"""Figures as text. An undefined figure reads "undefined", never zero."""

import math
from collections.abc import Callable, Sequence

from whodunit_core.figures import Estimate

UNDEFINED = "undefined"
_SMALLEST_PLAIN = 1e-5

Format = Callable[[float | None], str]


def number(value: float | None) -> str:
    """Two decimals, or two significant digits for a value under 0.1."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    text = f"{value:,.2f}" if abs(value) >= 0.1 else f"{value:#.2g}"
    return text.replace("-", "−")


def signed(value: float | None) -> str:
    text = number(value)
    return f"+{text}" if value and text[0].isdigit() else text


def score(value: float | None) -> str:
    """F1, AUC or accuracy, where the third decimal matters."""
    return UNDEFINED if value is None or not math.isfinite(value) else f"{value:.3f}"


def percent(share: float | None) -> str:
    """A share that is not quite none, or not quite all, is never rounded to 0% or 100%."""
    if share is None or not math.isfinite(share):
        return UNDEFINED
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    decimals = 1 if abs(share) < 0.1 or 0.99 < share < 1 else 0
    return f"{share:.{decimals}%}".replace(".0%", "%").replace("-", "−")


def p_value(value: float | None) -> str:
    if value is None:
        return f"p {UNDEFINED}"
    if value > 0.999:  # Allowing for many comparisons caps it at 1.
        return "p > 0.999"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def estimate(figure: Estimate, show: Format = number) -> str:
    """For a sentence: "1.20 (95% interval 1.10 to 1.30)"."""
    return _with_interval(figure, show, "95% interval ")


def brief(figure: Estimate, show: Format = number) -> str:
    """For a table's cell: "1.20 (1.10 to 1.30)"."""
    return _with_interval(figure, show, "")


def with_error(value: float, error: float) -> str:
    """For example "+0.0131 ± 0.0010": both to the decimal at which the error shows."""
    if not (math.isfinite(error) and _SMALLEST_PLAIN < error < 0.1):
        return f"{signed(value)} ± {number(error)}"
    decimals = 1 - math.floor(math.log10(error))
    return f"{value:+.{decimals}f} ± {error:.{decimals}f}".replace("-", "−")


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def listing(items: Sequence[str]) -> str:
    """For example "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _with_interval(figure: Estimate, show: Format, label: str) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return show(figure.value)
    return f"{show(figure.value)} ({label}{show(figure.low)} to {show(figure.high)})"
