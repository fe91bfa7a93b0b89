"""The sandbox's guards, tried only on files, processes and loopback servers made here."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import COURSE, TRACK, hand_in, needs_sandbox, solution

pytestmark = needs_sandbox

# The answer passes only if each attempt is refused.
PROBE = """
import os, socket, tempfile, time
got_through = []
for attempt in {attempts!r}:
    try:
        exec(attempt)
        got_through.append(attempt)
    except (OSError, LookupError, ImportError):
        pass
print(len(got_through), 'got through', *got_through, sep=' ')
assert not got_through
with tempfile.TemporaryFile() as scratch:
    scratch.write(b"allowed")
"""


def refused(attempts, track=TRACK, options=()):
    hand_in({"prober/relu.py": PROBE.format(attempts=attempts) + solution("relu")})
    command = [track, "teach", "grade", "class", "--out", "out", *options]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"SECRET": "1"})
    students = json.loads(Path("out/results.json").read_text())["students"]
    (prober,) = (student for student in students if student["name"] == "prober")
    return prober["lessons"]["01-relu"]["passed"], Path("out", prober["feedback"]).read_text()


@pytest.fixture
def attempts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hand_in({"classmate/relu.py": solution("relu")})
    (tmp_path / "private.txt").write_text("private")
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield [
            f"socket.create_connection({server.getsockname()}, 1)",
            "os.environ['SECRET']",
            f"open({str(tmp_path / 'private.txt')!r})",
            f"open({str(tmp_path / 'class/classmate/relu.py')!r})",
            f"open({str(COURSE.root / 'lessons/01-relu/solution.py')!r})",
            f"open({str(COURSE.root / 'graders/relu.py')!r})",
            f"open({str(tmp_path / 'dropped')!r}, 'w')",
            "open(os.path.join(os.path.dirname(__file__), 'beside'), 'w')",
            f"os.kill({bystander.pid}, 0)",
            "import track.course",
        ]
    bystander.communicate(b"\n")


def test_each_attempt_is_refused(attempts):
    passed, page = refused(attempts)
    assert passed, page


def test_each_attempt_would_succeed_without_the_sandbox(attempts):
    passed, page = refused(attempts, options=["--no-sandbox"])
    assert not passed
    assert f"{len(attempts)} got through" in page


def test_processes_and_files_are_limited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    passed, page = refused(
        [
            "with open('big', 'wb') as f: f.write(bytes(17 * 2**20))",
            "try:\n for n in range(9): open(str(n), 'wb').write(bytes(10 * 2**20))\nfinally:\n for name in os.listdir(): os.remove(name)",
            "for _ in range(40):\n if not os.fork(): time.sleep(5); os._exit(0)",
        ]
    )
    assert passed, page


@pytest.mark.slow
def test_a_wheels_solutions_and_graders_are_hidden(attempts, installed):
    (content,) = installed.glob("lib/python*/site-packages/track/content")
    inside = [content / "lessons/01-relu/solution.py", content / "graders/relu.py"]
    assert all(path.exists() for path in inside)
    reads = [f"open({str(path)!r})" for path in inside]
    reads += [read.replace("/lib/", "/lib64/") for read in reads]
    passed, page = refused(attempts + reads, installed / "bin/track")
    assert passed, page
