"""From a click on Run Tests to the verdict on screen, as a share of the baseline.

Run: python benchmarks/web.py   (needs Chromium on the PATH)
"""

import contextlib
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator

from answers import wrong
from playwright.sync_api import Page, expect, sync_playwright
from timing import TRACK, baseline_seconds

from track.course import Course, Lesson, builtin_root

TARGET = 0.2
RUNS = 5

# Timed in the browser, up to the end of the frame that shows this click's verdict.
CLICK = """() => new Promise((resolve) => {
  const outcome = document.querySelector(".outcome");
  const [before, started] = [outcome.dataset.run, performance.now()];
  const done = () => resolve((performance.now() - started) / 1000);
  const shown = () => outcome.dataset.run !== before;
  const look = () => (shown() ? setTimeout(done) : requestAnimationFrame(look));
  document.querySelector(".run button").click();
  look();
})"""


@contextlib.contextmanager
def serving() -> Iterator[str]:
    command = [TRACK, "serve", "--no-browser", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            yield next(line.strip() for line in server.stdout or () if "http" in line)
        finally:
            server.terminate()


def click(page: Page, source: str, verdict: str) -> float:
    page.get_by_role("textbox").focus()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)
    seconds = page.evaluate(CLICK)
    expect(page.locator(".verdict")).to_contain_text(verdict)
    return seconds


def measure(page: Page, lesson: Lesson) -> list[float]:
    """The first click of a new server, then medians. No click waits for the previous plot."""
    with serving() as address:
        page.goto(address.replace("/?", f"/lesson/{lesson.id}?"))
        expect(page.locator("#saved")).to_contain_text("Save")
        answers = {"Passed": str(lesson.solution), "Not yet": wrong(lesson, 2)}
        times = [click(page, answers["Passed"], "Passed")]
        for verdict, source in answers.items():
            runs = [click(page, f"{source}# {run}\n", verdict) for run in range(RUNS)]
            times.append(statistics.median(runs))
        page.goto("about:blank")
    return times


def main() -> None:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise SystemExit("Chromium is not on the PATH.")
    baseline, worst = baseline_seconds(), 0.0
    print(f"{'lesson':16}{'first click':>18}{'right':>18}{'wrong':>18}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for lesson in Course(builtin_root()).lessons:
            times = measure(page, lesson)
            worst = max(worst, max(times) / baseline)
            cells = (f"{seconds * 1000:.0f} ms  {seconds / baseline:.2f}" for seconds in times)
            print(f"{lesson.id:16}" + "".join(f"{cell:>18}" for cell in cells), flush=True)
    print(f"\nworst ratio: {worst:.2f} (target: at most {TARGET})")
    raise SystemExit(worst > TARGET)


if __name__ == "__main__":
    main()
