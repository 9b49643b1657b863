"""The conventions by which a table is read: today's, or those of an earlier release.

Audits that releases 1 and 2 saved, and runs with their `--edition`, must keep their results.
"""

from dataclasses import dataclass, replace

from whodunit_core.records.settings import AuditConfig


@dataclass(frozen=True)
class Conventions:
    stored_types: bool = True
    """The types that a workbook, a typed file or a DataFrame gives its cells are believed."""
    printed_bytes: bool = True
    """`b'good'` is the text `good`."""
    largest_amount: float = 1e100
    """No number beyond this is an amount, as squares and products must stay finite."""
    ids_in_any_format: bool = True
    """Digits of one width are an id also with separators or `.0`, and are none if all are round."""
    na_is_no_group: bool = True
    """A protected attribute that reads `NA` was not given."""
    finds_footers: bool = True
    one_decimal_mark: bool = True
    """All columns whose own cells leave the mark open take the same one."""
    dates_events: bool = True
    """A spreadsheet's counts of days are dates also under a header such as `applied`."""
    finds_codes_and_links: bool = True
    special_numbers: bool = True
    """A model sees blanks, wild values set no unit of cost, and 0 to 1 costs as a category does."""
    finds_orders: bool = True
    """Bands and the like are ordered, and no plan moves to a value such as `Unknown`."""
    finds_thresholds: bool = True
    any_layout: bool = True
    """Neither the order of the columns nor their units move a fold, or any other random choice."""
    finds_weights: bool = True
    finds_spikes: bool = True
    """A far spike is a code whatever its digits, and however few the column's other values."""
    ages_only_rise: bool = True
    smallest_amount: float = 1e-100
    """A column must reach this to be a feature, as squares and products must not vanish."""


def conventions_of(config: AuditConfig | None) -> Conventions:
    if config is None or config.edition > 2:
        return Conventions()
    second = Conventions(
        finds_orders=False,
        finds_thresholds=False,
        finds_footers=False,
        one_decimal_mark=False,
        dates_events=False,
        any_layout=False,
        finds_weights=False,
        finds_spikes=False,
        ages_only_rise=False,
        smallest_amount=0.0,
    )
    if config.edition == 2:
        return second
    return replace(
        second,
        stored_types=False,
        printed_bytes=False,
        largest_amount=1e15,
        ids_in_any_format=False,
        na_is_no_group=False,
        finds_codes_and_links=False,
        special_numbers=False,
    )
