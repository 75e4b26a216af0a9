"""Bundle JavaScript modules into one script, so that the page is a single file and needs no build step."""

import re
from functools import cache
from pathlib import Path

SCRIPTS = Path(__file__).with_name("scripts")

_IMPORT = re.compile(r'^import (?:(\{[\w\s,]+\}) from )?"(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|const|class) (\w+))", re.MULTILINE)


@cache
def inline_modules(main: Path) -> str:
    """Bundle a module with all that it imports. Each runs once, in its own scope, after its imports.

    Modules may only import by name, export declarations other than `let`, and have no cycle. Biome checks the last.
    """
    wrapped = dict[Path, str]()

    def name(module: Path) -> str:
        return f'modules["{module.parents[1].name}/{module.name}"]'

    def add(module: Path) -> None:
        def imported(match: re.Match[str]) -> str:
            if (dependency := (module.parent / match[2]).resolve()) not in wrapped:
                add(dependency)
            return f"const {match[1]} = {name(dependency)};\n" if match[1] else ""

        source = _IMPORT.sub(imported, module.read_text(encoding="utf-8"))
        exported = ", ".join(_EXPORT.findall(source))
        wrapped[module] = f"{name(module)} = (() => {{\n{_EXPORT.sub('', source)}return {{ {exported} }};\n}})();\n"

    add(main.resolve())
    return f'(() => {{\n"use strict";\nconst modules = {{}};\n{"".join(wrapped.values())}}})();'
