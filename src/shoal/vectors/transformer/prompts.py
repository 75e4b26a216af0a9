"""The words that some encoders were trained to see before each text."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shoal.arrays import Floats
from shoal.progress import Advance

if TYPE_CHECKING:
    from shoal.vectors.transformer.model import Transformer

E5_PROMPT = "query: "  # for any task but retrieval (Wang et al. 2022)


def prompt_of(name: str, folder: Path) -> str:
    """The prompt to put before each text: the model's own for clustering, or E5's, which its files do not name.

    It is empty for a model with a default prompt, which every runtime adds by itself.
    """
    file = folder / "config_sentence_transformers.json"
    settings = json.loads(file.read_bytes()) if file.is_file() else {}
    prompts = {task.lower(): prompt for task, prompt in (settings.get("prompts") or {}).items()}
    if settings.get("default_prompt_name"):
        return ""
    is_e5 = re.search(r"\be5-(small|base|large)(?!.*instruct)", Path(name).name) or prompts.get("query") == E5_PROMPT
    return prompts.get("clustering") or (E5_PROMPT if is_e5 else "")


class Prompted:
    """A `Transformer` that puts a prompt before each text, and passes it to another."""

    def __init__(self, bare: "Transformer", prompt: str) -> None:
        self.bare, self.prompt, self.dimensions = bare, prompt, bare.dimensions

    @property
    def fingerprint(self) -> str:
        return f"{self.bare.fingerprint}-prompted"

    def fits(self, text: str) -> bool:
        return self.bare.fits(self.prompt + text)

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        return self.bare.encode([self.prompt + text for text in texts], advance)
