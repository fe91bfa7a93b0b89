"""Lesson 05: GELU."""

import numpy as np

from track.helpers import _normal_cdf, _normal_pdf


def gelu_forward(x: np.ndarray) -> np.ndarray:
    """Apply GELU to each element of `x`.

    Use the exact form, not the tanh approximation. Return an array of the same
    shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def gelu_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to GELU's input.

    `grad_output` is the gradient with respect to its output, and `x` is the
    forward pass's input. Both have the shape of the result. Leave them
    unchanged.
    """
    raise NotImplementedError
