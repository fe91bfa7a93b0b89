"""The choices in a training run."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from track import TrackError

_RANGES = {"depth": (1, 100), "width": (1, 4096), "steps": (1, 1_000_000), "seed": (0, 2**63)}


@dataclass(frozen=True)
class Settings:
    depth: int = 6  # hidden layers: enough for a gradient to vanish
    width: int = 32
    steps: int = 1200
    learning_rate: float = 0.02
    seed: int = 0
    dtype: Any = "float32"

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if not (isinstance(value, Integral) and least <= int(value) <= most):
                raise TrackError(
                    f"{name} cannot be {value!r}. Use a whole number from {least} to {most:,}."
                )
        rate: object = self.learning_rate
        if not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
            raise TrackError(f"The learning rate cannot be {rate!r}. Use a number above 0.")

    def __str__(self) -> str:
        return (
            f"depth {self.depth}, width {self.width}, {self.dtype}; {self.steps:,} steps, "
            f"learning rate {self.learning_rate:g}, seed {self.seed}."
        )
