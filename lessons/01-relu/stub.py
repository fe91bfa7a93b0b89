"""Lesson 01: ReLU."""

import numpy as np


def relu_forward(x: np.ndarray) -> np.ndarray:
    """Apply ReLU to each element of `x`.

    Return an array of the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def relu_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to ReLU's input.

    `grad_output` is the gradient with respect to its output, and `x` is the
    forward pass's input. Both have the shape of the result. Leave them
    unchanged. Where `x` is exactly 0, the slope counts as 0.
    """
    raise NotImplementedError
