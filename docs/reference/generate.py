"""Write the manual's pages on commands, settings and tables from the code. `make reference` runs it."""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import typer
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML

from shoal.cli import app
from shoal.methods.registry import METHODS, get_method
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.schemas import SCHEMAS
from shoal.vectors.settings import Doc2VecSettings

HERE = Path(__file__).parent
NOTICE = "<!-- Written by generate.py. Change the code or tables.yaml, and run `make reference`. -->"
TYPES = {
    "string": "text",
    "boolean": "`true`, `false`",
    "null": "`null`",
    "integer": "an integer",
    "number": "a number",
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}

SETTINGS_INTRODUCTION = """# Settings

A project keeps every setting in `params.yaml`. Shoal checks the whole file before it runs anything.

`shoal cluster` and `shoal init` take a setting as `--set KEY=VALUE`, and `shoal.Clusterer` takes it in `settings`.
There, the key has a shorter form:

| Setting in `params.yaml` | Key for `--set` |
|---|---|
| `methods.blend.rounds` | `rounds` |
| `encodings.<name>.encoder` | `encoder` |
| `corpora.<name>.preprocess.stem` | `preprocess.stem` |
| `corpora.<name>.source.window` | `source.window` |
| Anything under `word2vec`, `describe`, `codes` or `report` | The same, such as `describe.themes` |"""

TABLES_INTRODUCTION = """# Tables

`shoal.read(name)` gives any of these tables as a DataFrame, from a project or a result folder. Each is a Parquet file,
and its own metadata is JSON under the key `shoal.about`. In a path, `*` is the name of the run or the corpus.

`texts`, `columns`, `cleaned`, `encodings` and `parts` are stored as folders of [shards](../engineer/storage.md#shards),
so read those with `shoal.read`. It also leaves out the rows of erased texts."""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def commands_page() -> Iterator[str]:
    yield "# Commands\n\nA mistake ends any command with exit code 2, and a message that names the cause."
    for name, command in typer.main.get_command(app).commands.items():
        shown = [parameter for parameter in command.params if not parameter.hidden]
        arguments = [_spelling(parameter) for parameter in shown if parameter.param_type_name == "argument"]
        yield f"## shoal {name}\n\n{command.help}"
        yield f"```text\n{' '.join(['shoal', name, *arguments, *['[OPTIONS]'] * (len(shown) > len(arguments))])}\n```"
        if shown:
            yield table(["Argument or option", "Meaning"], ([f"`{_spelling(one)}`", _help(one)] for one in shown))


def _spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value
    return ", ".join(parameter.opts + parameter.secondary_opts) + ("" if parameter.is_flag else f" {value}")


def _help(parameter: Any) -> str:
    if parameter.param_type_name == "option" and parameter.required:
        return f"{parameter.help} Required."
    has_default = parameter.param_type_name == "option" and parameter.default is not None and not parameter.is_flag
    return parameter.help + (f" Default: `{parameter.default}`." if has_default else "")


def settings_page() -> Iterator[str]:
    yield SETTINGS_INTRODUCTION
    yield from _sections(Settings, "")
    yield "## The methods\n\nEach method has a section under `methods`. A run's `set` overrides it for that run."
    for name in METHODS:
        yield from _sections(get_method(name).settings, f"methods.{name}", "###")
    yield "## Doc2Vec\n\nA protocol with `representation: doc2vec` takes these settings in its `set`."
    yield _settings_table(Doc2VecSettings)


def _sections(section: type[BaseModel], path: str, level: str = "##") -> Iterator[str]:
    """A table of a section's settings, and then those of each section inside it."""
    yield f"{level} `{path}`" if path else f"{level} The top level"
    yield _settings_table(section)
    for name, field in section.model_fields.items():
        if inner := _section_in(field.annotation):
            suffix = {dict: ".<name>", tuple: "[]"}.get(getattr(field.annotation, "__origin__", None), "")
            yield from _sections(inner, f"{path}.{name}{suffix}".lstrip("."), "###" if path else "##")


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def _settings_table(section: type[BaseModel]) -> str:
    schemas, meanings, rows = section.model_json_schema()["properties"], _docstrings(section), []
    for name, field in section.model_fields.items():
        default = "required" if field.is_required() else field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            default = ""
        elif not field.is_required():
            default = f"`{json.dumps(to_jsonable_python(default))}`"
        rows.append([f"`{name}`", default, _allowed(schemas[name]), meanings[name]])
    return table(["Setting", "Default", "Allowed", "Meaning"], rows)


@cache
def _docstrings(section: type[BaseModel]) -> dict[str, str]:
    """The string after each field, in the class's own source or else in that of a base class."""
    found = {}
    for owner in reversed([owner for owner in section.__mro__ if owner.__module__.startswith("shoal")]):
        body = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0].body
        for field, after in pairwise(body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = after.value.value
    return found


def _allowed(schema: dict[str, Any]) -> str:
    """A JSON schema in words."""
    if "anyOf" in schema:
        return "; ".join(map(_allowed, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if schema.get("type") == "array":
        items = schema.get("items", {})
        return f"a list of {_allowed(items)}" if "enum" in items else "a list"
    bounds = " and ".join(f"{sign} {schema[key]:,}" for key, sign in BOUNDS.items() if key in schema)
    return f"{TYPES.get(schema.get('type'), 'a mapping')} {bounds}".strip()


def tables_page() -> Iterator[str]:
    meanings = YAML(typ="safe").load(HERE / "tables.yaml")
    public, internal = meanings["public"], meanings["internal"]
    if unmatched := {*public, *internal} ^ set(SCHEMAS):
        raise ValueError(f"tables.yaml and the schemas disagree on these tables: {sorted(unmatched)}")
    yield TABLES_INTRODUCTION
    for name, explained in public.items():
        if unknown := explained.keys() - {"about", *SCHEMAS[name].names}:
            raise ValueError(f"tables.yaml explains columns that {name} does not have: {sorted(unknown)}")
        columns = meanings["common"] | explained
        yield f"## `{name}`\n\n{explained['about']} It is stored as `{Layout(Path())(name, '*')}`."
        rows = ([f"`{field.name}`", _type_name(field.type), columns[field.name]] for field in SCHEMAS[name])
        yield table(["Column", "Type", "Meaning"], rows)
    yield "## Tables between stages\n\n`shoal.read` gives these too, but their columns can change with any release."
    rows = ([f"`{name}`", about, ", ".join(SCHEMAS[name].names)] for name, about in internal.items())
    yield table(["Table", "Holds", "Columns"], rows)


def _type_name(kind: Any) -> str:
    return str(kind).partition("<")[0].partition("[")[0]


def pages() -> dict[Path, str]:
    blocks = {"commands.md": commands_page(), "settings.md": settings_page(), "tables.md": tables_page()}
    return {HERE / name: "\n\n".join([*page, NOTICE]) + "\n" for name, page in blocks.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
