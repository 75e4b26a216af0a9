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
    """One file of a corpus to download."""

    url: str
    """The http:// or https:// address of the file."""
    sha256: str | None = None
    """The checksum that the file must have. Without one, Shoal only checks that the file can be read."""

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
    """Where a corpus's texts come from, and how they are read.

    The settings from `text` to `window` are only for the reader "files", which detects what is not given. A column is
    given by its name, a unique part of its name, or its position from 1.
    """

    reader: Reader
    """How the corpus is read. `files` reads your own files; any other reads the public corpus of that name."""
    files: dict[str, RemoteFile] = Field(default_factory=dict)
    """Files to download in place of the reader's built-in ones, each under the name to save it as."""
    text: tuple[str, ...] = ()
    """The columns that hold the texts; with several, each filled cell is a text of its own. If none is given, Shoal
    takes the column named `text`, or the only one that reads as prose."""
    id: str | None = None
    """The column of ids; of the rows that share an id, only the first is kept. Without it, a row's id is its number,
    counted from 1 across the files."""
    label: str | None = None
    """The column of known labels, against which the clusters are scored."""
    coded: tuple[str, ...] = ()
    """The columns of codes that people gave, separated by `;`. An empty cell is a text that nobody has coded, and
    `none` is one to which no code applies."""
    time: str | None = None
    """The column of dates or times. The exports of WhatsApp, Slack and Twitter need none."""
    where: tuple[str, ...] = ()
    """Conditions that pick the rows to read, each `COL=VALUE`, or `COL=` for an empty cell. Values of one column are
    alternatives, and different columns must all match."""
    date_order: DateOrder | None = None
    """Whether a date such as 03/04/2024 has its day or its month first. Without it, Shoal infers the order from the
    other dates, and asks if they do not settle it."""
    encoding: str | None = None
    """The character encoding of text files, such as `windows-1252`. Without it, the encoding is detected."""
    delimiter: str | None = None
    """What separates the fields of a text file: one character, `tab`, or `none` to read each line as a text. Without
    it, the delimiter is detected."""
    sheet: tuple[str, ...] = ()
    """The sheets of a workbook to read, by name or by position from 1. If none is given, Shoal takes the only visible
    sheet with rows, or one at least three times as long as any other."""
    header: bool | None = None
    """Whether a table has a header row. Without this setting, the header is detected."""
    origins: tuple[Origin, ...] = ()
    """The buckets, web addresses and databases that a project fetches texts from at each refresh."""
    window: PositiveInt | None = None
    """Keep only the texts of this many days, ending on the day of the newest text. A text with no date is kept."""
    train_fraction: float = Field(0.0, ge=0, le=1)
    """The share of each label's texts that the method `attention` may learn from. No run is scored on those texts."""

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
        return tuple(map(_position_as_string, text if isinstance(text, list | tuple) else [text]))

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
        return _position_as_string(column)

    @field_validator("origins")
    @classmethod
    def _require_distinct_urls(cls, origins: tuple[Origin, ...]) -> tuple[Origin, ...]:
        for url, count in Counter(origin.url for origin in origins).items():
            if count > 1:  # Both would be fetched into one folder, and each would take the other's rows for its own.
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


def _position_as_string(column: Any) -> Any:
    """A column's position as a string, since YAML gives it as a number. Any other value is unchanged."""
    return str(column) if type(column) is int else column
