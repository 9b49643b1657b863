"""`check.json`: the result of a check, for a pipeline to read."""

import json
from dataclasses import asdict
from pathlib import Path

from whodunit_core.changes import BatchCheck
from whodunit_core.errors import InputError
from whodunit_core.storage.atomic import replacing

FORMAT_VERSION = 1
FILE_NAME = "check.json"


def check_json(result: BatchCheck) -> bytes:
    document = {"format_version": FORMAT_VERSION, "passed": result.passed, **asdict(result)}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False).encode()


def write_check(result: BatchCheck, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / FILE_NAME) as file:
            file.write(check_json(result))
    except OSError as error:
        raise InputError(f"Cannot write {folder / FILE_NAME}: {error.strerror}.") from error
