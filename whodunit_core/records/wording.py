"""Figures, counts and lists as text. An undefined figure reads "undefined", never zero."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from whodunit_core.records.estimates import Estimate

UNDEFINED = "undefined"
LONGEST_QUOTE = 60
_SMALLEST_PLAIN = 1e-5


Format = Callable[[float | None], str]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 1] + "…")


def listed(texts: Iterable[str], most: int = 6) -> str:
    """The first few, quoted, and how many more there are."""
    texts = list(texts)
    shown = ", ".join(quoted(text) for text in texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def listing(items: Sequence[str], joint: str = "and") -> str:
    """For example "a, b and c"."""
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def named_list(names: Iterable[str]) -> str:
    return listing([f"“{name}”" for name in names])


def first_few(names: Iterable[str], others: str, most: int = 3, joint: str = "and") -> str:
    """For example: “a”, “b”, “c” and 4 other columns."""
    shown = [f"“{name}”" for name in dict.fromkeys(names)]
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most} other {others}"]
    return listing(shown, joint)


def number(value: float | None) -> str:
    """Two decimals, or two significant digits for a value under 0.1."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0:
        return "0"
    text = f"{value:,.2f}" if abs(value) >= 0.1 else f"{value:#.2g}"
    return text.replace("-", "−")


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


def show_number(value: float) -> str:
    return np.format_float_positional(value + 0.0, precision=15, fractional=False, trim="-")


def signed(value: float | None) -> str:
    text = number(value)
    return f"+{text}" if value and text[0].isdigit() else text


def points(share: float | None) -> str:
    """A difference between two rates, in percentage points."""
    text = percent(share).removesuffix("%")
    return f"+{text}" if share and text[0].isdigit() else text


def score(value: float | None) -> str:
    """F1, AUC or accuracy, where the third decimal matters."""
    return UNDEFINED if value is None or not math.isfinite(value) else f"{value:.3f}"


def p_value(value: float | None) -> str:
    if value is None:
        return f"p {UNDEFINED}"
    if value > 0.999:  # Allowing for many comparisons caps it at 1.
        return "p > 0.999"
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def confidence(level: float) -> str:
    """For example "95%", or "99.94%": with the decimals that tell it from 100%."""
    decimals = max(1, math.ceil(-math.log10(1 - level)) - 2)
    return f"{level:.{decimals}%}".replace(".0%", "%")


def estimate(figure: Estimate, show: Format = number, level: float = 0.95) -> str:
    """For a sentence: "1.20 (95% interval 1.10 to 1.30)"."""
    return _with_interval(figure, show, f"{confidence(level)} interval ")


def brief(figure: Estimate, show: Format = number) -> str:
    """For a table's cell: "1.20 (1.10 to 1.30)"."""
    return _with_interval(figure, show, "")


def with_error(value: float, error: float) -> str:
    """For example "+0.0131 ± 0.0010": both to the decimal at which the error shows."""
    if not (math.isfinite(error) and _SMALLEST_PLAIN < error < 0.1):
        return f"{signed(value)} ± {number(error)}"
    decimals = 1 - math.floor(math.log10(error))
    return f"{value:+.{decimals}f} ± {error:.{decimals}f}".replace("-", "−")


def _with_interval(figure: Estimate, show: Format, label: str) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return show(figure.value)
    return f"{show(figure.value)} ({label}{show(figure.low)} to {show(figure.high)})"
