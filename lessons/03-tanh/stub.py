"""Lesson 03: Tanh."""

import numpy as np


def tanh_forward(x: np.ndarray) -> np.ndarray:
    """Apply tanh to each element of `x`.

    Return an array of the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def tanh_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to tanh's input.

    `grad_output` is the gradient with respect to its output, and `output` is
    what forward returned. Both have the shape of the result. Leave them
    unchanged.
    """
    raise NotImplementedError
