"""Lesson 01: ReLU, solved."""

import numpy as np


def relu_forward(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def relu_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    return grad_output * (x > 0)
