"""Read a sentence-transformers folder into a recipe: the weights and settings that the fast runtimes need."""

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
DTYPES = {"F32": "<f4", "F16": "<f2"}
BLOCK_BYTES = 1 << 20  # read at a time for a digest
FAMILIES = ("bert", "mpnet", "roberta", "xlm-roberta", "camembert")  # They differ only in how they encode positions.
TO_BERT_NAMES = {  # from the names of MPNet's weights
    "attn.q.": "self.query.",
    "attn.k.": "self.key.",
    "attn.v.": "self.value.",
    "attn.o.": "output.dense.",
    "attention.LayerNorm.": "attention.output.LayerNorm.",
}
RELATIVE_BIAS = "encoder.relative_attention_bias.weight"  # (32 distances, heads)


@dataclass(frozen=True)
class Recipe:
    """All that the fast runtimes need to run a BERT-like model: its weights, its sizes, and how it reads a text."""

    folder: Path
    family: str
    weights: dict[str, Floats]  # under BERT's names
    first_position: int
    layers: int
    heads: int
    epsilon: float
    pooling: str
    max_tokens: int
    lower_case: bool
    uncased: bool | None  # transformers lets this overrule tokenizer.json.
    prompt: str

    @property
    def positions(self) -> Floats:
        """The position and token-type embeddings to add to the token at each position: (positions, width)."""
        table = self.weights["embeddings.position_embeddings.weight"][self.first_position :].astype(np.float32)
        return np.asarray(table + self.weights.get("embeddings.token_type_embeddings.weight", [0])[0])

    @property
    def attention_bias(self) -> Floats | None:
        """MPNet's attention bias for the distance between two tokens (Song et al. 2020), or None for other models.

        Its shape is (1, heads, positions, positions).
        """
        if RELATIVE_BIAS not in self.weights:
            return None
        offsets = np.arange(self.max_tokens) - np.arange(self.max_tokens)[:, None]
        far_buckets = np.minimum(8 + 2 * np.log2(np.maximum(abs(offsets), 8) / 8), 15).astype(int)
        buckets = np.where(abs(offsets) < 8, abs(offsets), far_buckets) + 16 * (offsets > 0)
        return np.asarray(self.weights[RELATIVE_BIAS].T[None, :, buckets], np.float32)


def fingerprint(folder: Path) -> str:
    """A digest of a model's weights and, for a plain BERT, of how it reads and pools a text."""
    recipe = read_recipe(folder)
    is_bert = recipe and recipe.family == "bert"  # The first release had only BERT recipes, and its fingerprints stay.
    use = (recipe.pooling, recipe.max_tokens, recipe.lower_case, recipe.prompt) if recipe and is_bert else None
    return hashlib.sha256(f"{digest_weights(folder)}{use}".encode()).hexdigest()[:16]


def read_recipe(folder: Path) -> Recipe | None:
    """A model's recipe, or None if the fast runtimes cannot run the model exactly as its files ask.

    They need a model of one of the `FAMILIES`, followed by mean or CLS pooling.
    """

    def read(file: str) -> Any:
        return json.loads((folder / file).read_bytes()) if (folder / file).is_file() else {}

    modules = {module["type"].rpartition(".")[2]: module["path"] for module in read("modules.json")}
    if modules.keys() - {"Normalize"} != {"Transformer", "Pooling"}:
        return None
    if not all((folder / file).is_file() for file in ("model.safetensors", "tokenizer.json")):
        return None
    config, pooling = read("config.json"), read(f"{modules['Pooling']}/config.json")
    inputs, prompts = read("sentence_bert_config.json"), read("config_sentence_transformers.json")
    tokeniser = read("tokenizer_config.json")
    weights = map_weights(folder / "model.safetensors")
    prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name")) or ""
    mode = pooling.get("pooling_mode") or "+".join(
        key.split("_")[2] for key, on in pooling.items() if key.startswith("pooling_mode_") and on
    )
    if (
        config.get("model_type") not in FAMILIES
        or config.get("hidden_act") != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
        or config.get("is_decoder")
        or config["hidden_size"] % 16
        or "auto_map" in config
        or "embeddings.word_embeddings.weight" not in weights
        or mode not in ("mean", "cls")
        or pooling.get("pooling_mode_mean_sqrt_len_tokens")
        or (prompt and not pooling.get("include_prompt", True))
        or prompts.get("truncate_dim")
        or prompts.get("model_type", "SentenceTransformer") != "SentenceTransformer"
        or tokeniser.get("truncation_side") == "left"
        or any(value and key not in KNOWN_INPUT_SETTINGS for key, value in inputs.items())
    ):
        return None
    first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    positions = config["max_position_embeddings"] - first_position
    max_tokens = inputs.get("max_seq_length") or tokeniser.get("model_max_length", positions)
    return Recipe(
        folder,
        config["model_type"],
        {
            reduce(lambda name, names: name.replace(*names), TO_BERT_NAMES.items(), name): x
            for name, x in weights.items()
        },
        first_position=first_position,
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        pooling=mode,
        max_tokens=int(min(max_tokens, positions)),
        lower_case=inputs.get("do_lower_case", False),
        uncased=tokeniser.get("do_lower_case"),
        prompt=prompt,
    )


def clip(text: str, max_tokens: int) -> str:
    """Shorten a text to a length that still fills the model's window, and replace lone surrogates.

    A tokeniser reads all of a text before it truncates, and refuses lone surrogates.
    """
    return text.strip()[: max_tokens * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()


def map_weights(file: Path) -> dict[str, Floats]:
    """Memory-map the float tensors of a safetensors file, by name.

    The safetensors library would copy them, and a table of token embeddings can be 400 MB.
    """
    data = np.asarray(np.memmap(file, mode="r"))
    return {
        name: data[start:end].view(DTYPES[kind]).reshape(shape)
        for name, kind, shape, start, end in _tensors(file)
        if kind in DTYPES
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
                    for at in range(start, end, BLOCK_BYTES):
                        digest.update(stream.read(min(BLOCK_BYTES, end - at)))
    return digest.hexdigest()


def _tensors(file: Path) -> list[tuple[str, str, list[int], int, int]]:
    """Each tensor's name, type, shape, and start and end offsets in a safetensors file, sorted by name."""
    with file.open("rb") as stream:
        size = min(int.from_bytes(stream.read(8), "little"), file.stat().st_size)
        header = json.loads(stream.read(size))
    header.pop("__metadata__", None)
    return [
        (name, entry["dtype"], entry["shape"], 8 + size + entry["data_offsets"][0], 8 + size + entry["data_offsets"][1])
        for name, entry in sorted(header.items())
    ]
