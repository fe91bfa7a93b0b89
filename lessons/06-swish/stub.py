"""Lesson 06: Swish."""

import numpy as np

from track.helpers import _sigmoid


def swish_forward(x: np.ndarray) -> np.ndarray:
    """Apply Swish to each element of `x`.

    Return an array of the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def swish_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to Swish's input.

    `grad_output` is the gradient with respect to its output, and `x` is the
    forward pass's input. Both have the shape of the result. Leave them
    unchanged.
    """
    raise NotImplementedError
