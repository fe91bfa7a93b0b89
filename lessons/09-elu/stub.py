"""Lesson 09: ELU."""

import numpy as np


def elu_forward(x: np.ndarray, alpha: float = 1.0) -> np.ndarray:
    """Apply ELU to each element of `x`.

    `alpha` is 0 or more, and sets how far below 0 the output can go. Return an
    array of the same shape, and leave `x` unchanged.
    """
    raise NotImplementedError


def elu_backward(grad_output: np.ndarray, x: np.ndarray, alpha: float = 1.0) -> np.ndarray:
    """Return the gradient of the loss with respect to ELU's input.

    `grad_output` is the gradient with respect to its output, and `x` is the
    forward pass's input. Both have the shape of the result. Leave them
    unchanged. Where `x` is exactly 0, the slope counts as `alpha`.
    """
    raise NotImplementedError
