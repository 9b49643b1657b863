"""The command that repeats an audit."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, fields

from whodunit_core.config import AuditConfig, ColumnRule
from whodunit_core.reading.options import ReadOptions

_ALWAYS_STATED = ("label", "objective", "method", "seed")
_FLAG_FOR_EACH = {
    "ignore_outcomes": "ignore-outcome",
    "groups": "group",
    "bands": "band",
    "crossed_with": "cross",
    "try_acceptance_rates": "try-acceptance-rate",
    "features": "feature",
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
    flags = [_option(name.replace("_", "-"), value) for name, value in chosen if value]
    return " ".join(["whodunit audit", shlex.quote(path), *flags, *_options(config), "--out=out"])


def _options(config: AuditConfig) -> Iterator[str]:
    for setting in fields(config):
        name, value = setting.name, getattr(config, setting.name)
        flag = _FLAG_FOR_EACH.get(name, name.replace("_", "-"))
        if value == setting.default and name not in _ALWAYS_STATED:
            continue
        if name == "rules":
            for column, rule in value.items():
                yield from _rule_options(column, rule)
        elif name in ("kinds", "decimal_marks"):
            yield from (_option(flag, f"{column}={choice}") for column, choice in value.items())
        elif name == "codes":
            for column, codes in value.items():
                yield _option(flag, f"{column}={','.join(f'{code:.15g}' for code in codes)}")
        elif isinstance(value, tuple):
            yield from (_option(flag, each) for each in value)
        elif isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
        else:
            yield _option(flag, value)


def _rule_options(column: str, rule: ColumnRule) -> Iterator[str]:
    if rule.direction in _DIRECTION_FLAGS:
        yield _option(_DIRECTION_FLAGS[rule.direction], column)
    if rule.low is not None or rule.high is not None:
        low, high = ("" if end is None else end for end in (rule.low, rule.high))
        yield _option("range", f"{column}={low}:{high}")
    if rule.weight != 1:
        yield _option("weight", f"{column}={rule.weight}")


def _option(flag: str, value: object) -> str:
    return f"--{flag}={shlex.quote(str(value))}"
