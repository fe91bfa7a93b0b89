"""Picks the answer out of notebook cells: the lesson's functions and whatever they need.

Plots, experiments and button cells are left behind because nothing in the answer refers to them.
"""

import ast
import bisect
import difflib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from track.grading.statements import (
    ALWAYS_BIND,
    IMPORTS,
    Statement,
    defined_names,
    is_unwritten,
    parse_cell,
)


def extract(cells: Sequence[str], functions: Collection[str], saved: bool = True) -> str:
    """One module's source. Later definitions win.

    In a `saved` notebook, whose order is less certain, a stub never replaces an answer.
    """
    statements: list[Statement] = []
    written: set[str] = set()
    broken: dict[str, str] = {}
    for cell in cells:
        source, found = parse_cell(cell)
        if found is None:
            broken |= {name: source for name in functions if name in defined_names(source)}
        for statement in found or []:
            if saved and is_unwritten(statement.node):
                statements += [] if statement.binds & (written | set(broken)) else [statement]
                continue
            statements.append(statement)
            written |= statement.binds
            broken = {name: text for name, text in broken.items() if name not in statement.binds}
    if broken:
        return next(iter(broken.values()))  # grading it reports the syntax error
    return "\n\n".join(statements[index].text for index in _needed(statements, functions)) + "\n"


def _needed(statements: list[Statement], functions: Collection[str]) -> list[int]:
    """Indices of the statements to keep, in an order that runs."""
    end = len(statements)
    imported = {name for s in statements if isinstance(s.node, IMPORTS) for name in s.binds}
    touching: dict[str, list[int]] = defaultdict(list)
    for index, statement in enumerate(statements):
        for name in statement.binds | (statement.alters - imported):
            touching[name].append(index)

    def sources(name: str, at: int) -> Iterator[int]:
        """The statements that make `name` what it is at this point."""
        indices = touching.get(name, [])
        earlier = bisect.bisect_left(indices, at)
        for position in reversed(range(earlier)):
            yield (index := indices[position])
            if name in statements[index].binds and isinstance(statements[index].node, ALWAYS_BIND):
                return
        if not earlier:  # the cells are out of order
            yield from indices[:1]

    # A misspelt function is kept, so that grading can suggest the right name.
    roots = [difflib.get_close_matches(name, touching, n=1, cutoff=0.8) for name in functions]
    waiting = [index for names in roots for name in names for index in sources(name, end)]
    waiting += [i for i, s in enumerate(statements) if _imports_for_effect(s.node)]
    needs: dict[int, list[int]] = {}
    while waiting:
        if (index := waiting.pop()) not in needs:
            statement = statements[index]
            needs[index] = [i for name in statement.reads_now for i in sources(name, index)]
            waiting += needs[index]
            waiting += [i for name in statement.reads_when_called for i in sources(name, end)]

    def place(index: int) -> tuple[int, int]:
        """Imports, then definitions; a statement waits for what it needs from further down."""
        if isinstance(statements[index].node, IMPORTS) and all(
            isinstance(statements[touching[name][0]].node, IMPORTS)
            for name in statements[index].binds
        ):
            return -1, 0
        return max([(index, 0), *((places[i][0], places[i][1] + 1) for i in needs[index])])

    places = {index: (index, 0) for index in sorted(needs)}
    for _ in range(5):  # enough for any chain that people write
        places = {index: place(index) for index in places}
    return sorted(places, key=places.__getitem__)


def _imports_for_effect(node: ast.stmt) -> bool:
    """Imports whose names cannot be traced: `import scipy.special`, `from numpy import *`."""
    if isinstance(node, ast.ImportFrom):
        display = (node.module or "").startswith(("matplotlib", "pylab", "track.notebook"))
        return node.names[0].name == "*" and not display
    return isinstance(node, ast.Import) and any(
        alias.name.startswith(("scipy.", "numpy.", "track.helpers")) for alias in node.names
    )
