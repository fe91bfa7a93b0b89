"""Lesson 04: Softmax."""

import numpy as np


def softmax_forward(x: np.ndarray) -> np.ndarray:
    """Apply softmax to each row of `x`, where a row runs along the last axis.

    `x` has at least one axis, and the last is not empty. Return an array of
    the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def softmax_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    """Return the gradient of the loss with respect to softmax's input.

    `grad_output` is the gradient with respect to its output, and `output` is
    what forward returned. Both have the shape of the result. Leave them
    unchanged.
    """
    raise NotImplementedError
