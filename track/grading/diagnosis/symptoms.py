"""Recognises slips of Python and NumPy from an exception, a warning or a result's form."""

import re

import numpy as np

from track.grading import checks
from track.grading.report import Diagnosis
from track.grading.trial import Failure, Trial, failures

LOOP = Diagnosis(
    "python-loop",
    "Python works through the array piece by piece: a loop, a comprehension or np.vectorize. "
    "Operate on the whole array at once, and NumPy does the looping far faster.",
)

# The start of "ExceptionType: text", as a pattern.
_EXCEPTIONS = {
    r"TypeError: .*(bitwise_xor|for \^)": Diagnosis(
        "caret-for-power", "In Python ^ is exclusive-or. A power is written **."
    ),
    r"ValueError: The truth value|TypeError: only (length-1|size-1|0-dimensional)": Diagnosis(
        "scalar-only",
        "This works on one number at a time. `if`, `and`, Python's max and the math module "
        "cannot take a whole array: use NumPy's functions, which act on every entry.",
    ),
    r"TypeError: (only integer scalar arrays|'numpy.\w+' object cannot be interp)": Diagnosis(
        "array-as-axis",
        "An array is passed where NumPy expects a whole number, such as an axis. np.max and "
        "np.min reduce one array; np.maximum and np.minimum compare two.",
    ),
    r"TypeError: '.*' object is not callable": Diagnosis(
        "value-called",
        "A value is followed by brackets, so Python tries to call it. A product needs its *.",
    ),
    r"TypeError: .*(positional argument|takes no arguments)": Diagnosis(
        "wrong-arguments", "A function is called with more or fewer arguments than it takes."
    ),
    r"TypeError: .*(operand type.*'(function|numpy.ufunc)')": Diagnosis(
        "function-not-called", "A function is used as a value. Call it, with its argument."
    ),
    r"TypeError: .*NoneType|AttributeError: 'NoneType'": Diagnosis(
        "none-as-value", "A value in this line is None. Does a function lack its `return`?"
    ),
    r"TypeError: (numpy boolean|The numpy boolean|ufunc 'bitwise_(and|or))": Diagnosis(
        "mask-arithmetic",
        "Masks and numbers are mixed up. & and | bind more tightly than comparisons, so bracket "
        "those; and turn a mask into numbers before subtracting it.",
    ),
    r"NameError|UnboundLocalError": Diagnosis(
        "undefined-name",
        "A name is used that does not exist here. Is it misspelt, or not imported?",
    ),
    r"AttributeError: module": Diagnosis(
        "no-such-function", "That library has no function of this name."
    ),
    r"ValueError: (matmul|shapes .* not aligned)": Diagnosis(
        "matrix-product",
        "@ and np.dot are matrix products, which pair one array's rows with the other's columns. "
        "To multiply entry by entry, use *.",
    ),
    r"OverflowError": Diagnosis(
        "overflow", "An intermediate value is too large for a float, although the result is not.", 1
    ),
}
_SHAPES_CLASH = Diagnosis(
    "shapes-do-not-broadcast",
    "Two arrays in this line have shapes that do not line up. Print them: a sum or a maximum "
    "drops its axis unless it is told to keep it, and a mask picks out only some entries.",
)
_ZERO_D = Diagnosis(
    "zero-d-input",
    "It fails only on a 0-d array: one number, with shape (). That has no len() and no axis, "
    "and arithmetic turns it into a scalar, which cannot be assigned into.",
)
_EMPTY = Diagnosis(
    "empty-input",
    "It fails only on an empty array, which should give an empty result of the same shape. "
    "An empty array has no maximum or first entry, and reshape cannot work out a -1 for it.",
)
_RANK = Diagnosis(
    "rank-assumed",
    "It works for some numbers of axes and fails for others. Assume no particular rank: "
    "axis=-1, keepdims=True and `...` work for all.",
)
_ONE_ROW = Diagnosis(
    "batch-not-handled",
    "It works on a single row and fails on some batches of rows. Work along the last axis, keep "
    "that axis when you sum, and let broadcasting handle any axes in front of it.",
)
_LAYOUT = Diagnosis(
    "memory-layout",
    "It is right only while the array lies in memory row by row. On a transposed or sliced "
    "array, ravel and reshape may return a copy, or the entries in another order.",
)
_LOST_SHAPE = Diagnosis(
    "shape-lost",
    "The result has the right number of entries in another shape. Something flattens, squeezes, "
    "transposes or adds an axis, and does not undo it.",
)
_REDUCED = Diagnosis(
    "reduced",
    "The result has fewer entries than it should. Functions such as np.max, np.sum and np.dot, "
    "and indexing with a mask, shrink an array; here every entry needs its own result.",
)
_EXPANDED = Diagnosis(
    "expanded",
    "The result has more entries than it should, as when an outer product or a whole Jacobian is "
    "returned, or two shapes broadcast against each other.",
)
_NO_RETURN = Diagnosis("missing-return", "It returns None. Is the `return` missing?")
_NOT_ARRAY = Diagnosis(
    "not-an-array", "It returns a plain Python object where a NumPy array is needed."
)
_PARTS = Diagnosis(
    "wrong-number-of-results",
    "It returns another number of arrays than the stub's docstring asks for.",
)
_CHANGED = Diagnosis(
    "changes-argument",
    "It writes into an array that the caller still needs. `x *= 2` and `x[mask] = 0` change x "
    "in place, and `y = x` makes no copy. Build a new array.",
)
_UNREPEATABLE = Diagnosis(
    "not-repeatable",
    "The same call, made twice, gives two results. Is something random, left over from an "
    "earlier call, or never filled in after np.empty?",
)
_INVALID = Diagnosis(
    "invalid-operation",
    "A step divides by zero, or takes a logarithm or root where there is none. That counts even "
    "in a branch that np.where then discards, because both branches are computed.",
)
_INTEGERS = Diagnosis(
    "integer-result",
    "The result is an array of integers, so its fractions are cut off. Look for an astype(int), or "
    "an array that takes its dtype from a plain 0 or 1, as np.vectorize's does.",
)
_DEFAULT = Diagnosis(
    "wrong-default",
    "It is wrong only when the last argument is left out: its default is not the stub's.",
)
NEEDS_FORWARD = Diagnosis(
    "needs-forward-first",
    "Backward relies on something that forward left behind. It may be called on its own, or "
    "after forward has moved on to other data: use only its arguments.",
)


def from_symptom(trial: Trial, failure: Failure) -> tuple[Diagnosis, ...]:
    kind = failure.fault.kind
    if kind in ("error", "type", "shape"):
        found = _from_inputs(trial) or _from_form(failure) or _from_error(trial, failure)
    elif kind == "value":
        found = _from_values(trial, failure)
    elif kind == "warning":
        found = _from_warnings(trial)
    else:
        found = {"changed": _CHANGED, "unrepeatable": _UNREPEATABLE}.get(kind)
    return (found,) if found else ()


def _from_inputs(trial: Trial) -> Diagnosis | None:
    """What the inputs that fail have in common, if others work."""
    failing = [failure.case for failure in trial.wrong]
    odd = [case for case in failing if not case.x.ndim or not case.x.size]
    if len(odd) == len(failing):
        return _EMPTY if failing[0].x.ndim else _ZERO_D
    if all(set(case.sample.layouts.values()) - {"C"} for case in failing if case not in odd):
        return _LAYOUT
    return None


def _from_form(failure: Failure) -> Diagnosis | None:
    case, outcome, fault = failure
    if fault.kind == "error":
        return None
    if outcome.parts and outcome.parts[0].kind == "NoneType":
        return _NO_RETURN
    if len(outcome.parts) != len(case.expected):
        return _PARTS
    for part, expected in zip(outcome.parts, case.expected, strict=True):
        if part.shape is None:
            return _NOT_ARRAY
        if part.shape != expected.shape:
            size = np.prod(part.shape)
            return [_REDUCED, _LOST_SHAPE, _EXPANDED][int(np.sign(size - expected.size)) + 1]
    return None


def _from_error(trial: Trial, failure: Failure) -> Diagnosis | None:
    error = failure.outcome.error
    if not error:
        return None
    if trial.function.is_backward and _works_after_forward(trial, failure):
        return NEEDS_FORWARD
    text = f"{error.kind}: {error.text}"
    for pattern, diagnosis in _EXCEPTIONS.items():
        if re.match(pattern, text):
            return diagnosis
    if trial.spec.rows and all(f.case.x.ndim > 1 for f in trial.wrong):
        return _ONE_ROW
    if re.search("broadcast|boolean array indexing assignment", text):
        return _SHAPES_CLASH
    failing = {f.case.x.ndim for f in trial.wrong if f.outcome.error and f.case.x.size}
    working = {case.x.ndim for case, outcome in trial.calls if not outcome.error and case.x.size}
    return _RANK if working and not failing & working else None


def _works_after_forward(trial: Trial, failure: Failure) -> bool:
    if any(not outcome.error for _, outcome in trial.calls):
        return False
    if not trial.ask_forward([failure.case.sample]):
        return False
    return not trial.probe([failure.case.sample])[0][1].error


def _from_values(trial: Trial, failure: Failure) -> Diagnosis | None:
    if all(not f.outcome.changed and checks.purity(f.case, f.outcome) for f in trial.wrong[:3]):
        return _UNREPEATABLE
    if trial.function.defaults and _only_by_default(trial):
        return _DEFAULT
    if _from_inputs(trial) is _LAYOUT:
        return _LAYOUT
    wrong = [f for f in trial.wrong if f.fault.kind == "value"]
    if all(f.outcome.parts[0].kind.startswith("int") for f in wrong) and _truncated(failure):
        return _INTEGERS
    if all(f.outcome.warning and not f.case.mild for f in wrong):
        found = _from_warnings(trial)
        return None if found is _INVALID else found
    return None


def _truncated(failure: Failure) -> bool:
    return np.array_equal(failure.outcome.arrays[0], np.trunc(failure.case.expected[0]))


def _only_by_default(trial: Trial) -> bool:
    """Wrong when an argument is left out, and right when its default is passed in."""
    if any(len(f.case.arguments) == len(trial.function.parameters) for f in trial.wrong):
        return False
    spelt_out = trial.wrong[0].case.sample.where(**trial.function.defaults)
    return not checks.value(*trial.probe([spelt_out])[0])


def _from_warnings(trial: Trial) -> Diagnosis:
    warned = [f.outcome.warning for f in failures(checks.stability, trial.calls)]
    if not any(warning and "overflow" in warning.text for warning in warned):
        return _INVALID
    advice = (
        "Shift the row so that no exponent is positive."
        if trial.spec.rows
        else "Keep every exponent from growing, even in a branch that np.where discards: it "
        "computes both."
    )
    message = "A step overflows on large inputs, although the result is an ordinary number: "
    return Diagnosis("overflow", f"{message}exp passes the largest float near 710. {advice}", 1)
