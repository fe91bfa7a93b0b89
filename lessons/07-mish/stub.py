"""Lesson 07: Mish."""

import numpy as np

from track.helpers import _sigmoid, _softplus, _tanh_backward


def mish_forward(x: np.ndarray) -> np.ndarray:
    """Apply Mish to each element of `x`.

    Return an array of the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def mish_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to Mish's input.

    `grad_output` is the gradient with respect to its output, and `x` is the
    forward pass's input. Both have the shape of the result. Leave them
    unchanged.
    """
    raise NotImplementedError
