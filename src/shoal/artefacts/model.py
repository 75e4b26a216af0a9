"""The saved model: all that is needed to assign new texts, with nothing pickled."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.artefacts.files import read_arrays, read_json, reading, write_arrays, write_json
from shoal.artefacts.tokens import read_vocabulary, write_vocabulary
from shoal.errors import ShoalError
from shoal.methods.core.contract import Features
from shoal.methods.core.fitting import Clustering
from shoal.methods.core.succession import Previous
from shoal.methods.registry import get_method
from shoal.text.vocabulary import Vocabulary

MANIFEST, VOCABULARY, WEIGHTS = "model.json", "vocabulary.parquet", "weights.safetensors"


@dataclass(frozen=True)
class SavedModel:
    method: str
    settings: dict[str, Any]
    k: int
    seed: int
    vocabulary: Vocabulary
    clustering: Clustering

    def features(self, texts: Sequence[str]) -> Features:
        """New texts, as the model takes them."""
        if not get_method(self.method).assigns:
            raise ShoalError(f"{self.method} has no model for new texts. Cluster all the texts, or use another method.")
        return get_method(self.method).features(texts, self.vocabulary)

    def assign(self, texts: Sequence[str]) -> tuple[Ints, Floats]:
        return self.clustering.assign(self.features(texts))


def as_previous(model: SavedModel, features: Features, clusters: Ints, today: Sequence[str], warm: bool) -> Previous:
    """An earlier fit, as today's needs it. `features` are the earlier texts', for today's method and vocabulary."""
    assigned, _ = model.clustering.assign(get_method(model.method).features(today, model.vocabulary))
    return Previous(features, clusters, assigned, model.clustering.next_id, model.k if warm else None)


def is_model(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (MANIFEST, WEIGHTS))


def write_model(model: SavedModel, folder: Path) -> None:
    write_vocabulary(model.vocabulary, folder / VOCABULARY)
    write_arrays(model.clustering.model.to_arrays(), folder / WEIGHTS)
    manifest = {
        "method": model.method,
        "settings": model.settings,
        "k": model.k,
        "seed": model.seed,
        "ids": model.clustering.ids.tolist(),
        "next_id": model.clustering.next_id,
        "sha256": {name: _sha256(folder / name) for name in (VOCABULARY, WEIGHTS)},
    }
    write_json(manifest, folder / MANIFEST)


def read_model(folder: Path) -> SavedModel:
    if not (folder / MANIFEST).is_file():
        raise ShoalError(f"{folder} is not a Shoal model: it has no {MANIFEST}.")
    manifest = read_json(folder / MANIFEST)
    with reading(folder / MANIFEST, KeyError, TypeError):
        for name in (VOCABULARY, WEIGHTS):
            if _sha256(folder / name) != manifest["sha256"][name]:
                raise ShoalError(f"{folder / name} is damaged: its checksum is wrong. Restore it, or fit again.")
        model = get_method(manifest["method"]).model.from_arrays(read_arrays(folder / WEIGHTS))
        ids = np.array(manifest["ids"], np.int32).reshape(model.k)
        return SavedModel(
            **{key: manifest[key] for key in ("method", "settings", "k", "seed")},
            vocabulary=read_vocabulary(folder / VOCABULARY),
            clustering=Clustering(model, ids, manifest["next_id"]),
        )


def _sha256(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
