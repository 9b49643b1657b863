"""A model that comes as a file. It is data and not code, so it is saved with its audit."""

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from whodunit_core.model.boosters import Booster, read_lightgbm, read_xgboost
from whodunit_core.model.scorecard import Scorecard, read_scorecard
from whodunit_core.reading.files import read_table
from whodunit_core.reading.limits import MAX_MODEL_BYTES, megabytes
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import is_model_file

_OTHER_FORMATS = {
    rb"\x80[\x02-\x05]|\x78[\x01\x5e\x9c\xda]": "It is a pickle, which could run code and is never "
    "opened. Save the model with its library's own save_model.",
    rb"\{L\x00|binf": "It is in one of XGBoost's binary formats. Save it with "
    "save_model('model.json').",
    rb'\s*\{\s*"name":\s*"tree"': "It is LightGBM's dump_model. Save it with "
    "save_model('model.txt').",
    rb"\s*\[|booster\[": "It looks like XGBoost's dump_model. Save it with "
    "save_model('model.json').",
}


@dataclass(frozen=True, eq=False)
class ModelFile:
    """`name` is only ever shown. It is never opened as a path."""

    name: str
    data: bytes = field(repr=False)

    @cached_property
    def content(self) -> Booster | Scorecard:
        try:
            return _parsed(self.data.removeprefix(codecs.BOM_UTF8), self.name)
        except InputError as error:
            raise InputError(f"Cannot use {self.name} as a model. {error}") from error

    @property
    def is_scorecard(self) -> bool:
        return isinstance(self.content, Scorecard)

    @property
    def feature_names_in_(self) -> tuple[str, ...]:
        """Under scikit-learn's name, so that it chooses its columns as any fitted model does."""
        return self.content.names


def read_model(data: bytes, name: str) -> ModelFile:
    """LightGBM text, XGBoost JSON or a scorecard. The content tells which."""
    _check_size(len(data), name)
    name = " ".join(name.split())
    file = ModelFile(name if is_model_file(name) else f"{name or 'model'}.txt", bytes(data))
    _ = file.content
    return file


def load_model(path: str | PathLike[str]) -> ModelFile:
    """For a path that the user has typed, and never one from a saved audit."""
    path = Path(path)
    try:
        _check_size(path.stat().st_size, path.name)
        return read_model(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error


def _check_size(size: int, name: str) -> None:
    if size > MAX_MODEL_BYTES:
        raise InputError(
            f"{name} is {megabytes(size)}; the limit for a model is {megabytes(MAX_MODEL_BYTES)}."
        )


def _parsed(data: bytes, name: str) -> Booster | Scorecard:
    for start, advice in _OTHER_FORMATS.items():
        if re.match(start, data):
            raise InputError(advice)
    if re.match(rb"tree\r?\n", data):
        return read_lightgbm(data.decode(errors="replace"))
    if re.match(rb"\s*\{", data):
        return read_xgboost(data)
    return read_scorecard(read_table(data, name, header_row=1))
