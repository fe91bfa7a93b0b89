"""Lesson 02: Sigmoid, solved."""

import numpy as np

from track.helpers import _softplus


def sigmoid_forward(x: np.ndarray) -> np.ndarray:
    # exp(-x) would overflow far to the left; this exponent is never positive.
    return np.exp(-_softplus(-x))


def sigmoid_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    return grad_output * output * (1 - output)
