"""The settings that say where a corpus comes from."""

import io
import re
from collections import Counter
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from shoal.corpora.origins.origin import Origin, without_secrets
from shoal.settings.section import Section

Reader = Literal[
    "docstrings", "trec", "trec_subset", "googlenews", "event", "crisislex", "stackoverflow", "stackexchange_dump",
    "drugs", "drugs_full", "files",
]  # fmt: skip
DateOrder = Literal["day-first", "month-first"]
NO_DELIMITER = "none"

_FILE_OPTIONS = (
    "text",
    "id",
    "label",
    "coded",
    "time",
    "where",
    "date_order",
    "encoding",
    "delimiter",
    "sheet",
    "header",
    "origins",
    "window",
)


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
    """A corpus's format. `files`, if given, replaces the catalogue's files for that reader.

    The settings from `text` to `window` are for the reader "files", which detects what is not given.
    A column is given by its name, a unique part of its name, or its position from 1.
    """

    reader: Reader
    files: dict[str, RemoteFile] = Field(default_factory=dict)
    text: tuple[str, ...] = ()
    id: str | None = None
    label: str | None = None
    coded: tuple[str, ...] = ()  # people's codes
    time: str | None = None
    where: tuple[str, ...] = ()  # each COL=VALUE
    date_order: DateOrder | None = None
    encoding: str | None = None
    delimiter: str | None = None  # one character, or "none" for one text a line
    sheet: tuple[str, ...] = ()
    header: bool | None = None
    origins: tuple[Origin, ...] = ()  # that a project fetches from
    window: PositiveInt | None = None  # days up to the newest text. Older texts are left out.
    train_fraction: float = Field(0.0, ge=0, le=1)  # of the labels: these are for training, and score nothing

    @field_validator("files")
    @classmethod
    def _require_plain_names(cls, files: dict[str, RemoteFile]) -> dict[str, RemoteFile]:
        for name in files:
            if not re.fullmatch(r"[^./\\:\0][^/\\:\0]*", name):
                raise ValueError(f'"{name}" is not a plain file name. Leave out folders and any leading dot.')
        return files

    @field_validator("text", "coded", "where", "sheet", mode="before")
    @classmethod
    def _accept_one_column(cls, text: Any) -> Any:
        if text is None:
            return ()
        return tuple(map(_spelt, text if isinstance(text, list | tuple) else [text]))

    @field_validator("where")
    @classmethod
    def _require_conditions(cls, where: tuple[str, ...]) -> tuple[str, ...]:
        for condition in where:
            if "=" not in condition or not condition.partition("=")[0].strip():
                raise ValueError(f'--where takes COL=VALUE, such as country=France, not "{condition}".')
        return where

    @field_validator("id", "label", "time", mode="before")
    @classmethod
    def _accept_a_position(cls, column: Any) -> Any:
        return _spelt(column)

    @field_validator("origins")
    @classmethod
    def _require_distinct_urls(cls, origins: tuple[Origin, ...]) -> tuple[Origin, ...]:
        for url, count in Counter(origin.url for origin in origins).items():
            if count > 1:  # They would share a folder, and each take the other's ids for its own.
                raise ValueError(f"{without_secrets(url, url)} is given {count} times. Join its queries with UNION.")
        return origins

    @field_validator("delimiter")
    @classmethod
    def _require_one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if delimiter not in (None, NO_DELIMITER) and not re.fullmatch(r'[^"\r\n\0]', delimiter or ""):
            raise ValueError(
                f'--delimiter takes one character other than a quote, such as ";" or "|", or else tab or none, '
                f'not "{delimiter}".'
            )
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _require_known_encoding(cls, encoding: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if encoding is None else encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f'"{encoding}" is not an encoding. Give --encoding a name such as utf-8, utf-16 or windows-1252.'
            ) from None
        return encoding

    @model_validator(mode="after")
    def _refuse_options_of_another_reader(self) -> Self:
        for option in _FILE_OPTIONS if self.reader != "files" else ():
            if getattr(self, option) not in (None, ()):
                raise ValueError(
                    f'"{option}" (--{option.replace("_", "-")}) is only for the reader "files", not "{self.reader}". '
                    "Remove it, or change the reader."
                )
        return self


def _spelt(column: Any) -> Any:
    """YAML gives a position as a number."""
    return str(column) if type(column) is int else column
