"""A corpus that needs no download: the standard library's docstrings, labelled by top-level module."""

import ast
import json
import re
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

from shoal.atomic import replacing
from shoal.errors import ShoalError

MIN_TEXTS_PER_MODULE = 50
MIN_WORDS = 4
_TEST_FOLDERS = {"test", "tests", "idle_test"}
# Many installations lack these, and the corpus should be much the same everywhere.
_OPTIONAL_MODULES = {"idlelib", "lib2to3", "tkinter", "turtledemo"}
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def write_docstrings(path: Path, library: Path | None = None) -> None:
    """Write the first paragraph of each docstring as JSON Lines of `id`, `text` and `label`."""
    library = library or Path(sysconfig.get_path("stdlib"))
    lines: list[str] = []
    for module in sorted(name for name in sys.stdlib_module_names - _OPTIONAL_MODULES if name[0] != "_"):
        sources = {file.relative_to(library).as_posix(): file.read_bytes() for file in _source_files(library, module)}
        if sum(1 + code.count(b"def ") + code.count(b"class ") for code in sources.values()) < MIN_TEXTS_PER_MODULE:
            continue  # It cannot have enough docstrings, so skip the parsing, which is slow.
        records = [
            {"id": f"{file}:{line}", "text": text, "label": module}
            for file, code in sources.items()
            for line, text in _first_paragraphs(code)
        ]
        if len(records) >= MIN_TEXTS_PER_MODULE:
            lines += (json.dumps(record) + "\n" for record in records)
    if not lines:
        raise ShoalError(
            f"{library} holds no source of the standard library to take docstrings from. "
            "Use a full installation of Python, or another corpus."
        )
    with replacing(path) as partial:
        partial.write_text("".join(lines), encoding="utf-8", newline="\n")


def _source_files(library: Path, module: str) -> list[Path]:
    files = [*library.glob(f"{module}.py"), *(library / module).rglob("*.py")]
    return sorted(file for file in files if _TEST_FOLDERS.isdisjoint(file.relative_to(library).parts))


def _first_paragraphs(code: bytes) -> Iterator[tuple[int, str]]:
    """Yield the line number and the first paragraph of each docstring, if the paragraph is long enough."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(code)
    for node in _statements(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and (docstring := ast.get_docstring(node)):
            words = re.split(r"\n\s*\n", docstring, maxsplit=1)[0].split()
            if len(words) >= MIN_WORDS:
                yield node.body[0].lineno, " ".join(words)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, but in source order and without entering expressions, which hold no docstrings."""
    yield node
    for field in ("body", "handlers", "orelse", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)
