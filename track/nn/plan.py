"""Works out every shape and size in a network, without allocating any of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from track import TrackError
from track.nn import limits
from track.nn.catalogue import Catalogue
from track.nn.chain import Call, read_chain
from track.nn.code import Code
from track.nn.operator import Argument, Layout, Misfit, Operator
from track.nn.shapes import Shape, ShapeLike, read_dtype, read_shape, show_shape


@dataclass(frozen=True)
class Step:
    operator: Operator
    code: Code | None
    arguments: dict[str, Any]
    input: Shape
    layout: Layout

    @property
    def parameter_count(self) -> int:
        return sum(map(math.prod, self.layout.parameters.values()))

    @property
    def values(self) -> int:
        """How many numbers it holds for each example in a batch."""
        return math.prod(self.layout.output) + self.layout.scratch


@dataclass(frozen=True)
class Plan:
    input: Shape
    output: Shape
    dtype: np.dtype
    steps: tuple[Step, ...]

    @property
    def parameter_count(self) -> int:
        return sum(step.parameter_count for step in self.steps)

    @property
    def codes(self) -> list[Code]:
        """Whose code each kind of activation runs."""
        return list(dict.fromkeys(step.code for step in self.steps if step.code))

    def __str__(self) -> str:
        rows = [["index", "name", "operation", "input shapes", "output shapes"]]
        for index, step in enumerate(self.steps):
            (port,) = step.operator.inputs
            shapes = f"{port}={show_shape(step.input)}", f"out={show_shape(step.layout.output)}"
            rows.append([str(index), f"n{index}", step.operator.name, *shapes])
        title = f"Network: {show_shape(self.input)} -> {show_shape(self.output)}"
        total = f"Parameters: {self.parameter_count:,}"
        return f"{title}  dtype={self.dtype.name}\n{columns(rows)}\n\n{total}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def make_plan(
    catalogue: Catalogue,
    spec: str | Path,
    input_shape: ShapeLike,
    output_shape: ShapeLike,
    dtype: Any = "float32",
) -> Plan:
    first, last = read_shape(input_shape, "input"), read_shape(output_shape, "output")
    calls = read_chain(spec)
    found = [_find(catalogue, call) for call in calls]
    chain = [(call, operator) for call, (operator, _) in zip(calls, found, strict=True)]
    steps: list[Step] = []
    shape, parameters, values = first, 0, 0
    for index, (call, (operator, code)) in enumerate(zip(calls, found, strict=True)):
        arguments = operator.bind(call)
        try:
            if (size := _size(operator)) and arguments[size.name] is None:
                unit = operator.layout(shape, **arguments | {size.name: 1}).output
                arguments[size.name] = _infer(size, unit, chain[index + 1 :], last)
            step = Step(operator, code, arguments, shape, operator.layout(shape, **arguments))
            parameters, values = parameters + step.parameter_count, values + step.values
            _check_limit(parameters, limits.PARAMETERS, "parameters")
            _check_limit(values, limits.VALUES, "values for each example")
        except Misfit as misfit:
            raise call.error(str(misfit)) from None
        steps.append(step)
        shape = step.layout.output
    if shape != last:
        raise _conflict(chain, shape, last)
    return Plan(first, last, read_dtype(dtype), tuple(steps))


def _find(catalogue: Catalogue, call: Call) -> tuple[Operator, Code | None]:
    name = call.name
    try:
        operator, code = catalogue.find(name)
    except TrackError as error:
        raise call.error(str(error)) from None
    if len(operator.inputs) > 1:
        raise call.error(
            f"{operator.name} takes {len(operator.inputs)} inputs ({', '.join(operator.inputs)}), "
            "and a chain passes on only one. Use an activation with one input."
        )
    return operator, code


def _size(operator: Operator) -> Argument | None:
    return next((a for a in operator.arguments if a.sets_axis is not None), None)


def _infer(
    size: Argument, unit: Shape, later: Sequence[tuple[Call, Operator]], output: Shape
) -> int:
    """`unit` is the shape that the operator would give with a size of 1."""
    assert size.sets_axis is not None
    for call, operator in later:
        if _size(operator):
            raise Misfit(
                f"{size.name} is ambiguous: {call.text} on line {call.line} comes after it, so "
                f"the output shape does not settle it. Give a number, as in {size.name}=64."
            )
    if all(operator.category == "activation" for _, operator in later):
        return output[size.sets_axis]
    return max(1, math.prod(output) // math.prod(unit))  # flattening keeps the count of values


def _check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Misfit(
            f"this brings the network to {count:,} {what}, and the limit is {limit:,}. "
            "Use smaller sizes."
        )


def _conflict(chain: Sequence[tuple[Call, Operator]], shape: Shape, output: Shape) -> TrackError:
    """Blames the last operator that can change a shape."""
    shaping = [(call, operator) for call, operator in chain if operator.category != "activation"]
    call, operator = (shaping or chain)[-1]
    other = f"ask for the output {show_shape(shape)}"
    fix = f"Change the sizes, or {other}."
    if len(output) == 1:
        fix = f"End with {'flatten(); ' * (len(shape) > 1)}linear({output[0]}), or {other}."
    if (size := _size(operator)) and size.sets_axis is not None and len(shape) == len(output):
        differing = [axis for axis in range(len(shape)) if shape[axis] != output[axis]]
        if differing == [size.sets_axis % len(shape)]:
            fix = f"Set {size.name} to {output[size.sets_axis]}, leave it out, or {other}."
    return call.error(
        f"this gives {show_shape(shape)}, but the output shape is {show_shape(output)}. {fix}"
    )
