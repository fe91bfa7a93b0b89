"""Lesson 04: Softmax, solved."""

import numpy as np


def softmax_forward(x: np.ndarray) -> np.ndarray:
    # Shifting a row leaves its softmax unchanged, and keeps every exponent at or below 0.
    weights = np.exp(x - x.max(axis=-1, keepdims=True))
    return (weights / _row_sum(weights)).astype(weights.dtype)


def softmax_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    terms = grad_output * output
    return output * (grad_output - _row_sum(terms).astype(terms.dtype))


def _row_sum(terms: np.ndarray) -> np.ndarray:
    # Add in float64: a bfloat16 total stops growing once it is 256 times the next term.
    return terms.sum(axis=-1, keepdims=True, dtype=np.float64)
