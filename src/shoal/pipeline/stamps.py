"""Make a stamp for each stage script and each method: a hash of all the modules that it imports, directly or not."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shoal.methods.registry import METHODS
from shoal.pipeline.links import PACKAGE, SCRIPTS

# These two name every setting and every method, so taking them whole would make all stages stale at each addition.
# A stamp has the settings' fields and functions that its code names, and a method's has its own line of the registry.
SETTINGS, REGISTRY = "shoal.settings.models", "shoal.methods.registry"


@dataclass(frozen=True)
class Module:
    """What a stamp needs to know of one module: its bytes, what it imports, and the attribute names that it uses."""

    content: bytes  # its source, and the data files beside it that it names, such as templates
    imports: frozenset[str]
    attributes: frozenset[str]


def stamps() -> dict[str, str]:
    """Every stamp, by its path below .shoal/stamps."""
    scripts = {file.stem: stamp(f"shoal.stages.{file.stem}") for file in sorted(SCRIPTS.glob("[a-z]*.py"))}
    modules = {name: f"shoal.methods.{module.partition(':')[0]}" for name, module in METHODS.items()}
    return scripts | {f"methods/{name}": stamp(module, METHODS[name]) for name, module in modules.items()}


def stamp(name: str, salt: str = "") -> str:
    """Hash a module, all that it imports, and the parts of the settings that those name."""
    modules = [_read(each) for each in sorted(imported_by(name))]
    digest = hashlib.sha256(b"\0".join([salt.encode(), *(module.content for module in modules)]))
    for source in _settings_named({attribute for module in modules for attribute in module.attributes}):
        digest.update(source.encode())
    return digest.hexdigest()


def imported_by(name: str) -> set[str]:
    """The modules of Shoal's that a module imports, directly or not, with itself and their packages."""
    modules, waiting = set[str](), [name]
    while waiting:
        if (name := waiting.pop()) and name not in {*modules, SETTINGS, REGISTRY} and _file(name):
            modules.add(name)
            waiting += [*_read(name).imports, name.rpartition(".")[0]]
    return modules


@cache
def _file(name: str) -> Path | None:
    """The source file of one of Shoal's modules. None for any other name, such as that of an imported function."""
    top, *parts = name.split(".")
    path = SCRIPTS.joinpath(*parts[1:]) if parts[:1] == ["stages"] else PACKAGE.joinpath(*parts)
    files = [path / "__init__.py", path.with_suffix(".py")] if top == "shoal" else []
    return next(filter(Path.is_file, files), None)


@cache
def _read(name: str) -> Module:
    file = _file(name)
    assert file
    source = file.read_bytes()
    imports, attributes, strings = set[str](), set[str](), set[object]()
    for node in _nodes(ast.parse(source)):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imports |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
        elif isinstance(node, ast.Constant):
            strings.add(node.value)
    strings.discard("__pycache__")
    named = [path for path in file.parent.iterdir() if path.name in strings and not (path / "__init__.py").exists()]
    data = sorted(each for path in named for each in (path, *path.rglob("[!.]*")) if each.is_file())
    return Module(b"\0".join([source, *map(Path.read_bytes, data)]), frozenset(imports), frozenset(attributes))


def _nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a syntax tree, except those under `if TYPE_CHECKING`."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            yield node
            waiting += ast.iter_child_nodes(node)


def _settings_named(names: set[str]) -> list[str]:
    """The source of the settings' fields and functions that have these names, and of those that they name in turn."""
    while True:
        members = [(source, used) for name, source, used in _settings_members() if name in names]
        if not (more := {name for _, used in members for name in used} - names):
            return [source for source, _ in members]
        names = names | more


@cache
def _settings_members() -> list[tuple[str, str, set[str]]]:
    """The name and source of each field and function of the settings, and the names that it uses."""
    members = []
    for node in ast.walk(ast.parse(_read(SETTINGS).content)):
        if isinstance(node, ast.FunctionDef | ast.AnnAssign):
            name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.target)
            used = {getattr(inner, "attr", None) or getattr(inner, "id", "") for inner in ast.walk(node)}
            members.append((name, ast.unparse(node), used - {name} if isinstance(node, ast.FunctionDef) else set()))
    return members
