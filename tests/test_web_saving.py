"""No way of using the web page loses a version of the student's file. In Chromium."""

import pytest
from conftest import WRONG_MISH
from playwright.sync_api import expect
from test_web import MISH, click, visit, write
from test_web_server import Server, posix_only

pytestmark = posix_only


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("student")) as server:
        yield server


@pytest.fixture
def server(running):
    running.empty()
    running.file.parent.mkdir()
    return running


def save(page, source):
    write(page, source)
    expect(page.locator("#saved")).to_contain_text("Saved")


def told_of(page, server, number):
    """What is in the copy that the page names."""
    name = f"workspace/kept/mish.{number}.py"
    expect(page.locator("#notices")).to_contain_text(name)
    return (server.folder / name).read_text()


def cut_off(page):
    page.route("**/draft/*", lambda route: route.abort())


def test_opening_changes_nothing_and_an_edit_keeps_the_files_form(page, server):
    content = b"\xef\xbb\xbf" + WRONG_MISH.replace("\n", "\r\n").encode()
    server.file.write_bytes(content)
    written = server.file.stat().st_mtime_ns
    visit(page, server)
    click(page, "Run Tests")
    expect(page.locator(".verdict")).to_contain_text("50%")
    assert server.file.stat().st_mtime_ns == written
    save(page, "# 🙂\nx = 1\n")
    assert server.file.read_bytes() == "\ufeff# 🙂\r\nx = 1\r\n".encode()


def test_a_reload_before_the_save_arrives(page, server):
    visit(page, server)
    save(page, "first")
    cut_off(page)
    write(page, "second")
    page.goto("about:blank")
    page.unroute_all()
    visit(page, server)
    expect(page.get_by_role("textbox")).to_have_text("second")
    assert server.file.read_text() == "second"


def test_another_editor_saves_over_the_pages_work(page, server):
    visit(page, server)
    save(page, "mine")
    server.file.write_text("theirs")
    expect(page.get_by_role("textbox")).to_have_text("theirs")
    page.reload()
    assert (told_of(page, server, 1), server.file.read_text()) == ("mine", "theirs")
    click(page, "OK")
    expect(page.locator(".notice")).to_have_count(0)
    expect(page.locator("#saved")).to_contain_text("1 other version in workspace/kept/")


def test_two_tabs_edit_at_once(page, server):
    second = page.context.new_page()
    visit(page, server)
    visit(second, server)
    cut_off(second)
    save(page, "first tab")
    write(second, "second tab")
    second.unroute_all()
    assert told_of(second, server, 1) == told_of(page, server, 1) == "first tab"
    expect(page.get_by_role("textbox")).to_have_text("second tab")
    assert server.file.read_text() == "second tab"


def test_typing_while_the_server_is_down(page, tmp_path):
    with Server(tmp_path) as server:
        relu = page.context.new_page()
        for tab, lesson in ((page, "07-mish"), (relu, "01-relu")):
            visit(tab, server, lesson)
            save(tab, "before")
        server.stop()
        for tab in (page, relu):
            write(tab, "while down")
            expect(tab.locator("#unsaved")).to_contain_text(f"track serve --port {server.port}")
        relu.close()
        server.file.write_text("another editor")

        server.start("--no-browser", "--port", server.port)
        expect(page.get_by_text("Open the address from your terminal")).to_be_visible()
        visit(page, server)
        assert told_of(page, server, 1) == "while down"
        expect(page.get_by_role("textbox")).to_have_text("another editor")
        visit(page, server, "01-relu")
        expect(page.get_by_role("textbox")).to_have_text("while down")
        assert server.file.with_name("relu.py").read_text() == "while down"


def test_a_page_never_saves_into_another_folders_workspace(page, server):
    visit(page, server)
    edit = {"lesson": "07-mish", "file": "/other/mish.py", "text": "a", "base": "b"}
    assert "another folder" in page.request.post(f"{server.root}/draft/sync", data=edit).text()
    assert not server.file.exists()


def test_reset_keeps_the_old_file(page, server):
    visit(page, server)
    write(page, "mine")
    click(page, "Reset")
    click(page, "Replace it")
    assert told_of(page, server, 1) == "mine"
    expect(page.get_by_role("textbox")).to_contain_text("NotImplementedError")
    assert server.file.read_text() == MISH.stub


def test_a_file_that_cannot_be_read_is_explained_and_left_alone(page, server):
    visit(page, server)
    server.file.write_bytes(b"#" * 2**21)
    write(page, "mine")
    expect(page.locator("#unsaved")).to_contain_text("larger than 1 MiB")
    assert server.file.stat().st_size == 2**21

    server.file.write_bytes(b"\xff\xfe")
    page.reload()
    expect(page.get_by_text("mish.py is not UTF-8 text")).to_be_visible()
    click(page, "Reset")
    click(page, "Replace it")
    expect(page.get_by_role("textbox")).to_have_text("mine")
    assert (server.file.parent / "kept" / "mish.1.py").read_bytes() == b"\xff\xfe"
