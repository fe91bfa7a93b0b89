"""A report as HTML, for notebooks, the web page and class feedback. All text is escaped."""

import functools
from typing import Any

import jinja2

from track.grading.report import Report
from track.views import summary


def report_html(report: Report) -> str:
    """A fragment that brings its own styles and follows the page's light or dark colours."""
    return render("report.html", report=report)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("track.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["summary"] = summary
    return templates
