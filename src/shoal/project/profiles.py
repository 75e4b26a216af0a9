"""Profiles: named choices of corpora and runs."""

from itertools import product
from pathlib import Path

from shoal.errors import choose
from shoal.project.params import PARAMS, on_one_line, parse_yaml, write_yaml
from shoal.project.plan import method_defaults, plan_run, plan_vectors
from shoal.project.settings import Settings

PROFILES = Path(__file__).with_name("profiles.yaml")


def use_profile(root: Path, name: str) -> Settings:
    """Write a profile's corpora and runs into params.yaml, and leave its other settings and comments."""
    profiles = parse_yaml(PROFILES.read_bytes(), PROFILES)
    choose(name, profiles, "profile")
    runs = {}
    for entry in profiles[name]:
        for corpus, method in product(entry.pop("corpora"), entry.pop("methods")):
            runs[f"{corpus}-{method}"] = {**plan_run(corpus, method), **entry}
    corpora = list(dict.fromkeys(run["corpus"] for run in runs.values()))

    params = parse_yaml((root / PARAMS).read_bytes(), PARAMS)
    for run in runs.values():  # A project from `shoal init` lists only its own corpus and method.
        preprocess = {"language": "en", "min_count": 1 if run["corpus"] == "googlenews" else 3}
        params["corpora"].setdefault(run["corpus"], {"source": {"reader": run["corpus"]}, "preprocess": preprocess})
        params["methods"].setdefault(run["method"], method_defaults(run["method"]))
    params.update(
        profile=name,
        downloads=on_one_line(corpora),
        active=on_one_line(corpora),
        vectors={key: on_one_line(value) for key, value in plan_vectors(runs).items()},
        runs={key: on_one_line(run) for key, run in runs.items()},
    )
    settings = Settings.parse(params)
    write_yaml(params, root / PARAMS)
    return settings
