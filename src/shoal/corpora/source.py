"""The settings that say where a corpus comes from."""

import re
from typing import Literal

from pydantic import Field, field_validator

from shoal.section import Section

Reader = Literal[
    "docstrings", "trec", "googlenews", "event", "crisislex", "stackoverflow", "stackexchange_dump", "drugs",
    "drugs_full",
]  # fmt: skip


class RemoteFile(Section):
    url: str
    sha256: str | None = None

    @field_validator("url")
    @classmethod
    def _require_http(cls, url: str) -> str:
        if not re.match(r"https?://[^/\s]", url, re.IGNORECASE):
            raise ValueError(f'"{url}" is not an address that starts with http:// or https://.')
        return url

    @field_validator("sha256")
    @classmethod
    def _require_digest(cls, sha256: str | None) -> str | None:
        if sha256 is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", sha256):
            raise ValueError(f'"{sha256}" is not a SHA-256, which has 64 hexadecimal digits.')
        return sha256 and sha256.lower()


class Source(Section):
    """A corpus's format. `files`, if given, replaces the catalogue's files for that reader."""

    reader: Reader
    files: dict[str, RemoteFile] = Field(default_factory=dict)

    @field_validator("files")
    @classmethod
    def _require_plain_names(cls, files: dict[str, RemoteFile]) -> dict[str, RemoteFile]:
        for name in files:
            if not re.fullmatch(r"[^./\\:\0][^/\\:\0]*", name):
                raise ValueError(f'"{name}" is not a plain file name. Leave out folders and any leading dot.')
        return files
