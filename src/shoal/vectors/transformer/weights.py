"""A model's weights on disk."""

import hashlib
import json
from pathlib import Path

import numpy as np

from shoal.arrays import Floats

TYPES = {"F32": "<f4", "F16": "<f2"}
BLOCK = 1 << 20


def map_weights(file: Path) -> dict[str, Floats]:
    """Views of a safetensors file. Its own library would copy them, and a table of tokens can be 400 MB."""
    data = np.asarray(np.memmap(file, mode="r"))
    return {
        name: data[start:end].view(TYPES[kind]).reshape(shape)
        for name, kind, shape, start, end in _tensors(file)
        if kind in TYPES
    }


def digest_weights(folder: Path) -> str:
    """A digest of the weights, without the headers and index buffers that change when a model is saved again."""
    digest = hashlib.sha256()
    for module in [folder, *sorted(folder.glob("[0-9]*_*/"))]:
        for file in sorted(module.glob("*.safetensors")) or sorted(module.glob("pytorch_model*.bin")):
            spans = [(0, file.stat().st_size)]
            if file.suffix == ".safetensors":
                spans = [(start, end) for _, kind, _, start, end in _tensors(file) if kind != "I64"]
            with file.open("rb") as stream:
                for start, end in spans:
                    stream.seek(start)
                    for at in range(start, end, BLOCK):
                        digest.update(stream.read(min(BLOCK, end - at)))
    return digest.hexdigest()


def _tensors(file: Path) -> list[tuple[str, str, list[int], int, int]]:
    """Each tensor's name, type, shape, and first and last place in the file, by name."""
    with file.open("rb") as stream:
        size = min(int.from_bytes(stream.read(8), "little"), file.stat().st_size)
        header = json.loads(stream.read(size))
    header.pop("__metadata__", None)
    return [
        (name, entry["dtype"], entry["shape"], 8 + size + entry["data_offsets"][0], 8 + size + entry["data_offsets"][1])
        for name, entry in sorted(header.items())
    ]
