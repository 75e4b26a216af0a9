"""Profiles: named choices of corpora and runs."""

from itertools import product
from pathlib import Path
from typing import Any

from shoal.errors import choose
from shoal.project.params import PARAMS, on_one_line, parse_yaml, write_yaml
from shoal.project.plan import method_defaults, plan_run, plan_vectors
from shoal.project.settings import Settings

PROFILES = Path(__file__).with_name("profiles.yaml")


def use_profile(root: Path, name: str) -> Settings:
    """Write a profile's corpora and runs into params.yaml, and leave its other settings and comments."""
    profiles = parse_yaml(PROFILES.read_bytes(), PROFILES)
    choose(name, profiles, "profile")
    runs: dict[str, dict[str, Any]] = {}
    studies: dict[str, dict[str, Any]] = {}
    for entry in profiles[name]:
        study = entry.pop("study", None)
        for corpus, method in product(entry.pop("corpora"), entry.pop("methods")):
            key = "-".join(filter(None, [corpus, method, study]))
            (studies if study else runs)[key] = {**plan_run(corpus, method), **entry}
    fits = runs | studies
    corpora = list(dict.fromkeys(run["corpus"] for run in fits.values()))

    params = parse_yaml((root / PARAMS).read_bytes(), PARAMS)
    for run in fits.values():  # A project from `shoal init` lists only its own corpus and method.
        preprocess = {"language": "en", "min_count": 1 if run["corpus"] == "googlenews" else 3}
        params["corpora"].setdefault(run["corpus"], {"source": {"reader": run["corpus"]}, "preprocess": preprocess})
        params["methods"].setdefault(run["method"], method_defaults(run["method"]))
    params.update(
        profile=name,
        downloads=on_one_line(corpora),
        active=on_one_line(corpora),
        vectors={key: on_one_line(value) for key, value in plan_vectors(fits).items()},
        runs={key: on_one_line(run) for key, run in runs.items()},
        studies={key: on_one_line(study) for key, study in studies.items()},
    )
    settings = Settings.parse(params)
    write_yaml(params, root / PARAMS)
    return settings
