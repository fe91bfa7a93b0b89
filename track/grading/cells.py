"""Picks the answer out of notebook cells: the lesson's functions and whatever they need.

Plots, experiments and button cells are left behind because nothing in the answer refers to them.
"""

import ast
import bisect
import contextlib
import difflib
import re
import symtable
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

_MAGIC = re.compile(r"\s*([\w, ]+=\s*)?[%!]|\s*\?|\s*[\w.]+\?\??\s*$")
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_ALWAYS_BIND = (*_FUNCTIONS, *_IMPORTS, ast.ClassDef, ast.Assign, ast.AnnAssign)


@dataclass
class _Statement:
    node: ast.stmt
    text: str
    binds: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)  # as in table[0] = 1 or table.append(1)
    reads_now: set[str] = field(default_factory=set)
    reads_when_called: set[str] = field(default_factory=set)


def extract(cells: Sequence[str], functions: Collection[str], saved: bool = True) -> str:
    """One module's source. Later definitions win.

    In a `saved` notebook, whose order is less certain, a stub never replaces an answer.
    """
    statements: list[_Statement] = []
    written: set[str] = set()
    broken: dict[str, str] = {}
    for cell in cells:
        source, found = _parse(cell)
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


def defined_names(source: str) -> set[str]:
    """Names that the source seems to define. Works on source with syntax errors too."""
    found = re.findall(r"^[ \t]*def[ \t]+(\w+)|^(\w+)[ \t]*=", source, re.MULTILINE)
    return {function or variable for function, variable in found}


def is_unwritten(node: ast.stmt) -> bool:
    """Whether this is a function with nothing in it but a docstring and the stub's `raise`."""
    if not isinstance(node, _FUNCTIONS):
        return False
    body = node.body[1:] if ast.get_docstring(node) is not None else node.body
    return len(body) == 1 and ast.unparse(body[0]).startswith("raise NotImplementedError")


def holds_work(source: str) -> bool:
    """Whether anything has been written in what started as a stub."""
    statements = _parse(source)[1]
    return statements is None or any(
        not is_unwritten(s.node) and not isinstance(s.node, (*_IMPORTS, ast.Expr))
        for s in statements
    )


def _parse(cell: str) -> tuple[str, list[_Statement] | None]:
    """The cell without its magics, and its statements (None if it is not Python)."""
    lines = re.split(r"\r\n?|\n", cell.lstrip("\ufeff"))
    if cell.lstrip().startswith("%%") and not cell.lstrip().startswith(_PYTHON_CELL_MAGICS):
        return "", []
    for _ in range(100):
        source = "\n".join(lines)
        try:
            with warnings.catch_warnings(action="ignore"):
                return source, [_read(node, lines) for node in ast.parse(source).body]
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
            if _MAGIC.match(lines[at]):
                lines[at] = indent + "pass"
            elif indent and not any(map(str.strip, lines[:at])):  # IPython accepts this
                lines = [line.removeprefix(indent) for line in lines]
            else:
                break
        except (ValueError, RecursionError, MemoryError):
            break
    return source, None


def _read(node: ast.stmt, lines: list[str]) -> _Statement:
    simple = not hasattr(node, "body")  # several of these may share a line
    first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", []))])
    text = ast.unparse(node) if simple else "\n".join(lines[first - 1 : node.end_lineno])
    statement = _Statement(node, text)
    with contextlib.suppress(SyntaxError):
        table = symtable.symtable(text, "cell", "exec")
        for symbol in table.get_symbols():
            if symbol.is_assigned() or symbol.is_imported():
                statement.binds.add(symbol.get_name())
            if symbol.is_referenced():
                statement.reads_now.add(symbol.get_name())
        statement.reads_when_called = set(_inner_globals(table))
    if not isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
        statement.alters = set(_altered(node))
        statement.reads_now |= statement.alters
    return statement


def _inner_globals(table: symtable.SymbolTable) -> Iterator[str]:
    for child in table.get_children():
        yield from (symbol.get_name() for symbol in child.get_symbols() if symbol.is_global())
        yield from _inner_globals(child)


def _altered(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        target: ast.AST | None = None
        if isinstance(node, ast.AugAssign):
            target = node.target
        elif isinstance(node, (ast.Subscript, ast.Attribute)) and isinstance(node.ctx, ast.Store):
            target = node
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            target = node.value.func if isinstance(node.value.func, ast.Attribute) else None
        while isinstance(target, (ast.Subscript, ast.Attribute)):
            target = target.value
        if isinstance(target, ast.Name):
            yield target.id


def _needed(statements: list[_Statement], functions: Collection[str]) -> list[int]:
    """Indices of the statements to keep, in an order that runs."""
    end = len(statements)
    imported = {name for s in statements if isinstance(s.node, _IMPORTS) for name in s.binds}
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
            if name in statements[index].binds and isinstance(statements[index].node, _ALWAYS_BIND):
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
        if isinstance(statements[index].node, _IMPORTS) and all(
            isinstance(statements[touching[name][0]].node, _IMPORTS)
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
