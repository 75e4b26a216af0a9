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

MAX_TOKENS = 256  # of one text
TEXTS_IN_BATCH = 32
# Replacements that turn the names of other families' weights into BERT's.
TO_BERT_NAMES = {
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
    """A loaded text classifier: its labels, a digest of its weights, and a function from texts to logits."""

    labels: list[str]
    fingerprint: str
    logits: Callable[[Sequence[str], Advance], Floats]  # (texts, labels)


@cache
def load_classifier(name: str, device: str = "cpu") -> Classifier:
    """Load a text classifier from a folder or the hub. A process loads each once."""
    folder = model_folder(name)
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if not any(kind.endswith("ForSequenceClassification") for kind in config.get("architectures", ())):
            raise ShoalError(f'"{name}" is not a model that classifies texts.')
        labels = [label for _, label in sorted(config["id2label"].items(), key=lambda item: int(item[0]))]
        recipe = _read_recipe(folder, config)
        return Classifier(
            labels, digest_weights(folder), _fast_logits(recipe, device) if recipe else _general_logits(folder, device)
        )
    except (OSError, KeyError, ValueError) as error:
        if isinstance(error, ShoalError):
            raise
        raise ShoalError(f'"{name}" could not be loaded ({first_line(error)}). Check the files in {folder}.') from None


def _read_recipe(folder: Path, config: dict[str, Any]) -> Recipe | None:
    """A classifier's recipe, or None if the fast runtimes cannot run it."""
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
    first_position = config.get("pad_token_id", 1) + 1 if "roberta" in family else 0
    weights = map_weights(folder / "model.safetensors")
    return Recipe(
        folder,
        family,
        {
            reduce(lambda name, names: name.replace(*names), TO_BERT_NAMES.items(), name): x
            for name, x in weights.items()
        },
        first_position=first_position,
        layers=config.get("num_hidden_layers") or config["n_layers"],
        heads=config.get("num_attention_heads") or config["n_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        pooling="cls",
        max_tokens=min(MAX_TOKENS, config["max_position_embeddings"] - first_position),
        lower_case=False,
        uncased=json.loads(tokenizer.read_bytes()).get("do_lower_case") if tokenizer.is_file() else None,
        prompt="",
    )


def _fast_logits(recipe: Recipe, device: str) -> Callable[[Sequence[str], Advance], Floats]:
    """A function from texts to logits, with the body on Shoal's own runtime and the head in numpy."""
    if device == "cpu":
        from shoal.vectors.transformer.quantised import QuantisedBert

        pooled = QuantisedBert(recipe).pooled
    else:
        from shoal.vectors.transformer.half import HalfBert

        pooled = HalfBert(recipe, device).pooled
    hidden, activation, last = HEADS[recipe.family]

    def dense(x: Floats, name: str) -> Floats:
        """Apply a linear layer in double precision, so that a batch's rounding cannot change a text's label."""
        return np.asarray(x @ recipe.weights[f"{name}.weight"].T.astype(np.float64) + recipe.weights[f"{name}.bias"])

    return lambda texts, advance: dense(activation(dense(pooled(texts, advance), hidden)), last)


def _general_logits(folder: Path, device: str) -> Callable[[Sequence[str], Advance], Floats]:
    """A function from texts to logits for any other model, through the transformers library."""
    try:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
    except ImportError:
        raise ShoalError("This model needs transformers. Install it: pip install 'shoal[encoders]'.") from None
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder).to(device).requires_grad_(False)

    def logits(texts: Sequence[str], advance: Advance) -> Floats:
        by_batch = []
        for start in range(0, len(texts), TEXTS_IN_BATCH):
            batch = [clip(text, MAX_TOKENS) for text in texts[start : start + TEXTS_IN_BATCH]]
            ids = tokenizer(batch, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            by_batch.append(model(**ids.to(device)).logits.float().numpy(force=True))
            advance(len(batch))
        return np.concatenate(by_batch)

    return logits
