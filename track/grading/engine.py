"""Grades one answer: runs its functions in a worker, judges them, and writes the report."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from track.grading import bonus as bonus_checks
from track.grading import checks, relations
from track.grading.answer import Answer
from track.grading.cases import Case, make_cases
from track.grading.checks import Judge
from track.grading.diagnosis import diagnose, diagnose_values
from track.grading.diagnosis.symptoms import LOOP, NEEDS_FORWARD
from track.grading.drawn import drawn_samples
from track.grading.examples import describe
from track.grading.fixed import fixed_samples
from track.grading.launcher import Launcher
from track.grading.remote import Remote, Stopped
from track.grading.report import Check, Diagnosis, Example, FunctionReport, Report, Tier
from track.grading.shrink import shrink
from track.grading.spec import Function, Spec
from track.grading.stops import NOT_WRITTEN, Explanation, explain_missing, explain_stop
from track.grading.trial import Failure, Trial, failures


def grade(
    lesson: str, spec: Spec, answer: Answer, launcher: Launcher, bonus: bool = False, seed: int = 0
) -> Report:
    watched = [f.forbidden_helper for f in spec.functions if f.forbidden_helper]
    with np.errstate(all="ignore"), Remote(launcher, answer, watched) as remote:
        extra = bonus_checks.cases(spec) if bonus else {}  # while the worker starts
        cases = required_cases(spec, seed)
        try:
            loaded = remote.load()
        except Stopped as stop:
            reports = [_not_run(f, explain_stop(stop, f.name), bonus) for f in spec.functions]
            return Report(lesson, tuple(reports), imported=False, printed=stop.printed)
        others = set(loaded.names) - {function.name for function in spec.functions}
        done: dict[Function, FunctionReport] = {}
        for function in (spec.backward, spec.forward):  # backward may not lean on a forward call
            if function.name in loaded.names:
                done[function] = _grade_function(spec, function, remote, cases[function], bonus)
            else:
                done[function] = _not_run(function, explain_missing(function.name, others), bonus)
        if all(report.checks[0].status == "passed" for report in done.values()):
            done[spec.backward] = _with_consistency(done[spec.backward], spec, remote, bonus)
        for function, report in done.items():
            if bonus and report.checks[0].status == "passed":
                done[function] = _with(report, *_bonus(spec, function, remote, extra[function]))
    return Report(lesson, tuple(done[f] for f in spec.functions), printed=loaded.printed)


def check_names(function: Function, tier: Tier = "required") -> list[str]:
    if tier == "bonus":
        return bonus_checks.names(function)
    first = ["gradient", "consistency"] if function.is_backward else ["value"]
    own = [claim.__name__ for claim in function.properties]
    return [*first, *own, "shape", "purity", "stability", "vectorised"]


@functools.lru_cache(maxsize=16)
def required_cases(spec: Spec, seed: int) -> dict[Function, list[Case]]:
    with np.errstate(all="ignore"):
        samples = fixed_samples(spec)
        cases = {function: make_cases(spec, function, samples) for function in spec.functions}
        samples = drawn_samples(spec, seed)  # last, as this may wait for Hypothesis
        return {f: fixed + make_cases(spec, f, samples) for f, fixed in cases.items()}


def _grade_function(
    spec: Spec, function: Function, remote: Remote, cases: list[Case], bonus: bool
) -> FunctionReport:
    try:
        trial = Trial.run(spec, function, remote, cases)
        judging = _Judging(trial)
        found = list(judging.run())
        printed = trial.calls[0][1].printed if judging.printed is None else judging.printed
        return replace(_with(_all_skipped(function, bonus), *found), printed=printed)
    except Stopped as stop:
        report = _not_run(function, explain_stop(stop, function.name), bonus)
        return replace(report, printed=stop.printed)


class _Judging:
    """The required checks of one function, but for consistency. Those left out are skipped."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.name = trial.function.name
        self.printed: str | None = None  # by the first example

    def run(self) -> Iterator[Check]:
        trial = self.trial
        yield (values := self._values())
        right = values.status == "passed"
        misshapen = next((f for f in trial.wrong if f.fault.kind != "value"), None)
        yield self._verdict("shape", checks.shape, misshapen, explain=right)
        if not any(outcome.arrays for _, outcome in trial.calls):
            return
        for name, judge in (("purity", checks.purity), ("stability", checks.stability)):
            failure = next(iter(failures(judge, trial.calls)), None)
            yield self._verdict(name, judge, failure, explain=right or name == "purity")
        yield self._vectorised()
        for claim in trial.function.properties:
            failure = relations.break_property(trial, claim)
            check = self._verdict(claim.__name__, checks.value, failure, explain=right)
            message = f"This should hold and does not: {claim.__doc__ or claim.__name__}"
            yield replace(check, message=message, mistakes=()) if failure else check

    def _values(self) -> Check:
        trial = self.trial
        name = check_names(trial.function)[0]
        helper = trial.function.forbidden_helper
        if any(helper in outcome.helpers for _, outcome in trial.calls):
            message = (
                f"It calls {helper}, the helper that is this lesson's answer. That one is for "
                "later lessons: here, write it yourself."
            )
            named = (Diagnosis("answer-from-helper", message),)
            return Check(self.name, name, "failed", message, mistakes=named)
        counted = [f for f in trial.wrong if f.case.sample.basic or f.fault.kind == "value"]
        if not counted:
            return Check(self.name, name, "passed")
        failure = min(counted, key=_how_telling)
        example = self._example(checks.value, failure)
        message, mistakes = diagnose_values(trial, failure)
        return Check(self.name, name, "failed", message, example=example, mistakes=mistakes)

    def _verdict(self, name: str, judge: Judge, failure: Failure | None, explain: bool) -> Check:
        """Without `explain`, the failure probably follows from wrong values: it is just noted."""
        if not failure:
            return Check(self.name, name, "passed")
        if not explain:
            return Check(self.name, name, "failed", failure.fault.message)
        message, mistakes = diagnose(self.trial, failure)
        example = self._example(judge, failure)
        return Check(self.name, name, "failed", message, example=example, mistakes=mistakes)

    def _vectorised(self) -> Check:
        if not any(outcome.lines is not None for _, outcome in self.trial.calls):
            return Check(self.name, "vectorised", "skipped")
        if not (pair := relations.growing_work(self.trial.calls)):
            return Check(self.name, "vectorised", "passed")
        facts = tuple((f"shape {c.x.shape}", f"ran {o.lines:,} lines of Python") for c, o in pair)
        example = Example(facts=facts)
        return Check(self.name, "vectorised", "failed", LOOP.message, "required", example, (LOOP,))

    def _example(self, judge: Judge, failure: Failure) -> Example:
        small = shrink(self.trial, judge, failure)
        if self.printed is None:
            self.printed = small.outcome.printed
        return describe(small)


def _how_telling(failure: Failure) -> tuple[int, bool]:
    """An exception says more than wrong values, and a lost shape shows best on several entries."""
    kind = failure.fault.kind
    order = ["error", "shape", "type", "value"]
    return order.index(kind), kind == "shape" and failure.case.x.size < 2


def _with_consistency(
    report: FunctionReport, spec: Spec, remote: Remote, bonus: bool
) -> FunctionReport:
    try:
        agrees = relations.agrees_with_forward(Trial(spec, spec.backward, remote, []))
    except Stopped as stop:
        return _not_run(spec.backward, explain_stop(stop, report.name), bonus)
    if agrees is None:
        return report
    if agrees:
        return _with(report, Check(report.name, "consistency", "passed"))
    message = f"Called after forward, it disagrees with forward's slope. {NEEDS_FORWARD.message}"
    failed = Check(report.name, "consistency", "failed", message, mistakes=(NEEDS_FORWARD,))
    return _with(report, failed)


def _bonus(
    spec: Spec, function: Function, remote: Remote, extra: dict[str, list[Case]]
) -> Iterator[Check]:
    for name, cases in extra.items():
        check = Check(function.name, name, "passed", tier="bonus")
        judge = bonus_checks.judge(name)
        try:
            trial = Trial.run(spec, function, remote, cases)
            if failure := next(iter(failures(judge, trial.calls)), None):
                small = shrink(trial, judge, failure)
                message = small.fault.message
                check = replace(check, status="failed", message=message, example=describe(small))
        except Stopped as stop:
            message, example, _ = explain_stop(stop, function.name)
            yield replace(check, status="failed", message=message, example=example)
            return
        yield check


def _not_run(function: Function, explanation: Explanation, bonus: bool) -> FunctionReport:
    message, example, mistakes = explanation
    name = check_names(function)[0]
    failed = Check(function.name, name, "failed", message, example=example, mistakes=mistakes)
    return replace(_with(_all_skipped(function, bonus), failed), written=message != NOT_WRITTEN)


def _all_skipped(function: Function, bonus: bool) -> FunctionReport:
    tiers: list[Tier] = ["required", "bonus"] if bonus else ["required"]
    names = [(name, tier) for tier in tiers for name in check_names(function, tier)]
    skipped = (Check(function.name, name, "skipped", tier=tier) for name, tier in names)
    return FunctionReport(function.name, tuple(skipped))


def _with(report: FunctionReport, *found: Check) -> FunctionReport:
    by_name = {check.name: check for check in found}
    return replace(report, checks=tuple(by_name.get(c.name, c) for c in report.checks))
