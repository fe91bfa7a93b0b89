"""Lesson 11: PReLU."""

import numpy as np


def prelu_forward(x: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Apply PReLU to `x`, with one slope for each channel.

    `x` has shape (N, C, ...), with at least two axes, and `alpha` has shape
    (C,). Return an array of the shape of `x`, and leave both arguments
    unchanged.
    """
    raise NotImplementedError


def prelu_backward(
    grad_output: np.ndarray, x: np.ndarray, alpha: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `(grad_x, grad_alpha)`, the gradients of the loss with respect to
    PReLU's inputs.

    `grad_output` is the gradient with respect to its output, and has the shape
    of `x`. `grad_x` has the shape of `x`, and `grad_alpha` that of `alpha`.
    Leave the arguments unchanged. Where `x` is exactly 0, the slope counts as
    that channel's `alpha`.
    """
    raise NotImplementedError
