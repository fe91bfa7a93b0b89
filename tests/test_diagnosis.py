"""The slips that any lesson can have, and what a failure shows."""

import ml_dtypes
import numpy as np
import pytest
from conftest import WRONG_MISH, failed, grade, grade_with, named, solution

SLOPE = "right = swish_backward\nslope = lambda x: right(1, x)\nswish_backward = lambda g, x: "
FORWARD = "right = swish_forward\nswish_forward = lambda x: "

SLIPS = {
    "grad-output-ignored": SLOPE + "slope(x)",
    "grad-output-added": SLOPE + "g + slope(x)",
    "grad-output-divided": SLOPE + "slope(x) / g",
    "grad-output-twice": SLOPE + "g * g * slope(x)",
    "grad-output-unchanged": SLOPE + "g",
    "grad-output-sign-lost": SLOPE + "abs(g) * slope(x)",
    "grad-output-reduced": SLOPE + "g.sum() * slope(x)",
    "grad-output-on-one-term": SLOPE + "slope(x) + (g - 1) * _sigmoid(x)",
    "grad-output-twice-in-one-term": SLOPE + "g * (slope(x) + (g - 1) * _sigmoid(x))",
    "grad-output-misused": SLOPE + "np.tanh(g) * x",
    "gradient-clipped": SLOPE + "g.clip(-1, 1) * slope(x)",
    "arguments-swapped": SLOPE + "right(x, g)",
    "value-for-slope": SLOPE + "g * swish_forward(x)",
    "slope-at-output": SLOPE + "right(g, swish_forward(x))",
    "slope-mirrored": SLOPE + "right(g, -x)",
    "sign-flipped": SLOPE + "-right(g, x)",
    "constant-factor": SLOPE + "3 * right(g, x)",
    "all-zeros": SLOPE + "0 * g",
    "finite-differences": SLOPE + "g * (swish_forward(x + 1e-5) - swish_forward(x)) / 1e-5",
    "division-at-zero": SLOPE + "right(g, x) * x / x",
    "zero-left-out": SLOPE + "right(g, x) * (x != 0)",
    "constant-offset": FORWARD + "right(x) + 0.5",
    "input-returned": FORWARD + "x",
    "mirrored": FORWARD + "right(-x)",
    "sign-of-x-lost": FORWARD + "right(abs(x))",
    "input-scaled": FORWARD + "right(2 * x)",
    "rounded": FORWARD + "right(x).round(4)",
    "integer-result": FORWARD + "right(x).astype(int)",
    "narrow-dtype": FORWARD + "right(x.astype(np.float32))",
    "clipped-too-early": FORWARD + "right(np.clip(x, -50, 50))",
    "overflow": FORWARD + "x / (1 + np.exp(-x))",
    "invalid-operation": FORWARD + "np.where(x == x, right(x), np.log(x))",
    "changes-argument": FORWARD + "np.multiply(x, _sigmoid(x), out=x)",
    "python-loop": FORWARD + "np.reshape([right(v) for v in x.flat], x.shape)",
    "scalar-only": FORWARD + "right(x) if x > -800 else 0 * x",
    "shape-lost": FORWARD + "right(x).ravel()",
    "reduced": FORWARD + "right(x).sum()",
    "expanded": FORWARD + "np.stack([right(x)] * 2)",
    "missing-return": FORWARD + "None",
    "not-an-array": FORWARD + "right(x).tolist()",
    "caret-for-power": FORWARD + "x ^ 2",
    "undefined-name": FORWARD + "x * sigmoid(x)",
    "no-such-function": FORWARD + "x * np.sigmoid(x)",
    "value-called": FORWARD + "x(_sigmoid(x))",
    "zero-d-input": FORWARD + "right(x[: len(x)])",
    "empty-input": FORWARD + "right(x) + 0 * x.max()",
    "memory-layout": FORWARD + "right(x.ravel('K')).reshape(x.shape)",
    "not-repeatable": FORWARD + "right(x) + np.random.random()",
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_common_slip_is_named(slip):
    assert named(grade_with("swish", SLIPS[slip])) == [slip]


def test_two_slips_together_are_both_named():
    report = grade("mish", WRONG_MISH.replace("grad_output * (", "("))
    assert named(report) == ["softplus-derivative-missing", "grad-output-ignored"]


def test_an_overflow_does_not_hide_a_wrong_formula():
    report = grade(
        "mish",
        WRONG_MISH.replace(
            "    t = np.tanh(_softplus(x))", "    t = np.tanh(np.log(1 + np.exp(x)))"
        ),
    )
    assert named(report) == ["softplus-derivative-missing"]


def test_a_backward_that_follows_a_wrong_forward_is_told_so():
    report = grade_with(
        "swish", "swish_forward = np.sin\nswish_backward = lambda g, x: g * np.cos(x)"
    )
    assert named(report) == ["follows-wrong-forward"]


@pytest.mark.parametrize(
    ("formula", "where"),
    [
        ("np.where(x >= 0, right(x), np.sin(3 * x))", "right for x >= 0, wrong below"),
        ("np.where(x <= 0, right(x), np.sin(3 * x))", "right for x <= 0, wrong above"),
        ("right(x) + (abs(x - 3) <= 1)", "wrong for x between 2 and 4"),
        ("right(x) + np.cos(x)", "wrong for both negative and positive x"),
    ],
)
def test_an_unknown_mistake_is_located_and_not_named(formula, where):
    report = grade_with("swish", FORWARD + formula)
    assert named(report) == []
    assert where in failed(report)[0].message


def test_the_example_is_tiny():
    example = failed(grade("mish", WRONG_MISH))[0].example
    assert example.call == "mish_backward(grad_output=np.array([1.]), x=np.array([1.]))"
    assert example.facts == (("returned", "1.1167"), ("expected", "1.0490"))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("swish", SLIPS["memory-layout"]),
        ("swish", SLIPS["clipped-too-early"]),
        ("swish", SLIPS["rounded"]),
        ("softmax", "softmax_backward = lambda grad_output, output: grad_output * output"),
        (
            "leaky-relu",
            "leaky_relu_forward = lambda x, negative_slope=0.01: np.maximum(x, negative_slope * x)",
        ),
        ("prelu", "prelu_forward = lambda x, alpha: np.maximum(x, 0)"),
    ],
)
def test_the_example_pasted_into_python_gives_what_was_reported(name, changes):
    example = failed(grade_with(name, changes))[0].example
    scope = {"np": np, "ml_dtypes": ml_dtypes}
    exec(f"{solution(name)}\n{changes}", scope)
    returned, expected = (
        np.ravel(eval(dict(example.facts)[key])) for key in ("returned", "expected")
    )
    result = np.ravel(eval(example.call, scope))
    assert result.size <= 4
    assert np.allclose(result, returned, rtol=1e-4)
    assert not np.array_equal(returned, expected)
