"""The vocabulary of a grader file. docs/authoring.md shows it in use."""

import contextlib
import functools
import inspect
import runpy
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from track import TrackError, helpers
from track.grading.tolerance import between as between
from track.grading.tolerance import close as close

Formula = Callable[..., Any]
Shape = tuple[int, ...]


def row_sum(values: np.ndarray, axis: int | None = -1) -> np.ndarray:
    return values.sum(axis, keepdims=True)


def row_max(values: np.ndarray, axis: int | None = -1) -> np.ndarray:
    return values.max(axis, keepdims=True, initial=-np.inf)


@dataclass(frozen=True)
class Array:
    """A further input with the first one's shape, and values within ±limit."""

    limit: float = 10.0

    def shape(self, first: Shape) -> Shape:
        return first

    def cut(self, values: np.ndarray, index: tuple[slice, ...]) -> np.ndarray:
        return values[index]


@dataclass(frozen=True)
class PerChannel(Array):
    """A learned vector with one entry for each position along an axis of the first input."""

    axis: int = 1

    def shape(self, first: Shape) -> Shape:
        return (first[self.axis],)

    def cut(self, values: np.ndarray, index: tuple[slice, ...]) -> np.ndarray:
        return values[index[self.axis]]


@dataclass(frozen=True)
class Scalar:
    """A number with a default. It is graded left out, and at each of these values."""

    values: Sequence[float]


@dataclass(frozen=True)
class Mistake:
    """A wrong formula (or several spellings of one slip) and a sentence for the student.

    With `k`, the formula takes a last argument `k` and is tried at each of those values.
    """

    id: str
    formula: Formula | Sequence[Formula]
    message: str
    _: KW_ONLY
    hint: int | None = None
    k: Sequence[float] = ()

    @property
    def variants(self) -> list[Formula]:
        formulas = [self.formula] if callable(self.formula) else list(self.formula)
        return [functools.partial(f, k=k) for f in formulas for k in self.k] or formulas


@dataclass(frozen=True, eq=False)
class Function:
    """One function to write. Its name and arguments are those of `truth`."""

    truth: Formula
    _: KW_ONLY
    properties: Sequence[Formula] = ()  # property(f, *arguments) -> where it holds
    mistakes: Sequence[Mistake] = ()
    forbidden_helper: str | None = None  # the helper that would be the whole answer
    term_sizes: Formula | None = None  # for a sum: what its tolerance is relative to
    tails_exempt: Formula | None = None  # entries that the tails bonus leaves out

    @property
    def name(self) -> str:
        return self.truth.__name__

    @functools.cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.truth).parameters)

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        every = inspect.signature(self.truth).parameters.values()
        return {p.name: p.default for p in every if p.default is not p.empty}

    @property
    def is_backward(self) -> bool:
        return self.parameters[0] == "grad_output"


@dataclass(frozen=True, eq=False)
class Spec:
    forward: Function
    backward: Function
    _: KW_ONLY
    rows: bool = False  # whether the entries along the last axis depend on each other
    inputs: Mapping[str, Array | Scalar] = field(default_factory=dict)  # those after the first

    def __post_init__(self) -> None:
        if tuple(self.inputs) != self.forward.parameters[1:]:
            raise ValueError(f"`inputs` must describe {self.forward.parameters[1:]}, in order")
        for name, kind in self.inputs.items():
            if isinstance(kind, Scalar) and any(name not in f.defaults for f in self.functions):
                raise ValueError(f"{name} is a Scalar, so both functions need a default for it")
        known = {"grad_output", "output", *self.forward.parameters}
        if not self.backward.is_backward or not known.issuperset(self.backward.parameters):
            raise ValueError("backward takes grad_output, then `output` or forward's arguments")
        for function in self.functions:
            if function.forbidden_helper and not hasattr(helpers, function.forbidden_helper):
                raise ValueError(f"track.helpers has no {function.forbidden_helper}")

    @property
    def functions(self) -> tuple[Function, Function]:
        return self.forward, self.backward

    @property
    def x(self) -> str:
        """The name of the first input: the one that is swept."""
        return self.forward.parameters[0]

    @functools.cached_property
    def arrays(self) -> dict[str, Array]:
        """The inputs that have a gradient, in the order that backward returns them."""
        further = {name: kind for name, kind in self.inputs.items() if isinstance(kind, Array)}
        return {self.x: Array(), **further}

    @functools.cached_property
    def min_rank(self) -> int:
        axes = [kind.axis + 1 for kind in self.inputs.values() if isinstance(kind, PerChannel)]
        return max([int(self.rows), *axes])

    def accepts(self, shape: Shape) -> bool:
        return len(shape) >= self.min_rank and not (self.rows and shape[-1] == 0)


def load_spec(path: Path) -> Spec:
    """The SPEC of a grader file: the same object each time, until the file changes."""
    try:
        return _load(path, path.stat().st_mtime_ns)
    except FileNotFoundError:
        raise TrackError(f"{path} is missing. Each lesson needs its grader file.") from None


@functools.cache
def _load(path: Path, _version: int) -> Spec:
    with blaming(path):
        spec = runpy.run_path(str(path)).get("SPEC")
    if not isinstance(spec, Spec):
        raise TrackError(f"{path} must end with SPEC = Spec(forward=..., backward=...).")
    return spec


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turns an exception that comes from a grader file into a message for its author."""
    try:
        yield
    except SyntaxError as error:
        raise TrackError(f"{path}, line {error.lineno}: {error.msg}.") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        if not lines:
            raise
        raise TrackError(f"{path}, line {lines[-1]}: {type(error).__name__}: {error}") from None
