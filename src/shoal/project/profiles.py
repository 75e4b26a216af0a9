"""Profiles: named choices of corpora and runs."""

from itertools import product
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from shoal.errors import ShoalError, did_you_mean
from shoal.methods.registry import get_method
from shoal.project.params import PARAMS, parse_yaml, write_yaml
from shoal.project.settings import Settings

PROFILES = Path(__file__).with_name("profiles.yaml")


def use_profile(root: Path, name: str) -> Settings:
    """Write a profile's corpora and runs into params.yaml, and leave its other settings and comments."""
    profiles = parse_yaml(PROFILES.read_bytes(), PROFILES)
    if name not in profiles:
        raise ShoalError(f'There is no profile "{name}".{did_you_mean(name, profiles)} Known: {", ".join(profiles)}.')
    runs = {}
    for entry in profiles[name]:
        for corpus, method in product(entry.pop("corpora"), entry.pop("methods")):
            runs[f"{corpus}-{method}"] = {**plan_run(corpus, method), **entry}
    corpora = list(dict.fromkeys(run["corpus"] for run in runs.values()))

    params = parse_yaml((root / PARAMS).read_bytes(), PARAMS)
    params.update(
        profile=name,
        downloads=_on_one_line(corpora),
        active=_on_one_line(corpora),
        vectors={key: _on_one_line(value) for key, value in plan_vectors(runs).items()},
        runs={key: _on_one_line(run) for key, run in runs.items()},
    )
    settings = Settings.parse(params)
    write_yaml(params, root / PARAMS)
    return settings


def plan_run(corpus: str, method: str) -> dict[str, Any]:
    kind = "vectors" if get_method(method).needs_word_vectors else "tokens"
    return {"corpus": corpus, "method": method, "input": f"{kind}/{corpus}", "k": "labels", "seeds": 1}


def plan_vectors(runs: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {run["corpus"]: {"corpus": run["corpus"]} for run in runs.values() if run["input"].startswith("vectors/")}


def _on_one_line(value: list[Any] | dict[str, Any]) -> Any:
    node = CommentedMap(value) if isinstance(value, dict) else CommentedSeq(value)
    node.fa.set_flow_style()
    return node
