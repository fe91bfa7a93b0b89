"""Lesson 12: SwiGLU, solved."""

import numpy as np

from track.helpers import _sigmoid


def swiglu_forward(gate: np.ndarray, value: np.ndarray) -> np.ndarray:
    return gate * _sigmoid(gate) * value


def swiglu_backward(
    grad_output: np.ndarray, gate: np.ndarray, value: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    s = _sigmoid(gate)
    swish = gate * s
    grad_gate = grad_output * value * (s + swish * (1 - s))
    grad_value = grad_output * swish
    return grad_gate, grad_value
