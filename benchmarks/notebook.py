"""The Run Tests button, timed inside the kernel: python benchmarks/notebook.py"""

import tempfile

from answers import COURSE, right, wrong
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from timing import baseline_seconds

SET_UP = """
import statistics, time, ipywidgets, track.notebook
made = []
ipywidgets.Widget.on_widget_constructed(made.append)
track.notebook.buttons({lesson!r})
run_tests = next(w for w in made if isinstance(w, ipywidgets.Button))
report = next(w for w in made if isinstance(w, ipywidgets.Output))
shown = []
report.observe(lambda _: shown.append(time.perf_counter()), "outputs")

def click():
    report.outputs = ()
    started = time.perf_counter()
    run_tests.click()
    return shown[-1] - started, time.perf_counter() - started
"""
CLICK = "print(*map(statistics.median, zip(*[click() for _ in range(3)])))"


def main() -> None:
    baseline = baseline_seconds()
    print(f"{'':15}{'right':>8}{'and plot':>10}{'wrong':>8}{'and plot':>10}")
    for lesson in COURSE.lessons:
        sources = [SET_UP.format(lesson=lesson.id), right(lesson), CLICK, wrong(lesson, 2), CLICK]
        notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
        with tempfile.TemporaryDirectory() as folder:
            NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
        pairs = [notebook.cells[n].outputs[-1].text.split() for n in (2, 4)]
        cells = [f"{float(a) / baseline:8.3f}{float(b) / baseline:10.3f}" for a, b in pairs]
        print(f"{lesson.id:15}{''.join(cells)}")


if __name__ == "__main__":
    main()
