"""What editor.js calls to save. They are plain requests, so each one is known to succeed or fail.

Being `async`, they run one at a time, and two tabs cannot interleave their writes.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from fastapi import APIRouter

from track import TrackError
from track.web.actions import find, problems_to
from track.workspace.drafts import Draft, Synced

router = APIRouter(prefix="/draft")


@dataclass(frozen=True)
class Edit:
    lesson: str
    file: str
    text: str
    base: str
    keep: bool = True


@router.post("/sync")
async def sync(edit: Edit) -> dict[str, str]:
    return _reply(edit, lambda draft: draft.sync(edit.text, edit.base, edit.keep))


@router.post("/recover")
async def recover(edit: Edit) -> dict[str, str]:
    return _reply(edit, lambda draft: draft.recover(edit.text, edit.base))


def _reply(edit: Edit, action: Callable[[Draft], Synced]) -> dict[str, str]:
    reply: dict[str, str] = {}
    with problems_to(lambda message: reply.update(error=message)):
        study, lesson = find(edit.lesson)
        draft = Draft(study.workspace, lesson)
        if str(draft.path) != edit.file:  # the page outlived the server that made it
            raise TrackError("track serve is now running in another folder.")
        reply.update(asdict(action(draft)), status=_status(draft))
    return reply


def _status(draft: Draft) -> str:
    status = "Saved" if draft.path.exists() else "Saves as you type"
    if copies := draft.copies():
        count = f"{len(copies)} other version{'s' * (len(copies) > 1)}"
        status += f" · {count} in {draft.shown(copies[0].parent)}/"
    return status
