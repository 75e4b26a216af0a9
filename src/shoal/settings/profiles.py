"""Profiles: named choices of corpora and runs."""

from itertools import product
from pathlib import Path
from typing import Any

from shoal.errors import choose
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, on_one_line, parse_yaml, write_yaml
from shoal.settings.plan import method_defaults, plan_inputs, plan_run

PROFILES = Path(__file__).with_name("profiles.yaml")


def use_profile(root: Path, name: str) -> Settings:
    """Write a profile's corpora and runs into params.yaml, and leave its other settings and comments."""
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
    corpora = list(dict.fromkeys(run["corpus"] for run in (fits | protocols).values()))

    params = parse_yaml((root / PARAMS).read_bytes(), PARAMS)
    for corpus in corpora:  # A project from `shoal init` lists only its own corpus and method.
        preprocess = {"language": "en", "min_count": 1 if corpus == "googlenews" else 3}
        params["corpora"].setdefault(corpus, {"source": {"reader": corpus}, "preprocess": preprocess})
    methods = [run["method"] for run in fits.values()]
    if protocols:
        methods.append("attention")
    for method in methods:
        params["methods"].setdefault(method, method_defaults(method))
    params.update(
        profile=name,
        downloads=on_one_line(corpora),
        active=on_one_line(corpora),
        vectors={key: on_one_line(value) for key, value in vectors.items()},
        encodings={key: on_one_line(value) for key, value in encodings.items()},
        runs={key: on_one_line(run) for key, run in runs.items()},
        studies={key: on_one_line(study) for key, study in studies.items()},
        protocols={key: on_one_line(protocol) for key, protocol in protocols.items()},
    )
    settings = Settings.parse(params)
    write_yaml(params, root / PARAMS)
    return settings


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
