import os
import sys
from pathlib import Path

import pytest
from conftest import COURSE

from track import TrackError
from track.workspace.drafts import Draft, Synced
from track.workspace.files import Workspace

STUB = COURSE.find("mish").stub


@pytest.fixture
def draft(tmp_path):
    return Draft(Workspace(tmp_path / "workspace"), COURSE.find("mish"))


def store(draft, content):
    draft.workspace.create()
    draft.path.write_bytes(content)


def kept(draft):
    return [copy.read_bytes() for copy in sorted(draft.copies())]


def test_looking_creates_nothing(draft):
    assert draft.sync(draft.read(), STUB) == Synced(STUB)
    assert not draft.workspace.folder.exists()


def test_edits_are_saved_without_copies_or_leftovers(draft):
    assert draft.sync("a", STUB) == Synced("a")
    assert draft.sync("", "a") == Synced("")
    assert draft.path.read_bytes() == b""
    assert {path.name for path in draft.workspace.folder.iterdir()} == {"mish.py", "progress.db"}


def test_when_both_changed_the_files_bytes_are_kept(draft):
    store(draft, b"theirs\r\n")
    synced = draft.sync("mine", "base")
    assert (draft.read(), kept(draft)) == ("mine", [b"theirs\r\n"])
    assert "workspace/kept/mish.1.py" in synced.notice


def test_a_newer_file_is_followed_and_the_editors_text_kept_once(draft):
    store(draft, b"theirs")
    for _ in range(2):
        synced = draft.sync("mine", "mine")
        assert synced.text == "theirs" and "workspace/kept/mish.1.py" in synced.notice
    assert (draft.read(), kept(draft)) == ("theirs", [b"mine"])


@pytest.mark.parametrize(("text", "keep"), [(STUB, True), ("followed", False)])
def test_text_that_is_no_ones_work_gets_no_copy(draft, text, keep):
    store(draft, b"theirs")
    assert draft.sync(text, text, keep).text == "theirs"
    assert not kept(draft)


def test_a_deleted_file_does_not_take_the_editors_text_with_it(draft):
    assert draft.sync("mine", "mine").text == STUB
    assert kept(draft) == [b"mine"]


def test_recovered_text_carries_on_from_an_unchanged_file(draft):
    store(draft, b"base")
    assert draft.recover("typed", "base").text == draft.read() == "typed"


def test_recovered_text_never_replaces_newer_work(draft):
    store(draft, b"newer")
    assert "workspace/kept/mish.1.py" in draft.recover("typed", "base").notice
    assert (draft.read(), kept(draft)) == ("newer", [b"typed"])


@pytest.mark.parametrize(
    ("encoding", "start", "newline"),
    [("utf-8-sig", "", "\r\n"), ("utf-8", "", "\n"), ("latin-1", "# coding: latin-1\n", "\n")],
)
def test_a_file_keeps_its_encoding_and_line_endings(draft, encoding, start, newline):
    before, after = f"{start}# é\n", f"{start}# é\nx = 1\n"
    store(draft, before.replace("\n", newline).encode(encoding))
    assert draft.read() == before
    assert draft.sync(after, before) == Synced(after)
    assert draft.path.read_bytes() == after.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("content", [b"\xff\xfe", b"#" * (2**20 + 1)], ids=["binary", "huge"])
def test_an_unreadable_file_is_left_alone(draft, content):
    store(draft, content)
    for action in (draft.sync, draft.recover):
        with pytest.raises(TrackError, match=r"mish\.py is"):
            action("mine", "base")
    assert draft.path.read_bytes() == content


@pytest.mark.parametrize("text", ["#" * (2**20 + 1), "# coding: lat\n"], ids=["huge", "coding"])
def test_text_that_could_not_be_read_back_is_refused_but_can_be_recovered(draft, text):
    store(draft, b"base")
    with pytest.raises(TrackError):
        draft.sync(text, "base")
    draft.recover(text, "base")
    assert (draft.read(), kept(draft)) == ("base", [text.encode()])


def test_a_failed_write_leaves_the_old_file_whole(draft, monkeypatch):
    def full(_descriptor):
        raise OSError("No space left on device")

    store(draft, b"base")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        draft.sync("mine", "base")
    assert draft.read() == "base"
    assert not list(draft.workspace.folder.glob(".*"))


def test_a_read_only_file_is_not_replaced(draft, monkeypatch):
    store(draft, b"base")
    monkeypatch.setattr(os, "access", lambda *_: False)  # chmod would not stop root
    with pytest.raises(TrackError, match="read-only"):
        draft.sync("mine", "base")
    assert draft.read() == "base"


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and permission bits")
def test_a_link_and_its_targets_permissions_survive(draft, tmp_path):
    target = Path(tmp_path, "elsewhere.py")
    target.write_text("base")
    target.chmod(0o600)
    draft.workspace.create()
    draft.path.symlink_to(target)
    draft.sync("mine", "base")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("mine", 0o600)
