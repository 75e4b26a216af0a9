"""Build the settings of runs from a few choices."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shoal.corpora.source import Source
from shoal.errors import ShoalError, did_you_mean
from shoal.methods.registry import get_method
from shoal.settings.checks import check_settings, input_kind
from shoal.settings.models import Settings
from shoal.vectors.settings import EncoderSettings

OWN = "texts"  # the name of a user's own corpus, and of its run
TRAIN_FRACTION = 0.8  # of the labelled texts, for a method that learns from them. The rest score it.


def plan_run(corpus: str, method: str) -> dict[str, Any]:
    """The default entry under `runs` for a method on a corpus."""
    return {"corpus": corpus, "method": method, "input": f"{input_kind(method)}/{corpus}", "k": "labels", "seeds": 1}


def plan_inputs(runs: Mapping[str, Mapping[str, Any]], kind: str) -> dict[str, dict[str, Any]]:
    """The entries under `vectors` or `encodings` that these runs need."""
    return {run["corpus"]: {"corpus": run["corpus"]} for run in runs.values() if run["input"].startswith(f"{kind}/")}


def method_defaults(method: str) -> dict[str, Any]:
    return dict(get_method(method).settings().model_dump(mode="json"))


def plan_own_texts(
    title: str, source: Source, method: str, k: int | str, language: str, seed: int, changes: Mapping[str, Any]
) -> Settings:
    """Build and check the settings of one run on a user's texts.

    A key of `changes` is a setting of the method, its encoder or both, or a dotted one, such as `preprocess.stem`.
    """
    needs_labels = get_method(method).needs_labels
    sections: dict[str, dict[str, Any]] = {
        "source": {**source.model_dump(), "train_fraction": TRAIN_FRACTION if needs_labels else 0.0},
        "preprocess": {"language": language},
        "word2vec": {},
        "describe": {},
        "describe.llm": {},
        "codes": {},
        "report": {},
        f"methods.{method}": method_defaults(method),
    }
    needs_encoding = get_method(method).needs_text_vectors or bool(source.coded or changes.get("codes.codebook"))
    encoding = {key: value for key, value in changes.items() if needs_encoding and key in EncoderSettings.model_fields}
    if "encoder" in changes and not needs_encoding:
        raise ShoalError(f"{method} takes no encoder and no vectors. Leave them out, or use the method blend.")
    if path := EncoderSettings.parse(encoding).path:
        encoding["encoder"] = str(path)  # The path must be absolute, as stages run in another folder.
    for key, value in changes.items():
        if key in encoding and key not in get_method(method).settings.model_fields:
            continue
        if key == "describe.llm" and isinstance(value, Mapping):
            sections[key].update(value)
            continue
        section, _, name = key.rpartition(".")
        section = section or f"methods.{method}"
        if section not in sections:
            raise ShoalError(
                f'There is no setting "{key}".{did_you_mean(section, sections)} '
                f"Before the last dot can stand: {', '.join(sections)}."
            )
        sections[section][name] = value

    if codebook := sections["codes"].get("codebook"):
        sections["codes"]["codebook"] = str(Path(str(codebook)).expanduser().resolve())
    if (pretrained := sections["word2vec"].get("pretrained")) not in (None, "minilm"):
        sections["word2vec"]["pretrained"] = str(Path(str(pretrained)).expanduser().resolve())
    runs = {OWN: {**plan_run(OWN, method), "k": "labels" if needs_labels and k == "auto" else k, "seed": seed}}
    settings = Settings.parse(
        {
            "format": 2,
            "profile": title,
            "downloads": [],
            "active": [OWN],
            "vectors": plan_inputs(runs, "vectors"),
            "encodings": {OWN: {"corpus": OWN, **encoding}} if needs_encoding else {},
            "runs": runs,
            "corpora": {OWN: {"source": sections["source"], "preprocess": sections["preprocess"]}},
            "word2vec": sections["word2vec"],
            "methods": {method: sections[f"methods.{method}"]},
            "retrieval": {},
            "describe": {"llm": sections["describe.llm"], **sections["describe"]},
            "codes": sections["codes"],
            "report": sections["report"],
        }
    )
    check_settings(settings)
    return settings
