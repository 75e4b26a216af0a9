"""Build the settings of runs from a few choices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shoal.corpora.source import Source
from shoal.errors import ShoalError, did_you_mean
from shoal.methods.registry import get_method
from shoal.project.checks import check_settings
from shoal.project.settings import Settings

OWN = "texts"  # the name of a user's own corpus, and of its run
TRAIN_FRACTION = 0.8  # of the labelled texts, for a method that learns from them. The rest score it.


def plan_run(corpus: str, method: str) -> dict[str, Any]:
    kind = "vectors" if get_method(method).needs_word_vectors else "tokens"
    return {"corpus": corpus, "method": method, "input": f"{kind}/{corpus}", "k": "labels", "seeds": 1}


def plan_vectors(runs: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return {run["corpus"]: {"corpus": run["corpus"]} for run in runs.values() if run["input"].startswith("vectors/")}


def method_defaults(method: str) -> dict[str, Any]:
    return dict(get_method(method).settings().model_dump(mode="json"))


def plan_own_texts(
    title: str, source: Source, method: str, k: int | str, language: str, seed: int, changes: Mapping[str, Any]
) -> Settings:
    """The checked settings of one run on a user's texts.

    A key of `changes` is a setting of the method, such as `epsilon`, or a dotted one, such as `preprocess.stem`.
    """
    learns = get_method(method).needs_labels
    sections: dict[str, dict[str, Any]] = {
        "source": {**source.model_dump(), "train_fraction": TRAIN_FRACTION if learns else 0.0},
        "preprocess": {"language": language},
        "word2vec": {},
        "describe": {},
        f"methods.{method}": method_defaults(method),
    }
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        section = section or f"methods.{method}"
        if section not in sections:
            raise ShoalError(
                f'There is no setting "{key}".{did_you_mean(section, sections)} '
                f"Before the last dot can stand: {', '.join(sections)}."
            )
        sections[section][name] = value

    if (pretrained := sections["word2vec"].get("pretrained")) not in (None, "minilm"):
        sections["word2vec"]["pretrained"] = str(Path(str(pretrained)).expanduser().resolve())  # Stages run elsewhere.
    runs = {OWN: {**plan_run(OWN, method), "k": "labels" if learns and k == "auto" else k, "seed": seed}}
    settings = Settings.parse(
        {
            "format": 1,
            "profile": title,
            "downloads": [],
            "active": [OWN],
            "vectors": plan_vectors(runs),
            "runs": runs,
            "corpora": {OWN: {"source": sections["source"], "preprocess": sections["preprocess"]}},
            "word2vec": sections["word2vec"],
            "methods": {method: sections[f"methods.{method}"]},
            "retrieval": {},
            "describe": sections["describe"],
        }
    )
    check_settings(settings)
    return settings
