"""The command that repeats an audit.

A setting's flag is its name with dashes, unless its field states `metadata={"flag": ...}`. A tuple
repeats the flag, and a mapping repeats it with `COLUMN=VALUE`.
"""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields

from whodunit_core.reading.cells import ReadOptions
from whodunit_core.records.settings import AuditConfig, ColumnRule

_ALWAYS_STATED = ("label", "objective", "method", "seed")
_FLAG_FOR_EACH = {
    "ignore_outcomes": "ignore-outcome",
    "also_protected": "protected",  # It comes first among the settings, so the traced one is last.
    "groups": "group",
    "sources": "source",
    "bands": "band",
    "crossed_with": "cross",
    "try_acceptance_rates": "try-acceptance-rate",
    "features": "feature",
    "orders": "order",
    "links": "link",
    "drop_links": "drop-link",
    "kinds": "kind",
    "decimal_marks": "decimal-mark",
}
_DIRECTION_FLAGS = {"fixed": "immutable", "up": "up-only", "down": "down-only"}


def repeat_command(config: AuditConfig, file_name: str, reading: ReadOptions | None = None) -> str:
    """A line for a POSIX shell. Each value is joined to its flag, so it may start with a dash."""
    path = f"./{file_name}" if file_name.startswith("-") else file_name
    chosen = asdict(reading or ReadOptions()).items()
    flags = [_option(name, value) for name, value in chosen if value]
    return " ".join(["whodunit audit", shlex.quote(path), *flags, *_options(config), "--out=out"])


def _options(config: AuditConfig) -> Iterator[str]:
    for setting in fields(config):
        name, value = setting.name, getattr(config, setting.name)
        flag = setting.metadata.get("flag") or _FLAG_FOR_EACH.get(name, name)
        if value == setting.default and name not in _ALWAYS_STATED:
            continue
        if name == "rules":
            for column, rule in value.items():
                yield from _rule_options(column, rule)
        elif value == ():  # Where the default is to guess.
            yield _dashed(f"no-{name}")
        elif isinstance(value, Mapping):
            yield from (
                _option(flag, f"{column}={_listed(each)}") for column, each in value.items()
            )
        elif isinstance(value, tuple):
            yield from (_option(flag, each) for each in value)
        elif isinstance(value, bool):
            yield _dashed(flag if value else f"no-{flag}")
        else:
            yield _option(flag, value)


def _rule_options(column: str, rule: ColumnRule) -> Iterator[str]:
    if rule.direction in _DIRECTION_FLAGS:
        yield _option(_DIRECTION_FLAGS[rule.direction], column)
    if rule.low is not None or rule.high is not None:
        low, high = ("" if end is None else end for end in (rule.low, rule.high))
        yield _option("range", f"{column}={low}:{high}")
    for part in fields(rule):
        value = getattr(rule, part.name)
        if part.name not in ("direction", "low", "high") and value != part.default:
            yield _option(part.name, f"{column}={_listed(value)}")


def _listed(value: object) -> str:
    if not isinstance(value, tuple):
        return str(value)
    return ",".join(f"{each:.15g}" if isinstance(each, float) else str(each) for each in value)


def _option(flag: str, value: object) -> str:
    return f"{_dashed(flag)}={shlex.quote(str(value))}"


def _dashed(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"
