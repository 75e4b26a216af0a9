"""dvc.yaml names the code, the settings and the tables that each stage reads."""

import ast
import re
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from projects import CHECKOUT
from shoal.artefacts.layout import Layout
from shoal.methods.registry import METHODS, method_code
from shoal.settings.params import parse_yaml

PACKAGE = CHECKOUT / "src/shoal"
PIPELINE = parse_yaml((CHECKOUT / "dvc.yaml").read_bytes(), "dvc.yaml")["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in PIPELINE.items() if name != "check"}

# Types, messages and checks change no result. The registry only chooses the method, whose own link is a dependency.
INERT = {"arrays.py", "atomic.py", "errors.py", "progress.py", "section.py", "methods/registry.py"}
# It names every section, of which a stage uses only those that the rest of its code names.
SETTINGS = "project/settings.py"
ENTRY = r"\.\$\{.*?}|\.attention"  # the part of a param that picks one run, corpus or method
# Settings that are read, but should not rerun the stage.
NO_CAUSE = {
    "ingest": {"describe.by"},  # only checked, to fail early
    # Only recorded. They take effect through the tokens and vectors, and most runs have no use for some of them.
    "cluster": {"corpora.preprocess", "word2vec", "vectors.set", "encodings", "encodings.encoder"},
    "protocol": {"word2vec", "vectors.set"},
}
# What the previous state offers, and the stage does not ask it for.
NOT_CALLED = {"cluster": {"Grouping", "read_grouping"}, "describe": {"SavedModel", "read_model"}}

source = cache(ast.unparse)


@cache
def names_in(file):
    """A file's definitions, and the file and name of all that it imports from Shoal, each by its name there."""
    tree, defined = ast.parse(((CHECKOUT if file.startswith("stages/") else PACKAGE) / file).read_text()), {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (name for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store))
            defined |= {name.id: node for name in names}
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "shoal":
            for alias in node.names:
                imported[alias.asname or alias.name] = home_of(Path(*node.module.split(".")[1:]), alias.name)
    return defined, imported


@cache
def names_used(definition):
    return {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}


def home_of(module, name):
    """The name is None for a whole module."""
    if (PACKAGE / module / f"{name}.py").is_file():
        return str(module / f"{name}.py"), None
    return str(module / "__init__.py") if (PACKAGE / module).is_dir() else f"{module}.py", name


def reached(*files, but=()):
    """The file and the definition of all that these files use, at any remove."""
    seen, waiting = set(), [(file, None) for file in files]
    while waiting:
        if (place := waiting.pop()) in seen or place[0] in INERT or place[1] in but:
            continue
        seen.add(place)
        (file, name), (defined, imported) = place, names_in(place[0])
        if name is None:
            waiting += [(file, name) for name in defined]
        elif name in imported:
            waiting.append(imported[name])
        elif name in defined:
            yield file, defined[name]
            if file != SETTINGS:
                waiting += [(file, used) for used in names_used(defined[name])]


def undeclared_code(stage, files, *more):
    declared = [dep.removeprefix(".shoal/").removeprefix("code/") for dep in STAGES[stage]["deps"]] + list(more)
    used = {file for file, _ in reached(*files, but=NOT_CALLED.get(stage, ()))}
    return {file for file in used if not any(Path(file).is_relative_to(dep) for dep in declared)}


def settings_read(node, variable="settings"):
    """`settings.runs[name].corpus` reads runs.corpus, and a method of the settings whatever its body reads."""
    parts, inner = [], node
    while isinstance(inner, ast.Attribute | ast.Subscript):
        parts, inner = [inner.attr, *parts] if isinstance(inner, ast.Attribute) else parts, inner.value
    if not parts or getattr(inner, "id", None) != variable:
        return {key for child in ast.iter_child_nodes(node) for key in settings_read(child, variable)}
    methods = {one.name: one for one in names_in(SETTINGS)[0]["Settings"].body if isinstance(one, ast.FunctionDef)}
    return (
        settings_read(methods[parts[0]], "self")
        if parts[0] in methods
        else {".".join(parts).removesuffix(".model_dump")}
    )


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_code_that_it_calls(stage):
    assert undeclared_code(stage, [f"stages/{stage}.py"]) == set()


@pytest.mark.parametrize(
    ("method", "stage"), [*product(METHODS, ["cluster", "study"]), ("attention", "protocol"), ("attention", "brief")]
)
def test_a_run_depends_on_the_code_that_its_method_calls(method, stage):
    own = "methods" / method_code(method)
    files = [own] if own.suffix else [file.relative_to(PACKAGE) for file in (PACKAGE / own).glob("*.py")]
    assert undeclared_code(stage, map(str, files), own) == set()


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_settings_that_it_reads(stage):
    users = [node for _, node in reached(f"stages/{stage}.py") if "settings: Settings" in source(node)]
    read = {key for node in users for key in settings_read(node)} - NO_CAUSE.get(stage, set())
    declared = tuple(re.sub(ENTRY, "", param) + "." for param in STAGES[stage].get("params", ()))
    assert users
    assert {key for key in read if not f"{key}.".startswith(declared)} == set()


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_tables_that_it_reads(stage):
    code = "\n".join(source(node) for _, node in reached(f"stages/{stage}.py"))
    used = {Layout(Path())(artefact, "*") for artefact in re.findall(r"\bpaths\('(\w+)'", code)}
    listed = [*STAGES[stage]["deps"], *(out if isinstance(out, str) else min(out) for out in STAGES[stage]["outs"])]
    if "data/${item.input}" in listed:
        listed += ["data/vectors", "data/encodings"]
    declared = [re.sub(r"\$\{.*?}", "*", path) for path in listed]
    assert {path for path in used if not any(path.is_relative_to(dep) for dep in declared)} == set()
