"""Lesson 10: Log-softmax, solved."""

import numpy as np


def log_softmax_forward(x: np.ndarray) -> np.ndarray:
    # After the shift the largest weight is 1, so their sum can neither overflow nor be 0.
    shifted = x - x.max(axis=-1, keepdims=True)
    weights = np.exp(shifted)
    return shifted - np.log(_row_sum(weights)).astype(weights.dtype)


def log_softmax_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    softmax = np.exp(output)
    return grad_output - (softmax * _row_sum(grad_output)).astype(softmax.dtype)


def _row_sum(terms: np.ndarray) -> np.ndarray:
    # Add in float64: a bfloat16 total stops growing once it is 256 times the next term.
    return terms.sum(axis=-1, keepdims=True, dtype=np.float64)
