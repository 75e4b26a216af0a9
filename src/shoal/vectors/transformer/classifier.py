"""Run a model that classifies texts, such as one for sentiment, on the encoders' runtimes where it can be."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from shoal.arrays import Floats
from shoal.errors import ShoalError, first_line
from shoal.progress import Advance
from shoal.vectors.transformer.hub import model_folder
from shoal.vectors.transformer.recipe import Recipe, clip, digest_weights, map_weights

MAX_TOKENS, TEXTS_IN_BATCH = 256, 32
AS_IN_BERT = {
    "distilbert.": "", "roberta.": "", "bert.": "", "transformer.layer": "encoder.layer",
    "q_lin": "self.query", "k_lin": "self.key", "v_lin": "self.value", "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm", "output_layer_norm": "output.LayerNorm",
    "ffn.lin1": "intermediate.dense", "ffn.lin2": "output.dense",
}  # fmt: skip
# Each family's head: a hidden layer over the first token, its activation, and the layer that gives the logits.
HEADS: dict[str, tuple[str, Callable[[Floats], Floats], str]] = {
    "bert": ("pooler.dense", np.tanh, "classifier"),
    "distilbert": ("pre_classifier", partial(np.maximum, 0), "classifier"),
    "roberta": ("classifier.dense", np.tanh, "classifier.out_proj"),
    "xlm-roberta": ("classifier.dense", np.tanh, "classifier.out_proj"),
}


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    fingerprint: str
    logits: Callable[[Sequence[str], Advance], Floats]  # (texts, labels)


@cache
def load_classifier(name: str, device: str = "cpu") -> Classifier:
    """`name` is a folder, or a model on the hub."""
    folder = model_folder(name)
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if not any(kind.endswith("ForSequenceClassification") for kind in config.get("architectures", ())):
            raise ShoalError(f'"{name}" is not a model that classifies texts.')
        labels = [label for _, label in sorted(config["id2label"].items(), key=lambda item: int(item[0]))]
        recipe = _read_recipe(folder, config)
        return Classifier(labels, digest_weights(folder), _fast(recipe, device) if recipe else _general(folder, device))
    except (OSError, KeyError, ValueError) as error:
        if isinstance(error, ShoalError):
            raise
        raise ShoalError(f'"{name}" could not be loaded ({first_line(error)}). Check the files in {folder}.') from None


def _read_recipe(folder: Path, config: dict[str, Any]) -> Recipe | None:
    family, tokenizer = config.get("model_type", ""), folder / "tokenizer_config.json"
    if (
        family not in HEADS
        or config.get("hidden_act", config.get("activation")) != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
        or (config.get("hidden_size") or config["dim"]) % 16
        or not (folder / "model.safetensors").is_file()
        or not any((folder / file).is_file() for file in ("tokenizer.json", "vocab.txt"))
    ):
        return None
    first = config.get("pad_token_id", 1) + 1 if "roberta" in family else 0
    weights = map_weights(folder / "model.safetensors")
    return Recipe(
        folder,
        family,
        {reduce(lambda name, names: name.replace(*names), AS_IN_BERT.items(), name): x for name, x in weights.items()},
        first_position=first,
        layers=config.get("num_hidden_layers") or config["n_layers"],
        heads=config.get("num_attention_heads") or config["n_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        pooling="cls",
        most_tokens=min(MAX_TOKENS, config["max_position_embeddings"] - first),
        lower_case=False,
        uncased=json.loads(tokenizer.read_bytes()).get("do_lower_case") if tokenizer.is_file() else None,
        prompt="",
    )


def _fast(recipe: Recipe, device: str) -> Callable[[Sequence[str], Advance], Floats]:
    if device == "cpu":
        from shoal.vectors.transformer.quantised import QuantisedBert

        pooled = QuantisedBert(recipe).pooled
    else:
        from shoal.vectors.transformer.half import HalfBert

        pooled = HalfBert(recipe, device).pooled
    hidden, activation, last = HEADS[recipe.family]

    def dense(x: Floats, name: str) -> Floats:
        """In double precision, so that no batch rounds a text to another answer."""
        return np.asarray(x @ recipe.weights[f"{name}.weight"].T.astype(np.float64) + recipe.weights[f"{name}.bias"])

    return lambda texts, advance: dense(activation(dense(pooled(texts, advance), hidden)), last)


def _general(folder: Path, device: str) -> Callable[[Sequence[str], Advance], Floats]:
    try:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
    except ImportError:
        raise ShoalError("This model needs transformers. Install it: pip install 'shoal[encoders]'.") from None
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder).to(device).requires_grad_(False)

    def logits(texts: Sequence[str], advance: Advance) -> Floats:
        found = []
        for start in range(0, len(texts), TEXTS_IN_BATCH):
            some = [clip(text, MAX_TOKENS) for text in texts[start : start + TEXTS_IN_BATCH]]
            ids = tokenizer(some, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            found.append(model(**ids.to(device)).logits.float().numpy(force=True))
            advance(len(some))
        return np.concatenate(found)

    return logits
