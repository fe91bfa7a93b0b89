"""The `conv` operator: every window of the image becomes a column of one matrix product."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from track.nn.operator import Argument, Arrays, Layer, Layout, Misfit, Operator
from track.nn.shapes import Shape, show_shape, widened

Saved = tuple[np.ndarray, Shape]  # the columns, and the padded input's shape


class Conv(Layer):
    def forward(self, x: np.ndarray) -> tuple[np.ndarray, Saved]:
        size, stride, pad = (self.arguments[name] for name in ("kernel_size", "stride", "padding"))
        padded = np.pad(widened(x), [(0, 0), (0, 0), (pad, pad), (pad, pad)])
        windows = sliding_window_view(padded, (size, size), axis=(2, 3))[:, :, ::stride, ::stride]
        batch, _, height, width = windows.shape[:4]
        kernels = self._kernels()
        columns = windows.transpose(0, 1, 4, 5, 2, 3).reshape(batch, len(kernels.T), height * width)
        out = kernels @ columns
        out += widened(self.parameters["bias"])[:, None]
        return out.reshape(batch, len(kernels), height, width), (columns, padded.shape)

    def backward(
        self, grad_output: np.ndarray, saved: Saved, wants_x: bool
    ) -> tuple[np.ndarray | None, Arrays]:
        columns, padded_shape = saved
        batch, channels, height, width = grad_output.shape
        grad = widened(grad_output).reshape(batch, channels, height * width)
        grad_kernels = np.tensordot(grad, columns, axes=((0, 2), (0, 2)))
        gradients = {
            "weight": grad_kernels.reshape(self.parameters["weight"].shape),
            "bias": grad.sum(axis=(0, 2)),
        }
        if not wants_x:
            return None, gradients
        size, stride, pad = (self.arguments[name] for name in ("kernel_size", "stride", "padding"))
        windows = (self._kernels().T @ grad).reshape(*padded_shape[:2], size, size, height, width)
        total = np.zeros(padded_shape, grad.dtype)
        # Windows overlap, so add them up by kernel entry: each turn covers all images at once.
        for i, j in np.ndindex(size, size):
            total[:, :, i::stride, j::stride][:, :, :height, :width] += windows[:, :, i, j]
        return total[:, :, pad : total.shape[2] - pad, pad : total.shape[3] - pad], gradients

    def _kernels(self) -> np.ndarray:
        weight = self.parameters["weight"]
        return widened(weight).reshape(len(weight), -1)


def _layout(x: Shape, channels: int, kernel_size: int, stride: int, padding: int) -> Layout:
    if len(x) != 3:
        raise Misfit(
            f"conv takes [B, C, H, W], but its input is {show_shape(x)}. Give it an image such "
            "as B,3,8,8, before any flatten(), or use linear()."
        )
    padded = [side + 2 * padding for side in x[1:]]
    if kernel_size > min(padded):
        raise Misfit(
            f"the kernel is larger than its input {show_shape(x)} with padding {padding}. Use a "
            f"kernel_size of at most {min(padded)}, or more padding."
        )
    sides = [(side - kernel_size) // stride + 1 for side in padded]
    parameters = {"weight": (channels, x[0], kernel_size, kernel_size), "bias": (channels,)}
    scratch = x[0] * (math.prod(padded) + kernel_size**2 * math.prod(sides))
    return Layout((channels, *sides), parameters, scratch)


CONV = Operator(
    name="conv",
    category="layer",
    summary=(
        "Slides learned kernels over an image: `conv(x) = sum(weight * window(x)) + bias`, for "
        "each window and output channel."
    ),
    description=(
        "A two-dimensional convolution with square kernels, which are not flipped, as in PyTorch. "
        "The output's height is `H' = (H + 2 * padding - kernel_size) // stride + 1`, and its "
        "width likewise.\n\n"
        "It learns `weight[channels, C, kernel_size, kernel_size]` and `bias[channels]`. Weights "
        "start normal with variance `2 / (C * kernel_size**2)`, and biases at 0. In float16 and "
        "bfloat16, sums are taken in float32 and rounded once."
    ),
    inputs={"x": "[B, C, H, W]"},
    output="[B, channels, H', W']",
    arguments=[
        Argument("channels", int, "The number of kernels.", sets_axis=0),
        Argument("kernel_size", int, "The height and width of a kernel."),
        Argument("stride", int, "The step between windows.", default=1),
        Argument("padding", int, "Zeros added on each side.", default=0, least=0),
    ],
    examples=[
        ("conv(8, kernel_size=3, padding=1)", "B,3,8,8", "B,8,8,8"),
        ("conv(8, 3); conv(kernel_size=2, stride=2)", "B,1,10,10", "B,16,4,4"),
    ],
    layout=_layout,
    layer=Conv,
)
