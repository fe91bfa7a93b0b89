"""Lesson 08: Leaky ReLU."""

import numpy as np


def leaky_relu_forward(x: np.ndarray, negative_slope: float = 0.01) -> np.ndarray:
    """Apply Leaky ReLU to each element of `x`.

    `negative_slope` is the slope to the left of 0. It may be 0, or greater
    than 1. Return an array of the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def leaky_relu_backward(
    grad_output: np.ndarray, x: np.ndarray, negative_slope: float = 0.01
) -> np.ndarray:
    """Return the gradient of the loss with respect to Leaky ReLU's input.

    `grad_output` is the gradient with respect to its output, and `x` is the
    forward pass's input. Both have the shape of the result. Leave them
    unchanged. Where `x` is exactly 0, the slope counts as `negative_slope`.
    """
    raise NotImplementedError
