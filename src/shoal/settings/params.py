"""Find, read and edit params.yaml."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import BaseRepresenter

from shoal.errors import ShoalError
from shoal.formats import check_format, write_text
from shoal.settings.models import Settings

PARAMS = "params.yaml"
PIPELINE = "dvc.yaml"
FORMAT = 2  # the version of params.yaml's format


def find_project(start: Path) -> Path:
    """The nearest folder, from `start` upwards, that has both params.yaml and dvc.yaml."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / PARAMS).is_file() and (folder / PIPELINE).is_file():
            return folder
    raise ShoalError(f"{start} is not inside a Shoal project: no folder above it has {PARAMS} and {PIPELINE}.")


def parse_yaml(content: bytes, place: object, kind: str = "rt") -> Any:
    """Parse YAML 1.2, the version that DVC reads. By default, comments are kept for writing back."""
    try:
        return YAML(typ=kind).load(content)
    except YAMLError as error:
        raise ShoalError(f"{place} is not valid YAML: {error}") from None


def parse_values(content: bytes, place: object) -> Any:
    """Parse YAML without keeping its comments, which is many times quicker."""
    return parse_yaml(content, place, "safe")


def dump_yaml(document: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.representer.ignore_aliases = lambda _: True  # Anchors make `dvc exp run -S` set the wrong thing.
    yaml.representer.add_representer(type(None), lambda to, _: to.represent_scalar("tag:yaml.org,2002:null", "null"))
    yaml.representer.add_representer(str, _represent_text)
    yaml.dump(document, text)
    return text.getvalue()


def _represent_text(representer: BaseRepresenter, text: str) -> ScalarNode:
    """Quote a string that has a *, such as a cron line. Unquoted, an edit to */15 would be read as a YAML alias."""
    return representer.represent_scalar("tag:yaml.org,2002:str", text, style='"' if "*" in text else None)


def write_yaml(document: Any, path: Path) -> None:
    write_text(dump_yaml(document), path)


def on_one_line(value: list[Any] | dict[str, Any]) -> Any:
    """Wrap a list or a mapping so that it is written in YAML's flow style, as [a, b] or {a: b}."""
    node = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    node.fa.set_flow_style()
    return node


def write_settings(settings: Settings, path: Path) -> None:
    """Write params.yaml with every setting spelt out, so that the file shows what can be changed."""
    document = CommentedMap(settings.model_dump(mode="json"))
    document.yaml_set_start_comment("Every setting of the pipeline. Shoal's docs/reference/settings.md explains them.")
    write_yaml(document, path)


def parse_settings(content: bytes, place: object) -> Settings:
    """Validate the content of a params.yaml, upgrading an older format in memory."""
    document = parse_values(content, place)
    check_format(document.get("format") if isinstance(document, dict) else None, place, FORMAT)
    if document["format"] == 1:  # Format 1 wrote `mask: false` by default, so it is not the user's choice.
        document["format"] = FORMAT
        if isinstance(document.get("report"), dict):
            document["report"].pop("mask", None)
    if isinstance(document.get("refresh"), dict):
        document["refresh"].pop("pack_above", None)  # An earlier release stored it in every result and version.
    try:
        return Settings.parse(document)
    except ShoalError as error:
        raise ShoalError(f"{place}: {error}") from None


def load_settings(root: Path) -> Settings:
    return parse_settings((root / PARAMS).read_bytes(), PARAMS)
