"""The files that are generated from a course's lessons: notebooks and reference pages."""

from pathlib import Path

from track.course import Course
from track.course.lesson import read_text
from track.course.notebooks import lesson_notebook
from track.nn.reference import reference_pages


def stale_files(course: Course) -> dict[Path, str]:
    """What each outdated file should hold. A course need not keep either kind, so a kind counts
    only if the course has one such file already.
    """
    notebooks = {f"notebooks/{x.id}.ipynb": lesson_notebook(x) for x in course.all_lessons}
    kinds = [{course.root / name: text for name, text in notebooks.items()}]
    if (folder := course.root / "docs" / "operators").is_dir():
        kinds.append({folder / name: text for name, text in reference_pages(course).items()})
    return {
        path: text
        for kind in kinds
        if any(path.exists() or path.parent == folder for path in kind)
        for path, text in kind.items()
        if not path.exists() or read_text(path) != text
    }
