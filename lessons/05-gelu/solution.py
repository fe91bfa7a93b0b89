"""Lesson 05: GELU, solved."""

import numpy as np

from track.helpers import _normal_cdf, _normal_pdf


def gelu_forward(x: np.ndarray) -> np.ndarray:
    return x * _normal_cdf(x)


def gelu_backward(grad_output: np.ndarray, x: np.ndarray) -> np.ndarray:
    return grad_output * (_normal_cdf(x) + x * _normal_pdf(x))
