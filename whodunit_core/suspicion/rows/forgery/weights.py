"""The fitted weights of the evidence: two small networks, kept in `weights.json`."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from whodunit_core.arrays import Floats

PATH = Path(__file__).with_suffix(".json")


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectified units. It gives log odds."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return np.maximum(inputs @ self.hidden.T + self.hidden_bias, 0) @ self.output + self.bias


@dataclass(frozen=True, eq=False)
class Weights:
    measures: tuple[str, ...]
    """What they were fitted on, in order."""
    first: Network
    second: Network

    def save(self) -> None:
        def plain(array: Floats) -> list[float]:
            return array.astype(float).round(4).tolist()

        PATH.write_text(json.dumps(asdict(self), default=plain) + "\n", encoding="utf-8")


@cache
def fitted_weights() -> Weights:
    stored = json.loads(PATH.read_text(encoding="utf-8"))
    first, second = (
        Network(**{name: np.array(part, np.float32) for name, part in stored[key].items()})
        for key in ("first", "second")
    )
    return Weights(tuple(stored["measures"]), first, second)
