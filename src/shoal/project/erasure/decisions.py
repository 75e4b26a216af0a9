"""Take the entries about erased texts out of edits.yaml and coded.yaml."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from ruamel.yaml.error import YAMLError

from shoal.corpora.fingerprints import digest
from shoal.edits.keys import key_of_digest
from shoal.edits.yaml_text import YamlText
from shoal.store.layout import CODED, EDITS

SECTIONS = {EDITS: ["move_texts", "set_aside_texts", "tones"], CODED: ["coded"]}


def without_quotations(name: str, content: bytes, quotations: Collection[str], by_key: bool = True) -> bytes:
    """The content of edits.yaml or coded.yaml without its entries about erased texts. Other files come back unchanged.

    `quotations` are the texts' hashes. With `by_key`, the entries that have only a text's key go too.
    """
    keys = set(map(key_of_digest, quotations)) if by_key else set()
    dropped = []

    def is_erased(entry: Any) -> bool:
        text = str(entry.get("text") if isinstance(entry, dict) else entry)
        dropped.append(text in keys or digest(text) in quotations)
        return dropped[-1]

    with suppress(YAMLError, UnicodeError):
        if name in SECTIONS and content.strip():
            for key in map(str.encode, keys):  # An entry may have many keys, and keeps the others.
                content = re.sub(rb"%b (?=key-)|(?<=key-.{16}) %b" % (key, key), b"", content)
            file = YamlText(content)
            for section in SECTIONS[name]:
                file.drop(section, is_erased)
            return bytes(file) if any(dropped) else content
    return content
