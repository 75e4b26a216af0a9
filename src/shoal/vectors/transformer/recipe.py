"""Read what a sentence-transformers folder asks for, if the fast runtime can do all of it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shoal.arrays import Floats
from shoal.vectors.transformer.weights import digest_weights, map_weights

KNOWN_INPUT_SETTINGS = {"max_seq_length", "do_lower_case", "transformer_task", "modality_config", "module_output_name"}


@dataclass(frozen=True)
class Recipe:
    folder: Path
    weights: dict[str, Floats]
    layers: int
    heads: int
    epsilon: float
    pooling: str
    most_tokens: int
    lower_case: bool
    uncased: bool | None  # transformers lets this overrule tokenizer.json.
    prompt: str


def fingerprint(folder: Path) -> str:
    """A digest of a model's weights and, for a plain BERT, of how it reads and pools a text."""
    recipe = read_recipe(folder)
    use = recipe and (recipe.pooling, recipe.most_tokens, recipe.lower_case, recipe.prompt)
    return hashlib.sha256(f"{digest_weights(folder)}{use}".encode()).hexdigest()[:16]


def read_recipe(folder: Path) -> Recipe | None:
    """None unless the model is a plain BERT, followed by mean or CLS pooling."""

    def read(file: str) -> Any:
        return json.loads((folder / file).read_bytes()) if (folder / file).is_file() else {}

    modules = {module["type"].rpartition(".")[2]: module["path"] for module in read("modules.json")}
    if modules.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        return None
    if not all((folder / file).is_file() for file in ("model.safetensors", "tokenizer.json")):
        return None
    bert, pooling = read("config.json"), read(f"{modules['Pooling']}/config.json")
    inputs, prompts = read("sentence_bert_config.json"), read("config_sentence_transformers.json")
    tokens, weights = read("tokenizer_config.json"), map_weights(folder / "model.safetensors")
    prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name")) or ""
    mode = pooling.get("pooling_mode") or "+".join(
        key.split("_")[2] for key, on in pooling.items() if key.startswith("pooling_mode_") and on
    )
    if (
        (bert.get("model_type"), bert.get("hidden_act")) != ("bert", "gelu")
        or bert.get("position_embedding_type", "absolute") != "absolute"
        or bert.get("is_decoder")
        or bert["hidden_size"] % 16
        or "auto_map" in bert
        or "embeddings.word_embeddings.weight" not in weights
        or mode not in ("mean", "cls")
        or pooling.get("pooling_mode_mean_sqrt_len_tokens")
        or (prompt and not pooling.get("include_prompt", True))
        or prompts.get("truncate_dim")
        or prompts.get("model_type", "SentenceTransformer") != "SentenceTransformer"
        or tokens.get("truncation_side") == "left"
        or any(value and key not in KNOWN_INPUT_SETTINGS for key, value in inputs.items())
    ):
        return None
    positions = bert["max_position_embeddings"]
    most_tokens = inputs.get("max_seq_length") or tokens.get("model_max_length", positions)
    return Recipe(
        folder,
        weights,
        layers=bert["num_hidden_layers"],
        heads=bert["num_attention_heads"],
        epsilon=bert.get("layer_norm_eps", 1e-12),
        pooling=mode,
        most_tokens=int(min(most_tokens, positions)),
        lower_case=inputs.get("do_lower_case", False),
        uncased=tokens.get("do_lower_case"),
        prompt=prompt,
    )
