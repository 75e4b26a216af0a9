"""surface.txt lists what the user docs show, on which a user's program may rely.

A line goes only with a break, which CHANGELOG.md must explain. `python tests/released/test_surface.py` prints the
surface as it is now.
"""

import inspect
import re
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel

import shoal
from shoal.cli import app
from shoal.edits.model import Edits
from shoal.flows.refresh import refresh_flow
from shoal.flows.sweep import sweep_flow
from shoal.methods.registry import METHODS, get_method
from shoal.settings.models import Settings
from shoal.settings.params import parse_yaml
from shoal.settings.profiles import PROFILES
from shoal.store.layout import RESULT_CSV, Layout, published
from shoal.store.schemas import SCHEMAS
from shoal.store.spreadsheet import Found, first_fields
from shoal.vectors.settings import Doc2VecSettings

ROOT = Path(__file__).parents[2]
PROMISED = Path(__file__).with_name("surface.txt")
# The tables for users. The others pass between stages, and change freely.
TABLES = list(parse_yaml((ROOT / "docs/reference/tables.yaml").read_bytes(), "tables.yaml")["public"])


def commands():
    group = typer.main.get_command(app)
    for name, command in {"": group, **group.commands}.items():
        yield (called := f"shoal {name}".strip())
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            place = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
            default = "" if each.default is None else f" = {each.default}"
            yield f"{called} {' '.join(place)}{default}" + " (required)" * each.required


def parameters(name, function):
    yield name
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self":
            default = "" if each.default is each.empty else f" = {each.default!r}"
            yield f"{name} {'keyword' if each.kind is each.KEYWORD_ONLY else place} {each.name}{default}"


def python():
    for name in shoal.__all__:
        value = getattr(shoal, name)
        if inspect.isfunction(value) or value in (shoal.Clusterer, shoal.Coder):
            yield from parameters(f"shoal.{name}", value)
        else:
            yield f"shoal.{name} is a {value.__base__.__name__}"
    clusterer = shoal.Clusterer(1, method="kmeans_tfidf", language="none")
    for estimator in (clusterer, shoal.Coder(["apple"], language="none", settings={"encoder": "none"})):
        kind = type(estimator.fit(["red apple", "green apple"]))
        for name, value in (vars(estimator) | vars(kind)).items():
            if inspect.isfunction(value) and not name.startswith("_"):
                yield from parameters(f"shoal.{kind.__name__}.{name}", value)
            elif re.fullmatch(r"[a-z]\w*_", name):
                yield f"shoal.{kind.__name__}.{name}"
    for flow in (refresh_flow, sweep_flow):
        yield from parameters(f"{flow.fn.__module__}.{flow.fn.__name__} ({flow.name})", flow.fn)


def keys(kind, path):
    """The dotted keys under a setting of this type, and the words that each may be."""
    if inspect.isclass(kind) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield f"{path}{name}"
            yield from keys(field.annotation, f"{path}{name}.")
    elif isinstance(kind, str):
        yield f"{path[:-1]}: {kind}"
    else:
        for inner in get_args(kind):
            yield from keys(inner, f"{path}*." if getattr(kind, "__origin__", None) is dict else path)


def settings():
    yield from keys(Settings, "params.yaml ")
    for name in METHODS:
        yield from keys(get_method(name).settings, f"params.yaml methods.{name}.")
    yield from keys(Doc2VecSettings, "params.yaml protocols.*.set.")
    yield from keys(Edits, "edits.yaml ")
    yield from (f"profile {name}" for name in parse_yaml(PROFILES.read_bytes(), PROFILES))


def files():
    for name in TABLES:
        yield f"table {name} at {Layout(Path())(name, '*')}"
        yield from (f"table {name}.{field.name} {field.type}" for field in SCHEMAS[name])
    yield from (f"result/{name}" for name in (*published(Layout(Path()), "*").values(), RESULT_CSV))
    first = first_fields(Found({}, {}, {}, False, False))
    yield from (f"assignments.csv {place} {one.heading}" for place, one in enumerate(first))


def surface():
    return sorted({*commands(), *python(), *settings(), *files()})


def test_all_that_was_promised_is_still_there():
    assert sorted(set(PROMISED.read_text().splitlines()) - set(surface())) == []


def test_nothing_becomes_public_unless_it_is_listed():
    assert sorted(set(surface()) - set(PROMISED.read_text().splitlines())) == []


if __name__ == "__main__":
    print(*surface(), sep="\n")
