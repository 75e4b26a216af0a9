"""Profiles: named choices of corpora and runs."""

import json
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from shoal.errors import choose
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, on_one_line, parse_yaml, write_yaml
from shoal.settings.plan import method_defaults, plan_inputs, plan_run

PROFILES = Path(__file__).with_name("profiles.yaml")


def use_profile(root: Path, name: str) -> Settings:
    """Write a profile's corpora and runs into params.yaml, and leave its other settings and comments."""
    planned = _plan(name)
    fits = planned["runs"] | planned["studies"]
    corpora = list(dict.fromkeys(run["corpus"] for run in (fits | planned["protocols"]).values()))

    params = parse_yaml((root / PARAMS).read_bytes(), PARAMS)
    removed = list(_own_entries(params))
    for corpus in corpora:  # A project from `shoal init` lists only its own corpus and method.
        preprocess = {"language": "en", "min_count": 1 if corpus == "googlenews" else 3}
        params["corpora"].setdefault(corpus, {"source": {"reader": corpus}, "preprocess": preprocess})
    methods = [run["method"] for run in fits.values()]
    if planned["protocols"]:
        methods.append("attention")
    for method in methods:
        params["methods"].setdefault(method, method_defaults(method))
    params.update(profile=name, downloads=on_one_line(corpora), active=on_one_line(corpora))
    for section, entries in planned.items():
        params[section] = {key: on_one_line(entry) for key, entry in entries.items()}
    settings = Settings.parse(params)
    write_yaml(params, root / PARAMS)
    for line in removed:
        say(f"Removed from {PARAMS}, as no profile has it: {line}")
    return settings


def _plan(name: str) -> dict[str, dict[str, dict[str, Any]]]:
    """The sections of params.yaml that a profile fills."""
    runs: dict[str, dict[str, Any]] = {}
    studies: dict[str, dict[str, Any]] = {}
    protocols: dict[str, dict[str, Any]] = {}
    protocol_vectors: dict[str, dict[str, Any]] = {}
    encoders: dict[str, str] = {}
    for entry in _entries(name):
        if protocol := entry.pop("protocol", None):
            pretrained = entry.pop("pretrained", None)
            for corpus in entry.pop("corpora"):
                source, vectors = _protocol_input(corpus, entry.get("representation"), pretrained)
                protocols[f"{corpus}-{protocol}"] = {"corpus": corpus, "input": source, **entry}
                protocol_vectors |= vectors
            continue
        study = entry.pop("study", None)
        if encoder := entry.pop("encoder", None):
            encoders |= dict.fromkeys(entry["corpora"], encoder)
        for corpus, method in product(entry.pop("corpora"), entry.pop("methods")):
            key = "-".join(filter(None, [corpus, method, study]))
            (studies if study else runs)[key] = {**plan_run(corpus, method), **entry}
    fits = runs | studies
    vectors = plan_inputs(fits, "vectors") | protocol_vectors
    encodings = {
        key: encoding | {"encoder": encoders.get(key, "auto")}
        for key, encoding in plan_inputs(fits, "encodings").items()
    }
    return {"vectors": vectors, "encodings": encodings, "runs": runs, "studies": studies, "protocols": protocols}


def _own_entries(params: Mapping[str, Any]) -> Iterator[str]:
    """The runs, studies and protocols that the user added or changed, as lines that can be pasted back."""
    is_known = params.get("profile") in parse_yaml(PROFILES.read_bytes(), PROFILES)
    planned = _plan(params["profile"]) if is_known else {}
    for section in ("runs", "studies", "protocols"):
        for key, entry in (params.get(section) or {}).items():
            if entry != planned.get(section, {}).get(key):
                yield f"{key}: {json.dumps(entry, ensure_ascii=False)}"


def _entries(name: str) -> list[dict[str, Any]]:
    """A profile's entries in profiles.yaml. A profile that is `like` another has its entries, with corpora swapped."""
    profiles = parse_yaml(PROFILES.read_bytes(), PROFILES)
    choose(name, profiles, "profile")
    if isinstance(profile := profiles[name], list):
        return profile
    entries = _entries(profile["like"])
    for entry in entries:
        entry["corpora"] = [profile["swap"].get(corpus, corpus) for corpus in entry["corpora"]]
    return entries


def _protocol_input(corpus: str, representation: str | None, pretrained: str | None) -> tuple[str, dict[str, Any]]:
    """A protocol's `input`, and the vector set that it needs."""
    if representation == "doc2vec":
        return f"tokens/{corpus}", {}
    if pretrained:
        name = f"{corpus}-{pretrained}"
        return f"vectors/{name}", {name: {"corpus": corpus, "set": {"pretrained": pretrained}}}
    return f"vectors/{corpus}", {corpus: {"corpus": corpus}}
