"""Lesson 06: Swish, solved."""

import numpy as np

from track.helpers import _sigmoid


def swish_forward(x: np.ndarray) -> np.ndarray:
    return x * _sigmoid(x)


def swish_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    s = _sigmoid(x)
    return grad_output * (s + x * s * (1 - s))
