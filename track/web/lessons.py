"""The list of lessons, with the student's progress."""

from nicegui import ui

from track.course import Lesson
from track.web.widgets import address
from track.workspace import Standing, Study

_MARKS = {
    "new": ("", "not started"),
    "started": ("•", "started"),
    "passed": ("✓", "passed"),
    "changed": ("~", "changed since it passed"),
}


class LessonList:
    def __init__(self, study: Study, current: Lesson) -> None:
        self.nav = ui.element("nav").classes("lessons").props("aria-label=Lessons")
        self.standings: dict[Lesson, Standing] = {}
        self.show(study, current)

    def show(self, study: Study, current: Lesson) -> None:
        standings = {lesson: study.standing(lesson) for lesson in study.course.lessons}
        if standings == self.standings:  # drawing it again would take the keyboard's focus
            return
        self.standings = standings
        with self.nav.clear():
            ui.label("Activation track").classes("brand")
            for heading, elective in (("Core track", False), ("Electives (optional)", True)):
                if group := {x: s for x, s in standings.items() if x.elective == elective}:
                    _group(heading, group, current)


def _group(heading: str, standings: dict[Lesson, Standing], current: Lesson) -> None:
    passed = sum(standing.state == "passed" for standing in standings.values())
    with ui.element().classes("group"):
        with ui.element().classes("heading"):
            ui.label(heading)
            ui.label(f"{passed} of {len(standings)}").classes("count")
        ui.element().classes("bar").style(f"--done: {passed / len(standings):.0%}")
        for lesson, standing in standings.items():
            with ui.link(target=address(lesson)).classes(standing.state) as link:
                _mark(*_MARKS[standing.state]).classes("mark")
                ui.label(lesson.number).classes("number")
                ui.label(lesson.title).classes("title")
                if standing.star:
                    _mark("★", "bonus star").classes("star")
            if lesson == current:
                link.props("aria-current=page")


def _mark(sign: str, meaning: str) -> ui.label:
    return ui.label(sign).props(f'role=img aria-label="{meaning}" title="{meaning}"')
