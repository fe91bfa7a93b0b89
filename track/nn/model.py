"""A network that runs: forward through its layers, and backward again."""

import math
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from track import TrackError
from track.nn import limits
from track.nn.catalogue import Catalogue
from track.nn.operator import Arrays, Layer
from track.nn.plan import Plan, Step, make_plan
from track.nn.shapes import Shape, ShapeLike, show_shape
from track.workspace import Study


class Network:
    """Parameters, gradients and everything that passes between layers have the plan's dtype."""

    def __init__(self, plan: Plan, seed: int = 0) -> None:
        self.plan, self.dtype = plan, plan.dtype
        rng = np.random.default_rng(seed)
        self.layers = [self._layer(step, rng) for step in plan.steps]
        self.gradients: Arrays = {}  # from the last backward, named like the parameters
        self.training = True
        self._saved: list[Any] = []
        self._batch = 0
        values = math.prod(plan.input) + sum(step.values for step in plan.steps)
        self.largest_batch = max(1, limits.VALUES // values)

    def __repr__(self) -> str:
        return str(self.plan)

    @property
    def parameters(self) -> Arrays:
        """Named as in `n0.weight`. These are the network's own arrays: change them in place."""
        return {
            f"n{index}.{name}": values
            for index, layer in enumerate(self.layers)
            for name, values in layer.parameters.items()
        }

    @property
    def parameter_count(self) -> int:
        return self.plan.parameter_count

    def train(self) -> Self:
        self.training = True
        return self

    def eval(self) -> Self:
        """In eval mode, forward keeps nothing for backward."""
        self.training = False
        return self

    @np.errstate(all="ignore")  # an overflow shows in the result, as inf or nan
    def forward(self, x: ArrayLike) -> np.ndarray:
        values = self._checked(x, self.plan.input, "input")
        self._saved, self._batch = [], len(values)
        kept = []
        for layer in self.layers:
            values, saved = layer.forward(values)
            values = values.astype(self.dtype, copy=False)
            if self.training:
                kept.append(saved)
        self._saved = kept
        return values

    __call__ = forward

    @np.errstate(all="ignore")
    def backward(self, grad_output: ArrayLike, input_gradient: bool = True) -> np.ndarray | None:
        """Fills `gradients`. Returns the input's gradient, which training can do without."""
        if not self._saved:
            raise TrackError("Backward needs a forward before it, in train mode: call train().")
        grad = self._checked(grad_output, self.plan.output, "gradient")
        if len(grad) != self._batch:
            raise TrackError(f"The gradient has B = {len(grad)}, but forward had {self._batch}.")
        for index in reversed(range(len(self.layers))):
            wants_x = input_gradient or index > 0
            grad_x, gradients = self.layers[index].backward(grad, self._saved[index], wants_x)
            for name, values in gradients.items():
                self.gradients[f"n{index}.{name}"] = values.astype(self.dtype, copy=False)
            if grad_x is not None:
                grad = grad_x.astype(self.dtype, copy=False)
        return grad if input_gradient else None

    def _layer(self, step: Step, rng: np.random.Generator) -> Layer:
        parameters = {
            name: step.operator.start(name, shape, rng).astype(self.dtype)
            for name, shape in step.layout.parameters.items()
        }
        return step.operator.layer(step.arguments, parameters)

    def _checked(self, given: ArrayLike, shape: Shape, role: str) -> np.ndarray:
        values = np.asarray(given)
        if values.shape[1:] != shape:
            raise TrackError(
                f"The {role} has shape {list(values.shape)}, and should be {show_shape(shape)}."
            )
        if values.dtype != self.dtype and not np.can_cast(values.dtype, np.float64):
            raise TrackError(f"The {role} holds {values.dtype}, and should hold real numbers.")
        if len(values) > self.largest_batch:
            raise TrackError(
                f"A batch of {len(values):,} would hold more than {limits.VALUES:,} values in "
                f"this network. Use at most {self.largest_batch:,} examples at a time."
            )
        return values.astype(self.dtype, copy=False)


def network(
    spec: str | Path,
    input_shape: ShapeLike,
    output_shape: ShapeLike,
    dtype: Any = "float32",
    *,
    seed: int = 0,
    own: bool = False,
) -> Network:
    """Builds a network from the course at or above the current folder.

    With `own`, an activation whose lesson you have passed runs your code.
    """
    study = Study.find()
    catalogue = Catalogue(study.course, study, own)
    return Network(make_plan(catalogue, spec, input_shape, output_shape, dtype), seed)
