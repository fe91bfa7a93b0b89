"""Lesson 12: SwiGLU."""

import numpy as np

from track.helpers import _sigmoid


def swiglu_forward(gate: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Apply SwiGLU to each pair of elements of `gate` and `value`.

    The two have one shape. Return an array of that shape, and leave both
    unchanged.
    """
    raise NotImplementedError


def swiglu_backward(
    grad_output: np.ndarray, gate: np.ndarray, value: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `(grad_gate, grad_value)`, the gradients of the loss with respect
    to SwiGLU's inputs.

    `grad_output` is the gradient with respect to its output. The arguments and
    both results have one shape. Leave the arguments unchanged.
    """
    raise NotImplementedError
