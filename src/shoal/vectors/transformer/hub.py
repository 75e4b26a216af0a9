"""Find a model's files: in a folder, in the hub's cache, or failing those on the hub."""

import json
import re
from contextlib import suppress
from functools import cache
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
    from huggingface_hub import try_to_load_from_cache

    config, modules = (try_to_load_from_cache(name, file) for file in ("config.json", "modules.json"))
    if not isinstance(config, str) or modules is None:  # A file that is known not to exist is neither.
        return None
    folder = Path(config).parent
    needed = ["tokenizer_config.json"]
    if isinstance(modules, str):
        listed = json.loads(Path(modules).read_bytes())
        needed += [f"{module['path']}/config.json" for module in listed if module["type"].endswith("Pooling")]
    has_weights = any(folder.glob("*.safetensors")) or any(folder.glob("*.bin"))
    return folder if has_weights and all((folder / file).is_file() for file in needed) else None


@cache
def _download(name: str) -> Path:
    import huggingface_hub as hub

    try:
        # A download retries for minutes, but this call gives up at once.
        files = [file.rfilename for file in hub.model_info(name, timeout=SECONDS_TO_ANSWER).siblings or []]
        files = [file for file in files if not file.startswith(OTHER_RUNTIMES)]
        say(f"Fetching {name} from the model hub.")
        if "modules.json" not in files:
            with suppress(hub.errors.EntryNotFoundError):
                hub.hf_hub_download(name, "modules.json")  # The cache remembers that there is none.
        # The model's own weights come last, so that where they are, all else is.
        for file in [file for file in files if file.endswith(SMALL_FILES)] + _weights(files):
            hub.hf_hub_download(name, file)
        return Path(hub.hf_hub_download(name, "config.json")).parent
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
