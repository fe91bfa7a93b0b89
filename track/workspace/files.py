"""The workspace folder. Nothing here replaces a student's file without keeping the old one."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from track.course import Course, Lesson
from track.workspace.progress import Progress

FOLDER = "workspace"
PROGRESS_FILE = "progress.db"


@dataclass(frozen=True)
class Workspace:
    folder: Path  # need not exist yet

    @property
    def progress(self) -> Progress:
        return Progress(self.folder / PROGRESS_FILE)

    def file(self, lesson: Lesson) -> Path:
        return self.folder / f"{lesson.name}.py"

    def notebook(self, lesson: Lesson) -> Path:
        return self.folder / f"{lesson.id}.ipynb"

    def create(self) -> None:
        self.folder.mkdir(exist_ok=True)
        self.progress.create()

    def add(self, path: Path, text: str) -> bool:
        """Writes a new file. If there is one already, leaves it alone and returns False."""
        self.create()
        return _write_new(path, text.encode())

    def keep_copy(self, path: Path, content: bytes) -> Path:
        """Stores a version of a file as the next of `kept/mish.1.py`, `kept/mish.2.py`, ..."""
        folder = self.folder / "kept"
        folder.mkdir(parents=True, exist_ok=True)
        copies = (folder / f"{path.stem}.{n}{path.suffix}" for n in itertools.count(1))
        return next(copy for copy in copies if _write_new(copy, content))


def find_workspace(start: Path, course: Course) -> Workspace:
    """The one at or above `start`. A new one goes in the course's root, or else in `start`."""
    for folder in (start, *start.parents):
        if (folder / FOLDER / PROGRESS_FILE).is_file() or folder == course.root:
            return Workspace(folder / FOLDER)
    return Workspace(start / FOLDER)


def _write_new(path: Path, content: bytes) -> bool:
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
