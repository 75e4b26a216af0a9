"""Each stage depends on the code, the settings and the tables that it reads, and on little else."""

import ast
import re
from functools import cache
from importlib.util import MAGIC_NUMBER
from pathlib import Path

import pytest

from projects import CHECKOUT
from shoal.pipeline import stamps
from shoal.pipeline.definition import CALL
from shoal.settings.params import parse_yaml
from shoal.store.layout import Layout

PACKAGE = CHECKOUT / "src/shoal"
PIPELINE = parse_yaml((CHECKOUT / "dvc.yaml").read_bytes(), "dvc.yaml")["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in PIPELINE.items() if name not in ("link", "check")}
SCRIPTS = {name: CALL.match(stage["cmd"])[1].split(",") for name, stage in STAGES.items()}

# The registry only chooses the method, whose own stamp is a dependency.
INERT = {"methods/registry.py"}
# It names every section, of which a stage uses only those that the rest of its code names.
SETTINGS = "settings/models.py"
ENTRY = r"\.\$\{.*?}|\.attention"  # the part of a param that picks one run, corpus or method
# Settings that are read, but should not rerun the stage.
NO_CAUSE = {
    # It depends on a copy of them, in .shoal/codes.
    "code": {"codes", "codes.codebook", "codes.corpus", "codes.per_text", "codes.random", "codes.question"},
    "ingest": {
        "describe.by",
        "describe.weight",
        "describe.respondent",
        "describe.missing",
        "describe.rating",
        "describe.scale",
        "report.each",
        "report.period",
    },  # only checked, to fail early
    # Only recorded. They take effect through the tokens and vectors, and most runs have no use for some of them.
    "cluster": {"corpora.preprocess", "word2vec", "vectors.set", "encodings", "encodings.encoder"},
    "protocol": {"word2vec", "vectors.set"},
}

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


def reached(*files):
    """The file and the definition of all that these files use, at any remove."""
    seen, waiting = set(), [(file, None) for file in files]
    while waiting:
        if (place := waiting.pop()) in seen or place[0] in INERT:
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


def reached_by(stage):
    return reached(*(f"stages/{script}.py" for script in SCRIPTS[stage]))


@pytest.fixture
def stale_after(monkeypatch):
    """The stamps that change when a file of the package is edited."""

    def afresh():
        stamps._read.cache_clear()
        stamps._settings_members.cache_clear()
        return stamps.stamps()

    def edit(file, old=b"\n", new=b"\n\n"):
        before, read = stamps.stamps(), Path.read_bytes
        assert old in read(PACKAGE / file)
        with monkeypatch.context() as patch:
            patch.setattr(Path, "read_bytes", lambda path: read(path).replace(old, new, path == PACKAGE / file))
            return {name for name, stamp in afresh().items() if stamp != before[name]} - {"check", "link"}

    yield edit
    afresh()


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
        else {".".join(parts).partition(".model_dump")[0]}
    )


def test_each_stage_depends_on_the_stamps_of_its_scripts_and_its_method():
    for stage, scripts in SCRIPTS.items():
        assert {f".shoal/stamps/{script}" for script in scripts} <= set(STAGES[stage]["deps"])
    for stage, method in {"cluster": "${item.method}", "study": "${item.method}", "protocol": "attention"}.items():
        assert f".shoal/stamps/methods/{method}" in STAGES[stage]["deps"]


def test_every_data_file_of_a_stage_is_in_its_stamp():
    contents = b"".join(stamps._read(name).content for name in stamps.imported_by("shoal.stages.report"))
    contents += stamps._read("shoal.corpora.public.download").content
    files = [file for name in ("corpora", "report") for file in (PACKAGE / name).rglob("*.*") if ".py" not in file.name]
    assert len(files) > 20
    assert [file.name for file in files if file.read_bytes() not in contents] == ["hotel_reviews.yaml"]  # in no stage


def test_no_compiled_file_is_in_a_stamp():
    modules = stamps.imported_by("shoal.stages.link") | stamps.imported_by("shoal.stages.report")
    assert [name for name in modules if MAGIC_NUMBER in stamps._read(name).content] == []


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (["methods/baselines/lda.py"], {"methods/lda"}),
        (["methods/baselines/neural/vade.py"], {"methods/vade"}),
        (["report/templates/page.html"], {"report", "pack"}),
        (["evaluation/cbdm.py"], {"retrieve"}),
        (["methods/registry.py"], set()),
        (["settings/models.py", b"class Report(Section):\n", b"class Report(Section):\n    hue: int = 0\n"], set()),
        (["settings/models.py", b"quotes: bool = True", b"quotes: bool = False"], {"report", "pack"}),
        (["settings/models.py", b'values.pop("k_ratio", 1)', b'values.pop("k_ratio", 2)'], {"study"}),
    ],
)
def test_an_edit_changes_only_the_stamps_of_what_uses_it(stale_after, edit, expected):
    assert stale_after(*edit) == expected


def test_no_fit_depends_on_how_clusters_are_named_or_shown():
    for script in ("ingest", "preprocess", "pretrain", "encode", "cluster"):
        packages = {name.split(".")[1] for name in stamps.imported_by(f"shoal.stages.{script}") if "." in name}
        assert packages.isdisjoint(["topics", "report", "project", "cli"]), script


def test_the_pipeline_is_in_order_and_names_no_file_of_the_package():
    text = (CHECKOUT / "dvc.yaml").read_text()
    assert not re.search(r"\.py\b|installed/\w+/", text)
    made = []
    for name, stage in reversed(STAGES.items()):
        made += [Path(re.sub(r"/\$\{.*", "", out if isinstance(out, str) else min(out))) for out in stage["outs"]]
        assert [dep for dep in stage["deps"] if any(map(Path(dep).is_relative_to, made))] == [], name


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_settings_that_it_reads(stage):
    users = [node for _, node in reached_by(stage) if "settings: Settings" in source(node)]
    read = {key for node in users for key in settings_read(node)} - NO_CAUSE.get(stage, set())
    declared = tuple(re.sub(ENTRY, "", param) + "." for param in STAGES[stage].get("params", ()))
    assert users
    assert {key for key in read if not f"{key}.".startswith(declared)} == set()


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_tables_that_it_reads(stage):
    code = "\n".join(source(node) for _, node in reached_by(stage))
    used = {Layout(Path())(artefact, "*") for artefact in re.findall(r"\bpaths\('(\w+)'", code)}
    listed = [*STAGES[stage]["deps"], *(out if isinstance(out, str) else min(out) for out in STAGES[stage]["outs"])]
    if "data/${item.input}" in listed:
        listed += ["data/vectors", "data/encodings"]
    declared = [re.sub(r"\$\{.*?}", "*", path) for path in listed]
    assert {path for path in used if not any(path.is_relative_to(dep) for dep in declared)} == set()
