"""Store an encoder, and the vectors that it gave a corpus."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shoal.arrays import Floats, Int8s, Ints
from shoal.store.shards import shard_writer
from shoal.store.tables import count_rows, read_about, stream_tables
from shoal.store.weights import read_arrays, write_arrays
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder, SentenceEncoder, WordEncoder
from shoal.vectors.known import KnownVectors
from shoal.vectors.own import own_encoder
from shoal.vectors.settings import NO_ENCODER, OWN_VECTORS

WORD_VECTORS_FILE = "encoder.safetensors"  # the word vectors of `encoder: none`, beside the table


def describe_encoder(encoder: Encoder) -> dict[str, Any]:
    """The metadata from which `restore_encoder` rebuilds an encoder."""
    about = {"name": encoder.name, "fingerprint": encoder.fingerprint, "dimensions": encoder.dimensions}
    return about | ({"device": encoder.device, "reads": encoder.reads} if isinstance(encoder, SentenceEncoder) else {})


def restore_encoder(about: Mapping[str, Any], vocabulary: Vocabulary, word_vectors: Floats | None) -> Encoder:
    """Rebuild an encoder from its metadata and, for `encoder: none`, its word vectors."""
    if about["name"] == OWN_VECTORS:
        return own_encoder(about["dimensions"])
    if word_vectors is not None:
        return WordEncoder(**about, vocabulary=vocabulary, word_vectors=word_vectors, cleaner=vocabulary.cleaner)
    # The GPU that a model was fitted on need not be where it is used.
    return SentenceEncoder(
        **{**about, "device": "cpu" if about["device"] == "cpu" else "auto"}, cleaner=vocabulary.cleaner
    )


def write_encodings(encoder: Encoder, batches: Iterable[tuple[Ints, Int8s]], path: Path) -> None:
    """Write batches of keys and vectors as a table, with their encoder.

    A vector is stored as bytes, which Parquet reads many times faster than a list.
    """
    about = describe_encoder(encoder) | {"made_on": _device_of(encoder)}
    # Shards of the user's own vectors are not reused, as the user may give other vectors for the same texts.
    with shard_writer(path, about, reuse=encoder.name != OWN_VECTORS) as write:
        for keys, vectors in batches:
            cells = pa.Array.from_buffers(pa.binary(encoder.dimensions), len(keys), [None, pa.py_buffer(vectors)])
            write({"key": keys, "vector": cells.cast(pa.binary())})
    if isinstance(encoder, WordEncoder):
        write_arrays({"vectors": encoder.word_vectors}, path.with_name(WORD_VECTORS_FILE))
    else:
        path.with_name(WORD_VECTORS_FILE).unlink(missing_ok=True)


def read_encoder(path: Path, vocabulary: Vocabulary) -> Encoder:
    """Rebuild the encoder that made a table of vectors."""
    about = read_about(path)
    about.pop("made_on", None)
    word_vectors = read_arrays(path.with_name(WORD_VECTORS_FILE))["vectors"] if about["name"] == NO_ENCODER else None
    return restore_encoder(about, vocabulary, word_vectors)


def read_encodings(path: Path) -> Int8s:
    """Read a whole table of vectors, as (texts, dimensions)."""
    vectors = np.empty((count_rows(path), read_about(path)["dimensions"]), np.int8)
    count = 0
    for _, batch in stream_encodings(path):
        vectors[count : count + len(batch)] = batch
        count += len(batch)
    return vectors


def made_on_same_device(encoder: Encoder, path: Path) -> bool:
    """Whether a table was made on the device that this encoder runs on, so that its vectors would round alike.

    False for a table of the first release, which records neither its device nor how much of each text was read.
    """
    return bool(read_about(path).get("made_on") == _device_of(encoder))


def _device_of(encoder: Encoder) -> str:
    return (isinstance(encoder, SentenceEncoder) and encoder.runs_on) or "cpu"


def recall(encoder: Encoder, path: Path, known: KnownVectors) -> None:
    """Add a table's vectors to `known`, if the table exists and is this encoder's, from any device."""
    if path.exists() and read_about(path)["fingerprint"] == encoder.fingerprint:
        for keys, vectors in stream_encodings(path):
            known.add(keys, vectors)


def stream_encodings(path: Path) -> Iterator[tuple[Ints, Int8s]]:
    """Yield a table's keys and vectors, a batch at a time."""
    width = read_about(path)["dimensions"]
    for table in stream_tables(path, ["key", "vector"]):
        cells = table["vector"].combine_chunks().cast(pa.binary(width))
        vectors = np.frombuffer(cells.buffers()[1], np.int8, len(cells) * width, cells.offset * width)
        yield table["key"].to_numpy(), vectors.reshape(len(cells), width)
