"""Find a model's files: in a folder, in the hub's cache, or failing those on the hub."""

import json
import re
import warnings
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PurePosixPath

from shoal.errors import ShoalError, ShoalWarning, first_line
from shoal.progress import say

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
BEST_ENGLISH = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_TONE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# The commit to which each model is pinned. A saved model does not hold its encoder's weights, so these must not change.
COMMITS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    BEST_ENGLISH: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ENGLISH_TONE: "714eb0fa89d2f80546fda750413ed43d93601a13",
}
LATEST = "main"
SECONDS_TO_ANSWER = 10
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.codes"]
OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


def model_folder(name: str) -> Path:
    """The local folder of a model, which is named by a folder or by its name on the hub."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise ShoalError(f'There is no folder "{name}", and it is not the name of a model on the hub.')
    return hub_folder(name)


@cache
def hub_folder(name: str) -> Path:
    """The folder of a hub model, at its pinned commit if it has one, downloaded if need be.

    The answer is cached, so that a hub that does not answer is not waited for at every batch.
    """
    if name not in COMMITS:
        return _cached_or_downloaded(name, LATEST)
    try:
        return _cached_or_downloaded(name, COMMITS[name])
    except ShoalError:  # A mirror, or a cache that was carried to a machine with no network, may have only the latest.
        folder = _cached_or_downloaded(name, LATEST)
    if folder.name != COMMITS[name]:
        message = f"Commit {COMMITS[name]} of {name} could not be fetched, so {folder.name} stands in for it."
        warnings.warn(message, ShoalWarning, stacklevel=2)
    return folder


def _cached_or_downloaded(name: str, revision: str) -> Path:
    return cached_model(name, revision) or _download(name, revision)


def _download(name: str, revision: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError, RepositoryNotFoundError

    try:
        # A download retries for minutes, but this call gives up at once.
        listed = hub.model_info(name, revision=revision, timeout=SECONDS_TO_ANSWER).siblings or []
        say(f"Fetching {name} from the model hub.")
        fetch = partial(hub.snapshot_download, name, ignore_patterns=OTHER_RUNTIMES)
        folder = Path(fetch(revision=revision, allow_patterns=SMALL_FILES))
        with suppress(EntryNotFoundError):  # A bare transformers model has none. The cache remembers this answer.
            hub.hf_hub_download(name, "modules.json", revision=folder.name)
        # The weights come last, so that a folder with weights is complete. They are fetched by commit, as a branch may
        # move meanwhile.
        fetch(revision=folder.name, allow_patterns=_weight_files([file.rfilename for file in listed]))
        return folder
    except RepositoryNotFoundError:  # This error's first line gives only the status, which is often 401.
        raise ShoalError(
            f'"{name}" is not a folder, and the model hub has no such model that is open to you. Check the name, '
            "which has the form OWNER/MODEL. For a private or gated model, set HF_TOKEN."
        ) from None
    except Exception as error:  # What the hub's client raises depends on its version and its HTTP library.
        raise ShoalError(
            f'"{name}" is not a folder, and could not be fetched from the model hub ({first_line(error)}). '
            "Check the name and the connection."
        ) from None


def _weight_files(files: list[str]) -> list[str]:
    """The weight files to download: each module's safetensors, or else its PyTorch files."""
    paths = [PurePosixPath(file) for file in files]
    safetensors = [path for path in paths if path.match("model*.safetensors")]
    covered = {path.parent for path in safetensors}
    others = [path for path in paths if path.match("pytorch_model*.bin") and path.parent not in covered]
    return [str(path) for path in safetensors + others]


def cached_model(name: str, revision: str) -> Path | None:
    """The cached folder of a model's branch or commit, or None if it is missing or incomplete."""
    branch = _cache_folder(name) / "refs" / revision
    folder = _cache_folder(name) / "snapshots" / (branch.read_text().strip() if branch.is_file() else revision)
    return folder if _is_complete(folder) else None


def cached_commits(name: str) -> list[Path]:
    """The folder of each commit of a model that is complete in the cache."""
    return sorted(filter(_is_complete, _cache_folder(name).glob("snapshots/*")))


def _cache_folder(name: str) -> Path:
    """A model's folder in the hub's cache, by the cache's documented layout.

    The hub's client is not asked, as it imports an HTTP library, and takes a partial download for a complete one.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def _is_complete(folder: Path) -> bool:
    """Whether a cached commit has its tokeniser, the files of every module, and the weights."""
    try:
        is_bare = (folder.parents[1] / ".no_exist" / folder.name / "modules.json").exists() or _is_classifier(folder)
        modules = [] if is_bare else json.loads((folder / "modules.json").read_bytes())
        first = folder / modules[0]["path"] if modules else folder
        has_tokenizer = any(any(first.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))
        # The client makes a module's folder before it has a file to put there.
        has_rest = all(
            any((folder / module["path"]).iterdir()) for module in modules if "Normalize" not in module["type"]
        )
        weighted = [first, *(folder / module["path"] for module in modules if module["type"].endswith("Dense"))]
        return has_tokenizer and has_rest and all(map(_has_weights, weighted))
    except (OSError, ValueError):
        return False


def _is_classifier(folder: Path) -> bool:
    config = folder / "config.json"
    return config.is_file() and "ForSequenceClassification" in config.read_text(encoding="utf-8")


def _has_weights(module: Path) -> bool:
    for weights in ("model.safetensors", "pytorch_model.bin"):
        index = module / f"{weights}.index.json"
        shards = json.loads(index.read_bytes())["weight_map"].values() if index.is_file() else [weights]
        if all((module / shard).is_file() for shard in set(shards)):
            return True
    return False
