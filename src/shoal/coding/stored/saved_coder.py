"""The saved coder: all that is needed to code new texts, with nothing pickled."""

from dataclasses import asdict
from pathlib import Path

from shoal.coding.codebook import Codebook, entries_of
from shoal.coding.coder import FittedCoder
from shoal.coding.model import CodeModel
from shoal.formats import read_json, reading, write_json
from shoal.store.encodings import describe_encoder, restore_encoder
from shoal.store.model import ENCODER_WORDS, VOCABULARY, WEIGHTS, checksums, verify_checksums
from shoal.store.tokens import read_vocabulary, write_vocabulary
from shoal.store.weights import read_arrays, write_arrays
from shoal.vectors.encoder import WordEncoder

MANIFEST = "coder.json"


def is_coder(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def write_coder(coder: FittedCoder, folder: Path) -> None:
    write_vocabulary(coder.vocabulary, folder / VOCABULARY)
    words = {ENCODER_WORDS: coder.encoder.word_vectors} if isinstance(coder.encoder, WordEncoder) else {}
    write_arrays(coder.model.to_arrays() | words, folder / WEIGHTS)
    about = {"encoder": describe_encoder(coder.encoder), "sha256": checksums(folder)}
    write_json(asdict(coder.codebook) | about, folder / MANIFEST)


def read_coder(folder: Path) -> FittedCoder:
    manifest = read_json(folder / MANIFEST)
    with reading(folder / MANIFEST, KeyError, TypeError):
        verify_checksums(folder, manifest["sha256"])
        arrays, vocabulary = read_arrays(folder / WEIGHTS), read_vocabulary(folder / VOCABULARY)
        encoder = restore_encoder(manifest["encoder"], vocabulary, arrays.pop(ENCODER_WORDS, None))
        codebook = Codebook.of(entries_of(manifest["codes"], MANIFEST), MANIFEST)
        return FittedCoder(codebook, CodeModel.from_arrays(arrays), vocabulary, encoder)
