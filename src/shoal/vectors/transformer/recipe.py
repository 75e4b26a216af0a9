"""Read a sentence-transformers folder: its weights, and what it asks for, if the fast runtime can do all of it."""

import hashlib
import json
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from shoal.arrays import Floats

KNOWN_INPUT_SETTINGS = {"max_seq_length", "do_lower_case", "transformer_task", "modality_config", "module_output_name"}
CHARACTERS_PER_TOKEN = 32  # Far more than any prose has, so that the cut falls in what the model would not read.
TYPES = {"F32": "<f4", "F16": "<f2"}
BLOCK = 1 << 20
FAMILIES = ("bert", "mpnet", "roberta", "xlm-roberta", "camembert")  # They differ only in how they mark positions.
AS_IN_BERT = {  # MPNet's names
    "attn.q.": "self.query.",
    "attn.k.": "self.key.",
    "attn.v.": "self.value.",
    "attn.o.": "output.dense.",
    "attention.LayerNorm.": "attention.output.LayerNorm.",
}
RELATIVE = "encoder.relative_attention_bias.weight"  # (32 distances, heads)


@dataclass(frozen=True)
class Recipe:
    folder: Path
    family: str
    weights: dict[str, Floats]  # under BERT's names
    first_position: int
    layers: int
    heads: int
    epsilon: float
    pooling: str
    most_tokens: int
    lower_case: bool
    uncased: bool | None  # transformers lets this overrule tokenizer.json.
    prompt: str

    @property
    def positions(self) -> Floats:
        """What is added to the token at each place: (places, width)."""
        table = self.weights["embeddings.position_embeddings.weight"][self.first_position :].astype(np.float32)
        return np.asarray(table + self.weights.get("embeddings.token_type_embeddings.weight", [0])[0])

    @property
    def attention_bias(self) -> Floats | None:
        """MPNet's, by how far apart two tokens are (Song et al. 2020): (1, heads, places, places)."""
        if RELATIVE not in self.weights:
            return None
        ahead = np.arange(self.most_tokens) - np.arange(self.most_tokens)[:, None]
        far = np.minimum(8 + 2 * np.log2(np.maximum(abs(ahead), 8) / 8), 15).astype(int)
        buckets = np.where(abs(ahead) < 8, abs(ahead), far) + 16 * (ahead > 0)
        return np.asarray(self.weights[RELATIVE].T[None, :, buckets], np.float32)


def fingerprint(folder: Path) -> str:
    """A digest of a model's weights and, for a plain BERT, of how it reads and pools a text."""
    recipe = read_recipe(folder)
    is_bert = recipe and recipe.family == "bert"  # The first release read no other, and its fingerprints must hold.
    use = (recipe.pooling, recipe.most_tokens, recipe.lower_case, recipe.prompt) if recipe and is_bert else None
    return hashlib.sha256(f"{digest_weights(folder)}{use}".encode()).hexdigest()[:16]


def read_recipe(folder: Path) -> Recipe | None:
    """None unless the model is of one of the `FAMILIES`, followed by mean or CLS pooling."""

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
        bert.get("model_type") not in FAMILIES
        or bert.get("hidden_act") != "gelu"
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
    first = 0 if bert["model_type"] == "bert" else bert.get("pad_token_id", 1) + 1
    positions = bert["max_position_embeddings"] - first
    most_tokens = inputs.get("max_seq_length") or tokens.get("model_max_length", positions)
    return Recipe(
        folder,
        bert["model_type"],
        {reduce(lambda name, names: name.replace(*names), AS_IN_BERT.items(), name): x for name, x in weights.items()},
        first_position=first,
        layers=bert["num_hidden_layers"],
        heads=bert["num_attention_heads"],
        epsilon=bert.get("layer_norm_eps", 1e-12),
        pooling=mode,
        most_tokens=int(min(most_tokens, positions)),
        lower_case=inputs.get("do_lower_case", False),
        uncased=tokens.get("do_lower_case"),
        prompt=prompt,
    )


def clip(text: str, most_tokens: int) -> str:
    """A tokenizer reads all of a text before it truncates, and refuses lone surrogates."""
    return text.strip()[: most_tokens * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()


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
