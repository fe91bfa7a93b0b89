"""The `linear` and `flatten` operators."""

import math

import numpy as np

from track.nn.operator import Argument, Arrays, Layer, Layout, Misfit, Operator
from track.nn.shapes import Shape, show_shape, widened


class Linear(Layer):
    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = widened(x).reshape(-1, x.shape[-1])  # one matrix product serves both ranks
        out = rows.dot(widened(self.parameters["weight"]).T)
        if "bias" in self.parameters:
            out += widened(self.parameters["bias"])
        return out.reshape(*x.shape[:-1], out.shape[-1]), rows

    def backward(
        self, grad_output: np.ndarray, saved: np.ndarray, wants_x: bool
    ) -> tuple[np.ndarray | None, Arrays]:
        grad = widened(grad_output).reshape(-1, grad_output.shape[-1])
        gradients = {"weight": grad.T.dot(saved)}
        if "bias" in self.parameters:
            gradients["bias"] = np.einsum("rw->w", grad)  # sum(axis=0) is slower on short rows
        if not wants_x:
            return None, gradients
        grad_x = grad.dot(widened(self.parameters["weight"]))
        return grad_x.reshape(*grad_output.shape[:-1], saved.shape[-1]), gradients


def _linear_layout(x: Shape, width: int, bias: bool) -> Layout:
    if len(x) > 2:
        raise Misfit(
            f"linear takes [B, F] or [B, T, F], but its input is {show_shape(x)}. "
            "Put flatten() before it."
        )
    parameters: dict[str, Shape] = {"weight": (width, x[-1])}
    if bias:
        parameters["bias"] = (width,)
    return Layout((*x[:-1], width), parameters)


LINEAR = Operator(
    name="linear",
    category="layer",
    summary="A learned affine map of the last axis: `linear(x) = x @ weight.T + bias`.",
    description=(
        "Each output is a weighted sum of the entries along the last axis, plus a bias. The input "
        "has rank 2 or 3; at rank 3, every position on the middle axis uses the same weights.\n\n"
        "It learns `weight[width, F]` and `bias[width]`. Weights start normal with variance "
        "`2 / F`, and biases at 0. In float16 and bfloat16, sums are taken in float32 and rounded "
        "once."
    ),
    inputs={"x": "[B, ..., F]"},
    output="[B, ..., width]",
    arguments=[
        Argument("width", int, "The size of the output's last axis.", sets_axis=-1),
        Argument("bias", bool, "Whether to add a learned bias.", default=True),
    ],
    examples=[
        ("linear()", "B,32", "B,10"),
        ("linear(4, bias=False); linear()", "B,6,32", "B,6,32"),
    ],
    layout=_linear_layout,
    layer=Linear,
)


class Flatten(Layer):
    def forward(self, x: np.ndarray) -> tuple[np.ndarray, Shape]:
        return x.reshape(len(x), math.prod(x.shape[1:])), x.shape

    def backward(
        self, grad_output: np.ndarray, saved: Shape, wants_x: bool
    ) -> tuple[np.ndarray, Arrays]:
        return grad_output.reshape(saved), {}


FLATTEN = Operator(
    name="flatten",
    category="shape",
    summary="Joins every axis after the batch into one: `flatten(x) = x.reshape(B, -1)`.",
    description=(
        "The values stay as they are, in C order: the last axis varies fastest. `N` is the product "
        "of the joined sizes. It usually stands between `conv` and `linear`, and has no parameters."
    ),
    inputs={"x": "[B, ...]"},
    output="[B, N]",
    examples=[("conv(4, kernel_size=3); flatten(); linear()", "B,1,8,8", "B,10")],
    layout=lambda x: Layout((math.prod(x),)),
    layer=Flatten,
)
