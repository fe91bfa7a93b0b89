"""Small pieces that several parts of the page use."""

from collections.abc import Callable

from nicegui import ui

from track.course import Lesson


def button(text: str, action: Callable[[], object] | None = None, look: str = "") -> ui.button:
    made = ui.button(text, on_click=action, color=None)
    return made.props("flat no-caps no-wrap :ripple=false").classes(look)


def problem(message: str) -> None:
    ui.label(message).classes("problem").props("role=alert")


def question(text: str, yes: str) -> tuple[ui.dialog, ui.button]:
    """A closed dialog, and its button for going ahead."""
    with ui.dialog() as dialog, ui.card().classes("question"):
        ui.label(text)
        with ui.element().classes("buttons"):
            button("Cancel", dialog.close).props("autofocus")
            return dialog, button(yes, dialog.close, "primary")


def address(lesson: Lesson) -> str:
    return f"/lesson/{lesson.id}"
