"""The yardstick: Mish graded by plain pytest and Hypothesis, 8 properties of 100 examples each."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

arrays = hnp.arrays(
    np.float64,
    hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4),
    elements=st.floats(-1e6, 1e6),
)
hundred = settings(max_examples=100, database=None, deadline=None, derandomize=True)


def forward(x):
    return x * np.tanh(np.logaddexp(0, x))


def backward(grad_output, x):
    t = np.tanh(np.logaddexp(0, x))
    return grad_output * (t + x * (1 - t**2) * np.exp(-np.logaddexp(0, -x)))


@hundred
@given(arrays)
def test_value(x):
    softplus = np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
    assert np.allclose(forward(x), x * np.tanh(softplus))


@hundred
@given(arrays)
def test_gradient(x):
    assert np.allclose(backward(1, x), (forward(x + 1e-4) - forward(x - 1e-4)) / 2e-4, atol=1e-4)


@hundred
@given(arrays)
def test_linear_in_grad_output(x):
    assert np.allclose(backward(-3, x), -3 * backward(1, x))


@hundred
@given(arrays)
def test_shape(x):
    assert forward(x).shape == backward(np.ones_like(x), x).shape == x.shape


@hundred
@given(arrays)
def test_purity(x):
    before = x.copy()
    forward(x)
    backward(1, x)
    assert np.array_equal(x, before)


@hundred
@given(arrays)
def test_stability(x):
    with np.errstate(over="raise", invalid="raise"):
        assert np.isfinite(forward(x) + backward(1, x)).all()


@hundred
@given(arrays)
def test_between_0_and_x(x):
    assert (np.abs(forward(x)) <= np.abs(x)).all()


@hundred
@given(arrays)
def test_dip(x):
    assert (forward(x) >= -0.31).all()
