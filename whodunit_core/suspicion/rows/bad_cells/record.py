"""A row's bad cell, and the slips that commonly make one."""

from dataclasses import dataclass

DECIMAL_POINT = "a slipped decimal point"
SWAP = "two values swapped"
FACTORS = {
    DECIMAL_POINT: (10, 100, 1_000, 10_000),
    "years for months, or the reverse": (12,),
    "inches for centimetres, or the reverse": (2.54,),
    "pounds for kilograms, or the reverse": (2.2046,),
}
MULTIPLIERS = [
    (factor**way, slip)
    for slip, factors in FACTORS.items()
    for factor in factors
    for way in (1, -1)
]


@dataclass(frozen=True)
class BadCell:
    chance: float
    expected: dict[int, float]
    """The likely value of the wrong column, or of two that were swapped, by position."""
    slip: str = ""
    """The mistake that would turn those values into the row's, if a common one does."""
    link: str = ""
    """The link that the row breaks, if any."""
