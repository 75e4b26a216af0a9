"""Load a sentence encoder into the fastest runtime that it and the machine allow."""

import gc
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from shoal.arrays import Floats
from shoal.errors import ShoalError, first_line
from shoal.progress import Advance
from shoal.vectors.transformer.hub import cached_commits, hub_folder, model_folder
from shoal.vectors.transformer.prompts import Prompted, prompt_of
from shoal.vectors.transformer.recipe import FAMILIES, fingerprint, read_recipe


class Transformer(Protocol):
    dimensions: int

    @property
    def fingerprint(self) -> str:
        """It changes with the weights and their use, and is the same from the hub or a folder, on any device."""

    def fits(self, text: str) -> bool:
        """Whether it reads all of this text."""

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        """Rows of length 1, in float32: (texts, dimensions). Each depends on its text alone, up to rounding."""


def load_transformer(name: str, device: str = "cpu", families: tuple[str, ...] = FAMILIES) -> Transformer:
    """`name` is a folder, or a model on the hub. Only `families` take the fast paths. A process loads each once."""
    try:
        return _with_prompt(name, model_folder(name), device, families)
    except ShoalError as error:
        raise ShoalError(
            f"{error} Or set encoder to a local folder that holds a sentence-transformers model, or do without one: "
            "`encoder: none` (--set encoder=none)."
        ) from None


def reload_transformer(name: str, device: str, wanted: str, families: tuple[str, ...] = FAMILIES) -> Transformer:
    """The model as it was when its fingerprint was `wanted`. Any program can move the hub's cache to a later commit."""
    if (transformer := load_transformer(name, device, families)).fingerprint == wanted:
        return transformer
    if isinstance(transformer, Prompted) and transformer.bare.fingerprint == wanted:
        return transformer.bare  # A model that was fitted without its prompt stays without.
    weights, _, is_prompted = wanted.partition("-")
    for folder in cached_commits(name):
        if fingerprint(folder) == weights:
            return (_with_prompt if is_prompted else _load)(name, folder, device, families)
    raise ShoalError(
        f"The encoder {name} has changed since this model was fitted, so its vectors no longer suit the clusters. "
        "Put the earlier weights back (from the hub: hf download NAME --revision COMMIT), or fit again."
    )


def unload_transformers() -> None:
    """Give their memory back, for a process that has other work ahead."""
    _with_prompt.cache_clear()
    _load.cache_clear()
    hub_folder.cache_clear()
    gc.collect()


@cache
def _with_prompt(name: str, folder: Path, device: str, families: tuple[str, ...]) -> Transformer:
    bare, prompt = _load(name, folder, device, families), prompt_of(name, folder)
    return Prompted(bare, prompt) if prompt else bare


@cache
def _load(name: str, folder: Path, device: str, families: tuple[str, ...]) -> Transformer:
    try:
        recipe = found if (found := read_recipe(folder)) and found.family in families else None
        if recipe and device == "cpu":
            from shoal.vectors.transformer.quantised import QuantisedBert

            return QuantisedBert(recipe)
        if recipe:
            from shoal.vectors.transformer.half import HalfBert

            return HalfBert(recipe, device)
        from shoal.vectors.transformer.general import GeneralTransformer

        return GeneralTransformer(folder, device)
    except ShoalError:
        raise
    except Exception as error:  # Each library that reads one of the files has its own errors.
        if device != "cpu" and isinstance(error, RuntimeError):
            raise  # The GPU's, which `on_device` deals with.
        raise ShoalError(
            f'The encoder "{name}" could not be loaded on {device} ({first_line(error)}). Check the files in {folder}.'
        ) from error
