"""Find and replace the words of erased texts, where no row number says where they are."""

import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ruamel.yaml.error import YAMLError

from shoal.corpora.schema import ERASED
from shoal.edits.yaml_text import YamlText
from shoal.store.layout import CODED, EDITS

TELLING = 16  # characters. A shorter text is looked for only as a whole value, since any file could hold it by chance.
UNTOUCHED = ("dvc.lock", "dvc.yaml", "params.yaml")


def _spellings(text: str) -> tuple[str, ...]:
    """As plain text, HTML, CSV, JSON, and JSON within a page."""
    in_page = json.dumps(text, ensure_ascii=False)[1:-1].replace("<", r"\u003c")
    return text, html.escape(text), text.replace('"', '""'), json.dumps(text)[1:-1], in_page


class Wordings:
    """They must be the words of no other text."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = sorted({" ".join(text.split()) for text in texts} - {""}, key=len, reverse=True)

    @cached_property
    def _in_values(self) -> re.Pattern[str]:
        spelt = [(r"\s+".join(map(re.escape, text.split())), len(text) < TELLING) for text in self.texts]
        return re.compile("|".join(rf"^\s*{one}\s*$" if is_short else one for one, is_short in spelt) or "(?!)", re.I)

    @cached_property
    def _in_bytes(self) -> re.Pattern[bytes]:
        forms = {form for text in self.texts if len(text) >= TELLING for form in _spellings(text)}
        words = (map(re.escape, form.encode(errors="replace").split()) for form in sorted(forms, key=len, reverse=True))
        return re.compile(b"|".join(rb"(?:\s|\\[nrt])+".join(each) for each in words) or b"(?!)")

    def are_in(self, value: Any) -> bool:
        if isinstance(value, dict | list | tuple):
            return any(map(self.are_in, value.values() if isinstance(value, dict) else value))
        if isinstance(value, bytes):
            return bool(self._in_bytes.search(value))
        return isinstance(value, str) and bool(self._in_values.search(value))

    def out_of(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.out_of(one) for key, one in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.out_of, value))
        if isinstance(value, bytes):
            return self._in_bytes.sub(ERASED.encode(), value)
        return self._in_values.sub(ERASED, value) if isinstance(value, str) else value

    def out_of_file(self, name: str, content: bytes) -> bytes:
        """An edit or a code of such a text goes whole. A file that is not plain text is left, as it would break."""
        if name in UNTOUCHED or name.endswith(".dvc"):
            return content
        if name.endswith((".yaml", ".yml")):
            with suppress(YAMLError, UnicodeError):
                if self.are_in((text := YamlText(content)).values):
                    for section in {EDITS: ["move_texts", "set_aside_texts"], CODED: ["coded"]}.get(name, ()):
                        text.drop(section, self.are_in)
                    text.rewrite(self.out_of)
                    content = bytes(text)
        return content if b"\0" in content else bytes(self.out_of(content))
