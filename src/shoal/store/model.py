"""The saved model: all that is needed to assign new texts, with nothing pickled."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shoal.arrays import Floats, Int8s, Ints
from shoal.errors import ShoalError
from shoal.formats import read_json, reading, write_json
from shoal.methods.contract import Features
from shoal.methods.fitting import Clustering
from shoal.methods.registry import get_method
from shoal.methods.stable_ids import Previous
from shoal.progress import Advance
from shoal.store.encodings import describe_encoder, restore_encoder
from shoal.store.parquet import REPLACES, metadata_of, open_file
from shoal.store.tokens import read_vocabulary, write_vocabulary
from shoal.store.weights import read_arrays, write_arrays
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder, OwnEncoder, WordEncoder

MANIFEST = "model.json"
VOCABULARY = "vocabulary.parquet"
WEIGHTS = "weights.safetensors"
ENCODER_WORDS = "encoder.word_vectors"  # the key, among the weights, of the word vectors of `encoder: none`


@dataclass(frozen=True)
class SavedModel:
    """A fitted clustering, with the vocabulary and the encoder that prepare new texts for it."""

    method: str
    settings: dict[str, Any]
    k: int
    seed: int
    vocabulary: Vocabulary
    clustering: Clustering
    encoder: Encoder | None = None  # for a method that needs text vectors
    counted: int | None = None  # the number of clusters that `-k auto` found when k was settled

    def features(
        self, texts: Sequence[str], vectors: Int8s | None = None, advance: Advance = lambda _: None
    ) -> Features:
        """Turn new texts into the model's features. They are encoded, unless their vectors are given."""
        if not get_method(self.method).assigns:
            raise ShoalError(f"{self.method} has no model for new texts. Cluster all the texts, or use another method.")
        return self._features(texts, vectors, advance)

    def assign(self, texts: Sequence[str], vectors: Int8s | None = None) -> tuple[Ints, Floats]:
        """Each new text's cluster and confidence."""
        return self.clustering.assign(self.features(texts, vectors))

    def check_own_vectors(self, dimensions: int) -> None:
        """Refuse the user's vectors for new texts, unless the model was fitted on the user's vectors of that width."""
        if self.encoder is None:
            raise ShoalError(f"This model's method, {self.method}, takes no vectors. Leave them out.")
        if not isinstance(self.encoder, OwnEncoder):
            raise ShoalError(f"This model makes its own vectors (encoder: {self.encoder.name}). Leave yours out.")
        if dimensions != self.encoder.dimensions:
            raise ShoalError(
                f"These vectors have {dimensions:,} numbers each, and the model was fitted on vectors of "
                f"{self.encoder.dimensions:,}. Make them with the same encoder."
            )

    def _features(self, texts: Sequence[str], vectors: Int8s | None, advance: Advance = lambda _: None) -> Features:
        if self.encoder and vectors is None:
            vectors = self.encoder.encode(texts, advance=advance)[1]
        return get_method(self.method).features(texts, self.vocabulary, vectors=vectors)


def as_previous(
    model: SavedModel,
    features: Features,
    clusters: Ints,
    today: Sequence[str],
    warm: bool,
    vectors: Int8s | None = None,
    rows: Ints | None = None,
) -> Previous:
    """Turn an earlier model and the `clusters` of its texts into the `Previous` that a new fit starts from.

    `features` are the earlier texts', made with the new method, vocabulary and encoder. `today` has the new fit's
    texts, and `vectors` their vectors from the earlier encoder. `rows` has each text's index among the earlier texts,
    or -1 if it is new; with `rows`, `today` and `vectors` hold only the new texts.
    """
    is_new = None if rows is None else rows < 0
    rows = np.full(len(today), -1) if rows is None else rows
    assigned = clusters[rows]
    k = model.k if warm else None
    if len(today):
        assigned[rows < 0] = model.clustering.assign(model._features(today, vectors))[0]
    return Previous(features, clusters, assigned, model.clustering.next_id, k, model.counted, is_new)


def is_model(folder: Path) -> bool:
    return all((folder / name).is_file() for name in (MANIFEST, WEIGHTS))


def write_model(model: SavedModel, folder: Path) -> None:
    write_vocabulary(model.vocabulary, folder / VOCABULARY)
    words = {ENCODER_WORDS: model.encoder.word_vectors} if isinstance(model.encoder, WordEncoder) else {}
    write_arrays(model.clustering.model.to_arrays() | words, folder / WEIGHTS)
    manifest = {
        "method": model.method,
        "settings": model.settings,
        "encoder": model.encoder and describe_encoder(model.encoder),
        "k": model.k,
        "counted": model.counted,
        "seed": model.seed,
        "ids": model.clustering.ids.tolist(),
        "next_id": model.clustering.next_id,
        "sha256": checksums(folder),
    }
    write_json(manifest, folder / MANIFEST)


def read_model(folder: Path) -> SavedModel:
    if not (folder / MANIFEST).is_file():
        raise ShoalError(f"{folder} is not a Shoal model: it has no {MANIFEST}.")
    manifest = read_json(folder / MANIFEST)
    with reading(folder / MANIFEST, KeyError, TypeError):
        verify_checksums(folder, manifest["sha256"])
        arrays = read_arrays(folder / WEIGHTS)
        vocabulary = read_vocabulary(folder / VOCABULARY)
        about = manifest["encoder"]
        word_vectors = arrays.pop(ENCODER_WORDS, None)
        model = get_method(manifest["method"]).model.from_arrays(arrays)
        model = model.on("cpu" if manifest["settings"].get("device") == "cpu" else "auto")
        ids = np.array(manifest["ids"], np.int32).reshape(model.k)
        return SavedModel(
            **{key: manifest[key] for key in ("method", "settings", "k", "seed")},
            counted=manifest.get("counted"),
            vocabulary=vocabulary,
            clustering=Clustering(model, ids, manifest["next_id"]),
            encoder=about and restore_encoder(about, vocabulary, word_vectors),
        )


def checksums(folder: Path) -> dict[str, str]:
    return {name: _sha256(folder / name) for name in (VOCABULARY, WEIGHTS)}


def verify_checksums(folder: Path, expected: dict[str, str]) -> None:
    """Refuse a model whose files do not have the expected checksums."""
    for name, digest in checksums(folder).items():
        if digest != expected[name]:
            raise ShoalError(f"{folder / name} is damaged: its checksum is wrong. Restore it, or fit again.")


def _sha256(path: Path) -> str:
    """A file's SHA-256 digest. A vocabulary from which words were erased keeps that of the file that it replaced."""
    if path.name == VOCABULARY:
        with open_file(path) as table:
            if replaced := metadata_of(table).get(REPLACES):
                return replaced
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
