"""The models in the hub's cache.

It is read by its documented layout. The client's own look-up imports an HTTP library, which takes as long as loading
a model, and does not tell a whole model from a part of one.
"""

import json
from pathlib import Path


def cached_model(name: str, revision: str) -> Path | None:
    """The folder of a branch or a commit, unless its download was cut short or took only a part."""
    branch = _store(name) / "refs" / revision
    folder = _store(name) / "snapshots" / (branch.read_text().strip() if branch.is_file() else revision)
    return folder if _is_whole(folder) else None


def cached_commits(name: str) -> list[Path]:
    """The folder of every commit that is there in full."""
    return sorted(filter(_is_whole, _store(name).glob("snapshots/*")))


def _store(name: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def _is_whole(folder: Path) -> bool:
    try:
        is_bare = (folder.parents[1] / ".no_exist" / folder.name / "modules.json").exists()
        modules = [] if is_bare else json.loads((folder / "modules.json").read_bytes())
        first = folder / modules[0]["path"] if modules else folder
        has_tokenizer = any(any(first.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))
        # The client makes a module's folder before it has a file to put there.
        has_rest = all(any((folder / each["path"]).iterdir()) for each in modules if "Normalize" not in each["type"])
        return has_tokenizer and has_rest and _has_weights(first)
    except (OSError, ValueError):
        return False


def _has_weights(module: Path) -> bool:
    for weights in ("model.safetensors", "pytorch_model.bin"):
        index = module / f"{weights}.index.json"
        shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else [weights]
        if all((module / shard).is_file() for shard in set(shards)):
            return True
    return False
