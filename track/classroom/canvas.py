"""Fills in the instructor's own Canvas gradebook export, and changes no other byte of it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from track import TrackError
from track.classroom.results import StudentResult, points_possible
from track.classroom.table import Cell, Table
from track.course import Course, Lesson
from track.course.lesson import plain
from track.grading.limits import MIB

_MOST_BYTES = 50 * MIB
_HEADER = re.compile(
    r'^\ufeff?[ ,;\t]*?"?(student|last ?name)"? *([,;\t|])', re.IGNORECASE | re.MULTILINE
)
_ASSIGNMENT = re.compile(r"(.*\S)\s*\(\d+\)", re.DOTALL)


@dataclass(frozen=True)
class Filled:
    data: bytes
    columns: list[str]
    notes: list[str]


class Gradebook:
    """Reading it settles which columns to fill, so that a problem shows before any grading."""

    def __init__(
        self, path: Path, course: Course, lessons: Sequence[Lesson], assignment: str | None = None
    ) -> None:
        self.path, self.course = path, course
        if path.stat().st_size > _MOST_BYTES:
            raise TrackError(f"{path.name} is larger than {_MOST_BYTES // MIB} MiB, the limit.")
        text = path.read_bytes().decode("utf-8", "surrogateescape")  # any byte comes back as it was
        header = _HEADER.search(text)
        self.table = (
            Table(text, header[2], header.start(), path.name) if header else Table("", ",", 0, "")
        )
        self.headings = [cell.value for row in self.table.rows[:1] for cell in row]
        self.keys = [plain(heading) for heading in self.headings]
        if "id" not in self.keys:
            raise TrackError(
                f"{path.name} has no header row with Student and ID. Export it from Canvas "
                "(Grades, Export); if you save it from Excel, choose CSV UTF-8."
            )
        rows = self.table.rows[1:]
        self.possible = next((r for r in rows if "pointspossible" in map(_key, r[:3])), None)
        self.rows = [row for row in rows if row is not self.possible and self._get(row, "id")]
        for row in filter(None, [self.possible, *self.rows]):
            if len(row) < len(self.keys) or any(cell.value for cell in row[len(self.keys) :]):
                raise self.table.error(
                    row[0], f"it has {len(row)} cells, and the header {len(self.keys)}"
                )
        self.targets = self._targets(lessons, assignment)
        self.worth = {column: self._worth(column) for column in self.targets}

    def filled(self, students: Sequence[StudentResult]) -> Filled:
        matches, notes = self._match(students)
        changes: dict[Cell, str] = {}
        columns = []
        for column, lessons in self.targets.items():
            if not any(lesson.id in student.lessons for student in students for lesson in lessons):
                continue  # an assignment that this download is not about
            columns.append(self.headings[column])
            scale = self.worth[column]
            comma = self.possible is not None and "," in self.possible[column].value
            for student, row in matches:
                handed_in = [lesson for lesson in lessons if lesson.id in student.lessons]
                before = row[column].value
                if before.upper() == "EX" or (before and not handed_in):
                    continue
                if possible := points_possible(self.course, *lessons):
                    share = student.points(self.course, *lessons) / possible
                else:  # ungraded here, such as an elective, but Canvas has a column for it
                    share = sum(map(student.score, lessons)) / len(lessons)
                points = f"{share * (scale or possible):.2f}"
                changes[row[column]] = points.replace(".", ",") if comma else points
        return Filled(
            self.table.changed(changes).encode("utf-8", "surrogateescape"), columns, notes
        )

    def _targets(
        self, lessons: Sequence[Lesson], assignment: str | None
    ) -> dict[int, list[Lesson]]:
        """Which lessons each column is for: one that it is named after, or else all of them."""
        titles = {i: m[1] for i, h in enumerate(self.headings) if (m := _ASSIGNMENT.fullmatch(h))}
        named = {i: self.course.named_in(title) for i, title in titles.items()}
        single = {i: found for i, found in named.items() if len(found) == 1 and found[0] in lessons}
        if assignment:
            found = [i for i, t in titles.items() if plain(assignment) in (plain(t), self.keys[i])]
        elif single and len({lesson for (lesson,) in single.values()}) == len(single):
            return single
        else:
            found = [i for i, title in titles.items() if "activation" in title.lower()]
            if len(titles) == 1 and not any(row[i].value for i in titles for row in self.rows):
                found = list(titles)
        if len(found) == 1 and (assignment or not single):
            return {found[0]: single.get(found[0], list(lessons))}
        listed = ", ".join(repr(self.headings[i]) for i in titles) or "none"
        raise TrackError(
            f"Cannot tell which column of {self.path.name} to fill in. Name it with --assignment. "
            f"Its assignments are: {listed}."
        )

    def _worth(self, column: int) -> float:
        """The column's Points Possible, or 0 to use the course's own points."""
        if not self.possible or not (cell := self.possible[column]).value:
            return 0
        if not re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}))?|\d+\.000", cell.value):
            raise self.table.error(
                cell, f"write Points Possible as a plain number, not {cell.value}"
            )
        return float(cell.value.replace(",", "."))

    def _match(
        self, students: Sequence[StudentResult]
    ) -> tuple[list[tuple[StudentResult, list[Cell]]], list[str]]:
        """By Canvas's id. Other submissions go by a login or a name, if only one row has it."""
        rows_with = defaultdict(set)
        for index, row in enumerate(self.rows):
            last, _, first = self._get(row, "student").partition(",")
            last, first = last or self._get(row, "lastname"), first or self._get(row, "firstname")
            rows_with["canvas", _whole(self._get(row, "id"))].add(index)
            logins = [self._get(row, key) for key in ("id", "sisuserid", "sisloginid")]
            for name in (last + first, first + last, *logins, logins[-1].partition("@")[0]):
                rows_with["name", plain(name)].add(index)
        claims, notes = defaultdict(list), []
        for student in students:
            key = (
                ("canvas", student.id)
                if student.system == "canvas"
                else ("name", plain(student.name))
            )
            if len(found := rows_with[key]) == 1 and key[1]:
                claims[min(found)].append(student)
            else:
                rows = "more than one row" if found else "no row"
                notes.append(
                    f"{student.student} matches {rows} of {self.path.name}: enter by hand."
                )
        for student in (s for rivals in claims.values() if len(rivals) > 1 for s in rivals):
            notes.append(f"{student.student} matches the same row as another: enter by hand.")
        return [(s[0], self.rows[index]) for index, s in claims.items() if len(s) == 1], notes

    def _get(self, row: list[Cell], key: str) -> str:
        return "".join(c.value for c, k in zip(row, self.keys, strict=False) if k == key)


def _key(cell: Cell) -> str:
    return plain(cell.value)


def _whole(number: str) -> str:
    """An id without the formatting that a spreadsheet may have given it."""
    return re.sub(r"[.,]0{1,2}$|\W", "", number).lstrip("0")
