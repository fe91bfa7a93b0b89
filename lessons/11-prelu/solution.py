"""Lesson 11: PReLU, solved."""

import numpy as np


def _per_channel(alpha: np.ndarray, x: np.ndarray) -> np.ndarray:
    # Broadcasting lines shapes up from the right, so alpha needs a 1 for each axis after C.
    return alpha.reshape(alpha.shape + (1,) * (x.ndim - 2))


def prelu_forward(x: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0) + _per_channel(alpha, x) * np.minimum(x, 0)


def prelu_backward(
    grad_output: np.ndarray, x: np.ndarray, alpha: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    grad_x = grad_output * np.where(x > 0, 1, _per_channel(alpha, x))
    terms = grad_output * np.minimum(x, 0)
    # Add in float64: a 16-bit total stops growing once it dwarfs the next term.
    grad_alpha = terms.sum(axis=(0, *range(2, x.ndim)), dtype=np.float64)
    return grad_x, grad_alpha.astype(terms.dtype)
