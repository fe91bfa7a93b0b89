"""Lesson 10: Log-softmax."""

import numpy as np


def log_softmax_forward(x: np.ndarray) -> np.ndarray:
    """Apply log-softmax to each row of `x`, where a row runs along the last
    axis.

    `x` has at least one axis, and the last is not empty. Return an array of
    the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def log_softmax_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to log-softmax's input.

    `grad_output` is the gradient with respect to its output, and `output` is
    what forward returned. Both have the shape of the result. Leave them
    unchanged.
    """
    raise NotImplementedError
