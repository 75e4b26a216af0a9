"""Load a sentence encoder into the fastest runtime that it and the machine allow."""

import gc
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.vectors.transformer.hub import first_line, model_folder
from shoal.vectors.transformer.recipe import read_recipe

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Transformer(Protocol):
    dimensions: int

    @property
    def fingerprint(self) -> str:
        """It changes with the weights and their use, and is the same from the hub or a folder, on any device."""

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        """Rows of length 1, in float32: (texts, dimensions). On the CPU, each depends on its text alone."""


def load_transformer(name: str, device: str = "cpu") -> Transformer:
    """`name` is a folder, or a model on the hub. A process loads each model once."""
    try:
        return _load(name, model_folder(name), device)
    except ShoalError as error:
        raise ShoalError(
            f"{error} Or set encoder to a local folder that holds a sentence-transformers model, or do without one: "
            "`encoder: none` (--set encoder=none)."
        ) from None


def unload_transformers() -> None:
    """Give their memory back, for a process that has other work ahead."""
    _load.cache_clear()
    gc.collect()


@cache
def _load(name: str, folder: Path, device: str) -> Transformer:
    try:
        if device == "cpu" and (recipe := read_recipe(folder)):
            from shoal.vectors.transformer.quantised import QuantisedBert

            return QuantisedBert(recipe)
        from shoal.vectors.transformer.general import GeneralTransformer

        return GeneralTransformer(folder, device)
    except ShoalError:
        raise
    except Exception as error:  # Each library that reads one of the files has its own errors.
        raise ShoalError(
            f'The encoder "{name}" could not be loaded on {device} ({first_line(error)}). Check the files in {folder}.'
        ) from error
