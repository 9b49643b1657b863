"""Recognises columns such as sex, race, age and marital status, from their names and values."""

from collections.abc import Iterable, Mapping

import numpy as np

from whodunit_core.config import AuditConfig, ColumnKind, DecimalMark
from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import words
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import columns_of
from whodunit_core.table.inferred import PersonalColumn, Trait

FEW_NUMBERS = 20
"""A number with more values is a measurement, such as a town's share of married people."""
OLDEST = 120


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NAMES: dict[Trait, frozenset[str]] = {
    "sex": _words("sex gender male female woman geschlecht sexe sexo género genero geslacht"),
    "race": _words("race racial ethnicity ethnic ethnie raza caste nonwhite hispanic latino"),
    "marital": _words(
        "marital married marriage unmarried divorced widowed familienstand matrimonial spouse"
    ),
    "family": _words("relationship children kids dependents dependants kinder pregnant"),
    "origin": _words(
        "nationality native birthplace citizenship citizen foreign immigrant nationalität"
    ),
    "religion": _words("religion religious faith konfession"),
    "disability": _words("disability disabled handicap"),
}
_ALONE: dict[Trait, frozenset[str]] = {
    "race": _words("black white asian caucasian minority"),
    "marital": _words("single"),
}
"""Words that name a trait only as the whole of a name: `white_collar` is no race."""
_VALUES: dict[Trait, frozenset[str]] = {
    "sex": _words("male female man woman men women männlich weiblich homme femme hombre mujer"),
    "race": _words("caucasian hispanic latino asian african indigenous black white"),
    "marital": _words(
        "married unmarried single divorced widowed widow separated verheiratet ledig"
    ),
    "family": _words("husband wife spouse child son daughter mother father relative"),
    "religion": _words("christian catholic protestant muslim jewish hindu buddhist sikh"),
}
_COLOURS = _words("red blue green silver grey gray collar")
_AGE = _words("age alter edad âge leeftijd idade")
_BIRTH = _words("birth born dob birthyear yob geburtsjahr")
_THINGS = _words(
    "account acct loan credit file trade line car vehicle auto house home housing property building"
    " business company firm policy bank banking device phone oldest newest manager"
    " currency transaction transactions payment payments app"
)
"""An account has an age, and a customer a relationship with the bank."""


def find_personal(name: str, column: Column) -> PersonalColumn | None:
    header = set(words(name))
    numbers = None if column.numbers is None else column.numbers[~np.isnan(column.numbers)]
    of_a_thing = bool(header & _THINGS)
    if header & _AGE and not of_a_thing:
        if numbers is None or _are_ages(numbers) or header <= _AGE:
            return PersonalColumn(name, "age", may_rise=numbers is not None)
        return None
    if header & _BIRTH and (numbers is None or _are_years(numbers)):
        return PersonalColumn(name, "origin" if header & {"country", "place"} else "age")
    if numbers is not None and column.profile.distinct > FEW_NUMBERS:
        return None
    trait = _by_values(value for value, _ in column.profile.commonest)
    return PersonalColumn(name, found) if (found := _by_name(header) or trait) else None


def is_exposed(column: PersonalColumn, config: AuditConfig) -> bool:
    """Whether a plan may ask for a change in it that the user has not allowed."""
    restraints = ("fixed", "up") if column.may_rise else ("fixed",)
    allowed = column.column in config.allow_change
    return not allowed and config.rule_for(column.column).direction not in restraints


def personal_columns(
    table: Table,
    kinds: Mapping[str, ColumnKind],
    decimal_marks: Mapping[str, DecimalMark],
    edition: int,
) -> tuple[PersonalColumn, ...]:
    """Among all columns that could be features, whatever their roles."""
    columns = columns_of(table, edition)
    typed = (columns.get(name, kinds.get(name), decimal_marks.get(name)) for name in columns.names)
    usable = (each for each in typed if each.profile.can_be_feature)
    return tuple(filter(None, (find_personal(each.profile.name, each) for each in usable)))


def _are_ages(numbers: np.ndarray) -> bool:
    return len(numbers) > 0 and 1 < np.median(numbers) <= OLDEST


def _are_years(numbers: np.ndarray) -> bool:
    return len(numbers) > 0 and 1800 < np.median(numbers) < 2200


def _by_name(header: set[str]) -> Trait | None:
    if header & _THINGS:
        header = header - {"relationship", "foreign", "native"}
    for trait, names in _NAMES.items():
        if header & names or (header - {"is"} and header - {"is"} <= _ALONE.get(trait, set())):
            return trait
    return None


def _by_values(values: Iterable[str]) -> Trait | None:
    """Two of its values must name the trait: `single` alone may be a kind of house."""
    spelled = [set(words(value)) for value in values]
    if {"".join(value) for value in spelled if value} == {"m", "f"}:
        return "sex"
    for trait, known in _VALUES.items():
        named = {frozenset(value & known) for value in spelled} - {frozenset()}
        if len(named) > 1 and not any(value & _COLOURS for value in spelled):
            return trait
    return None
