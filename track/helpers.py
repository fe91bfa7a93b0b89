"""Small building blocks for the lessons. Each keeps a floating input's dtype."""

import math

import numpy as np


def _softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + exp(x)), without overflow."""
    return np.logaddexp(0, x)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-x)), without overflow: neither exponent is ever positive."""
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def _tanh_backward(grad_output: np.ndarray, output: np.ndarray) -> np.ndarray:
    """The gradient through tanh, given the output that tanh produced."""
    return grad_output * (1 - output * output)


def _normal_cdf(x: np.ndarray) -> np.ndarray:
    """The probability that a standard normal variable is at most x."""
    from scipy.special import ndtr  # slow to import, and only GELU needs it

    return ndtr(x).astype(np.result_type(x, 1.0))  # SciPy widens 16-bit input


def _normal_pdf(x: np.ndarray) -> np.ndarray:
    """The standard normal density: the derivative of `_normal_cdf`."""
    distance = np.minimum(np.abs(x), 40)  # the density is 0 from here on, and x * x could overflow
    return np.exp(-distance * distance / 2) / math.sqrt(2 * math.pi)
