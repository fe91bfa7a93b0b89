"""Lesson 08: Leaky ReLU, solved."""

import numpy as np


def leaky_relu_forward(x: np.ndarray, negative_slope: float = 0.01) -> np.ndarray:
    # Scale only the negative part: a slope above 1 could overflow on a large positive x.
    return np.maximum(x, 0) + negative_slope * np.minimum(x, 0)


def leaky_relu_backward(
    grad_output: np.ndarray, x: np.ndarray, negative_slope: float = 0.01
) -> np.ndarray:
    return np.where(x > 0, grad_output, negative_slope * grad_output)
