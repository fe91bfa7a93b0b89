"""What every operator is made of: a description, a shape rule and a layer that does the work."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from track.nn.chain import Call, Value
from track.nn.shapes import Shape

Arrays = dict[str, np.ndarray]
VERSION = 1


class Misfit(Exception):
    """An operator cannot take its input. The message gives the cause and the fix."""


@dataclass(frozen=True)
class Argument:
    name: str
    kind: type  # bool, int or float
    about: str
    default: Value | None = None
    least: int = 1  # for an int
    sets_axis: int | None = None  # the output axis whose size it is: then it can be inferred

    @property
    def wanted(self) -> str:
        whole = f"a whole number from {self.least} up"
        return {bool: "True or False", int: whole, float: "a finite number"}[self.kind]

    def accepts(self, value: Value) -> bool:
        if self.kind is float:
            return type(value) is not bool and math.isfinite(value)
        return type(value) is self.kind and (self.kind is bool or value >= self.least)


@dataclass(frozen=True)
class Layout:
    """What an operator makes of one input shape, before anything is allocated."""

    output: Shape
    parameters: Mapping[str, Shape] = field(default_factory=dict)
    scratch: int = 0  # further values that it holds for each example


class Layer:
    """One operator in one network. It keeps nothing between calls but its parameters."""

    def __init__(self, arguments: Mapping[str, Any], parameters: Arrays) -> None:
        self.arguments = arguments
        self.parameters = parameters

    def forward(self, x: np.ndarray) -> tuple[np.ndarray, Any]:
        """The output, and whatever backward will need."""
        raise NotImplementedError

    def backward(
        self, grad_output: np.ndarray, saved: Any, wants_x: bool
    ) -> tuple[np.ndarray | None, Arrays]:
        """The gradient for the input, which may be skipped if unwanted, and for each parameter."""
        raise NotImplementedError


def weights_and_bias(name: str, shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """He initialisation: a weight's variance is 2 over its number of inputs. Biases are 0."""
    if name == "bias":
        return np.zeros(shape)
    return rng.normal(0, math.sqrt(2 / math.prod(shape[1:])), shape)


@dataclass(frozen=True, kw_only=True)
class Operator:
    name: str
    category: str
    summary: str
    description: str
    inputs: Mapping[str, str]  # each port's name and shape pattern
    output: str
    arguments: Sequence[Argument] = ()
    examples: Sequence[tuple[str, str, str]]  # spec, input shape, output shape
    layout: Callable[..., Layout]  # layout(input shape, **arguments)
    layer: Callable[[Mapping[str, Any], Arrays], Layer]
    start: Callable[[str, Shape, np.random.Generator], np.ndarray] = weights_and_bias

    @property
    def identity(self) -> str:
        return f"{self.name}@{VERSION}"

    @property
    def signature(self) -> str:
        parts = [a.name if a.default is None else f"{a.name}={a.default}" for a in self.arguments]
        return f"{self.name}({', '.join(parts)})"

    def bind(self, call: Call) -> dict[str, Any]:
        """Each argument's value in the call. It is None for a size that is left to be inferred."""
        known = {argument.name: argument for argument in self.arguments}
        given: dict[str, Value] = {}
        usage = f"Write {self.signature}."
        for position, (keyword, value) in enumerate(call.arguments):
            if not keyword and position >= len(known):
                raise call.error(f"too many arguments. {usage}")
            name = keyword or self.arguments[position].name
            if name not in known:
                raise call.error(f"{self.name} has no argument {name[:60]!r}. {usage}")
            if name in given:
                raise call.error(f"{name} is given twice. {usage}")
            if not known[name].accepts(value):
                raise call.error(f"{name} cannot be {value}. Use {known[name].wanted}.")
            given[name] = known[name].kind(value)
        for name, argument in known.items():
            if name not in given and argument.default is None and argument.sets_axis is None:
                raise call.error(f"{name} is missing. {usage}")
        return {name: given.get(name, argument.default) for name, argument in known.items()}
