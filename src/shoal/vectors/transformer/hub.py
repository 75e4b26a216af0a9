"""Find a model's files: in a folder, in the hub's cache, or failing those on the hub."""

import json
import re
from pathlib import Path, PurePosixPath

from shoal.errors import ShoalError
from shoal.progress import say

SECONDS_TO_ANSWER = 10
SMALL_FILES = (".json", ".txt", ".model")
OTHER_RUNTIMES = ("onnx/", "openvino/", "coreml/")


def model_folder(name: str) -> Path:
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise ShoalError(f'There is no folder "{name}", and it is not the name of a model on the hub.')
    return _cached(name) or _download(name)


def _cached(name: str) -> Path | None:
    """The model's folder in the cache, unless a download was cut short or took only a part."""
    # The client's own look-up imports its HTTP library, which takes as long as loading the model.
    from huggingface_hub.constants import HF_HUB_CACHE

    store = Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    try:
        commit = (store / "refs/main").read_text().strip()
        folder = store / "snapshots" / commit
        has_none = (store / ".no_exist" / commit / "modules.json").exists()
        modules = [] if has_none else json.loads((folder / "modules.json").read_bytes())
    except (OSError, ValueError):
        return None
    first = folder / modules[0]["path"] if modules else folder
    has_weights = any(first.glob("*.safetensors")) or any(first.glob("*.bin"))
    has_tokenizer = any(any(first.glob(pattern)) for pattern in ("tokenizer.json", "vocab.*", "*.model"))
    has_rest = all((folder / module["path"]).is_dir() for module in modules if "Normalize" not in module["type"])
    return folder if has_weights and has_tokenizer and has_rest else None


def _download(name: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError

    try:
        # A download retries for minutes, but this call gives up at once.
        files = [file.rfilename for file in hub.model_info(name, timeout=SECONDS_TO_ANSWER).siblings or []]
        files = [file for file in files if not file.startswith(OTHER_RUNTIMES)]
        say(f"Fetching {name} from the model hub.")
        try:
            index = hub.hf_hub_download(name, "modules.json")
        except EntryNotFoundError:  # A bare transformers model. The cache remembers this answer.
            index = hub.hf_hub_download(name, "config.json")
        # The model's own weights come last, so that where they are, all else is.
        for file in [file for file in files if file.endswith(SMALL_FILES)] + _weights(files):
            hub.hf_hub_download(name, file)
        return Path(index).parent
    except Exception as error:  # What the hub's client raises depends on its version and its HTTP library.
        raise ShoalError(
            f'"{name}" is not a folder, and could not be fetched from the model hub ({first_line(error)}). '
            "Check the name and the connection."
        ) from None


def _weights(files: list[str]) -> list[str]:
    """Each module's weights in one format, the innermost folders first."""
    paths = [PurePosixPath(file) for file in files]
    safe = [path for path in paths if path.match("model*.safetensors")]
    covered = {path.parent for path in safe}
    others = [path for path in paths if path.match("pytorch_model*.bin") and path.parent not in covered]
    return [str(path) for path in sorted(safe + others, key=lambda path: -len(path.parts))]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
