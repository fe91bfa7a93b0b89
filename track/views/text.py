"""A report as styled lines of text, for a terminal, a pipe or pytest."""

import textwrap
from collections.abc import Iterator

from rich.text import Text

from track.grading.report import Example, Report
from track.views.summary import Finding, harmless, sections

MARKS = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "unwritten": ("·", "dim"),
    "new": ("·", "dim"),
    "started": ("→", "cyan"),
    "changed": ("~", "yellow"),
}
_FACT_STYLES = {"returned": "red", "expected": "green", "raised": "red", "warning": "yellow"}


def report_lines(report: Report, file: str, width: int = 80) -> Iterator[Text]:
    yield Text.assemble((report.lesson, "bold"), "  ", (harmless(file), "dim"))
    for note in report.notes:
        yield Text(wrap(note, width, 2), "yellow")
    parts = sections(report)
    column = max(len(part.name) for part in parts) + 3
    for part in parts:
        label = textwrap.fill(
            part.label,
            width,
            initial_indent=" " * (column + 4),
            subsequent_indent=" " * (column + 4),
        )
        yield Text.assemble("  ", MARKS[part.state], " ", part.name.ljust(column), label.lstrip())
        for finding in part.findings:
            yield Text()
            yield from finding_lines(finding, width)
        if part.printed:
            yield Text("\n    It printed:", "dim")
            yield Text(textwrap.indent(harmless(part.printed), "      "))
        if (part.findings or part.printed) and part is not parts[-1]:
            yield Text()


def finding_lines(finding: Finding, width: int = 80) -> Iterator[Text]:
    yield Text(wrap(harmless(finding.message), width, 4))
    if finding.example:
        yield Text()
        yield from _example_lines(finding.example, width)


def wrap(text: str, width: int, indent: int = 0) -> str:
    margin = " " * indent
    return textwrap.fill(
        text,
        min(width, 100) - 1,
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _example_lines(example: Example, width: int) -> Iterator[Text]:
    if len(example.call) + 6 >= width:  # inside brackets, so it can still be pasted
        arguments = "".join(f"{wrap(argument, width, 10)},\n" for argument in example.arguments)
        yield Text(f"      {example.function}(\n{arguments}      )", "cyan")
    elif example.call:
        yield Text(f"      {example.call}", "cyan")
    column = max([8, *(len(label) for label, _ in example.facts)]) + 2
    for label, value in example.facts:
        body = harmless(value)
        body = wrap(body, width, column + 6).lstrip() if label else body  # code stays on its line
        yield Text.assemble(
            "      ", (label.ljust(column), "dim"), (body, _FACT_STYLES.get(label, ""))
        )
