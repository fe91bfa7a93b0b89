"""Lesson 09: ELU, solved."""

import numpy as np


def elu_forward(x: np.ndarray, alpha: float = 1.0) -> np.ndarray:
    # Only the negative part reaches expm1, which would overflow on a large positive x.
    return np.maximum(x, 0) + alpha * np.expm1(np.minimum(x, 0))


def elu_backward(grad_output: np.ndarray, x: np.ndarray, alpha: float = 1.0) -> np.ndarray:
    return grad_output * np.where(x > 0, 1, alpha * np.exp(np.minimum(x, 0)))
