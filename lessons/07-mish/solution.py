"""Lesson 07: Mish, solved."""

import numpy as np

from track.helpers import _sigmoid, _softplus, _tanh_backward


def mish_forward(x: np.ndarray) -> np.ndarray:
    return x * np.tanh(_softplus(x))


def mish_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    t = np.tanh(_softplus(x))
    gate_slope = _tanh_backward(_sigmoid(x), t)
    return grad_output * (t + x * gate_slope)
