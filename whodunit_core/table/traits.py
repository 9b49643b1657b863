"""Recognises columns such as sex, race, age and marital status, from their names and values."""

from collections.abc import Iterable

import numpy as np

from whodunit_core.reading.cells import Table
from whodunit_core.reading.text import words
from whodunit_core.records.column_facts import PersonalColumn, Trait
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import columns_of
from whodunit_core.table.orders import find_order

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
_PEOPLE = _words(
    "applicant coapplicant borrower customer client holder cardholder owner homeowner person member"
    " driver employee insured policyholder buyer"
)


def find_personal(column: Column) -> PersonalColumn | None:
    name, numbers = column.profile.name, column.numbers
    header = set(words(name))
    if names_an_age(name):
        if numbers is None or 1 < np.nanmedian(numbers) <= OLDEST or header <= _AGE:
            return PersonalColumn(
                name, "age", may_rise=numbers is not None or bool(find_order(column, None, None))
            )
        return None
    if header & _BIRTH and (numbers is None or 1800 < np.nanmedian(numbers) < 2200):
        return PersonalColumn(name, "origin" if header & {"country", "place"} else "age")
    if numbers is not None and column.profile.distinct > FEW_NUMBERS:
        return None
    trait = _by_values(value for value, _ in column.profile.commonest)
    return PersonalColumn(name, found) if (found := _by_name(header) or trait) else None


def names_an_age(name: str) -> bool:
    """Whose age it is goes by the nearest noun: `card_holder_age`, but `customer_account_age`."""
    header = words(name)
    if not (at := [place for place, word in enumerate(header) if word in _AGE]):
        return False
    before, after = header[: at[0]], header[at[0] + 1 :]
    if after[:1] in (["at"], ["when"], ["on"]):  # What follows is a time, as in `age_at_loan`.
        after = []
    nouns = [word for word in (*before, *after[::-1]) if word in _THINGS | _PEOPLE]
    return not nouns or nouns[-1] in _PEOPLE


def is_unruled(name: str, config: AuditConfig) -> bool:
    """Whether the user has said nothing of the ways in which a column may change."""
    return name not in config.allow_change and config.rule_for(name).direction == "any"


def is_exposed(column: PersonalColumn, config: AuditConfig) -> bool:
    """Whether a plan may ask for a change in it that the user has not allowed."""
    restraints = ("fixed", "up") if column.may_rise else ("fixed",)
    allowed = column.column in config.allow_change
    return not allowed and config.rule_for(column.column).direction not in restraints


def personal_columns(table: Table, config: AuditConfig) -> tuple[PersonalColumn, ...]:
    """Among all columns that could be features, whatever their roles."""
    columns = columns_of(table, config)
    typed = (columns.as_set(name, config) for name in columns.names)
    usable = (each for each in typed if each.profile.can_be_feature)
    return tuple(filter(None, map(find_personal, usable)))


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
