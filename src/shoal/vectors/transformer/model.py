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
    """A loaded sentence encoder, on any of the runtimes."""

    dimensions: int

    @property
    def fingerprint(self) -> str:
        """A digest of the weights and of how they are used, the same from the hub or a folder, on any device."""

    def fits(self, text: str) -> bool:
        """Whether the whole text fits in the model's window."""

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        """Each text's unit vector, in float32: (texts, dimensions). Up to rounding, no other text affects it."""


def load_transformer(name: str, device: str = "cpu", families: tuple[str, ...] = FAMILIES) -> Transformer:
    """Load a sentence encoder from a folder or the hub. A process loads each once.

    Only a model of one of the `families` runs on the fast runtimes.
    """
    try:
        return _with_prompt(name, model_folder(name), device, families)
    except ShoalError as error:
        raise ShoalError(
            f"{error} Or set encoder to a local folder that holds a sentence-transformers model, or do without one: "
            "`encoder: none` (--set encoder=none)."
        ) from None


def reload_transformer(name: str, device: str, wanted: str, families: tuple[str, ...] = FAMILIES) -> Transformer:
    """Load the version of an encoder that has the `wanted` fingerprint, or raise an error.

    Every cached commit is tried, as any program can move the hub's cache on to a later one.
    """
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
    """Free the memory of the loaded encoders, for a process that has other work ahead."""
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
        recipe = read_recipe(folder)
        if recipe and recipe.family not in families:
            recipe = None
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
            raise  # A failure of the GPU, which `on_device` deals with.
        raise ShoalError(
            f'The encoder "{name}" could not be loaded on {device} ({first_line(error)}). Check the files in {folder}.'
        ) from error
