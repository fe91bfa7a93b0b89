"""Lesson 10: Log-softmax, solved."""

import numpy as np


def _row_sum(terms: np.ndarray) -> np.ndarray:
    # Add in float64: a bfloat16 total stops growing once it is 256 times the next term.
    return terms.sum(axis=-1, keepdims=True, dtype=np.float64).astype(terms.dtype)


def log_softmax_forward(x: np.ndarray) -> np.ndarray:
    # After the shift the largest term is exp(0), so the sum can neither overflow nor be 0.
    shifted = x - x.max(axis=-1, keepdims=True)
    return shifted - np.log(_row_sum(np.exp(shifted)))


def log_softmax_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    return grad_output - np.exp(output) * _row_sum(grad_output)
