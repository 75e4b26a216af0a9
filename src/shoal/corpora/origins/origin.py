"""The settings of an origin, from which texts are fetched. Its credentials are never stored or printed."""

import hashlib
import os
import re
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from pydantic import PositiveFloat, field_validator, model_validator

from shoal.errors import ShoalError
from shoal.settings.section import Section

_URL = re.compile(r"[a-zA-Z][\w+.-]+://.*", re.DOTALL)
_VARIABLE = re.compile(r"env:(\w+)")
_SECRET_VARIABLE = r"pass|pwd|secret|token|key|sig|credential|auth"
_SECRET_WORD = r"pass(?:word|wd|phrase)?|pwd|secret|token|key(?:id)?|sig(?:nature)?|credentials?|auth(?:orization)?|jwt"
_PARAMETER = rf"[?&;=](?:[\w-]*(?:{_SECRET_WORD})(?![a-z])[\w-]*|code)=([^&;]+)"  # Not ?author=, or ?keyword=.
_SECRET_IN_URL = re.compile(rf"://[^/:]*:(.+)@|://([^/:@]{{20,}})@|{_PARAMETER}", re.IGNORECASE)
_HARMLESS_VARIABLE = re.compile(r"(OLD)?PWD|GIT_AUTHOR_\w+")
DATABASES = ("postgresql", "postgres", "mysql", "mariadb", "sqlite", "mssql", "oracle")


def with_absolute_sqlite_path(url: str) -> str:
    """The URL with a relative SQLite path made absolute, since a project runs in a folder of its own."""
    return re.sub(r"^(sqlite[\w+]*:///)(?!/|file:|:)", lambda start: f"{start[1]}{Path.cwd()}/", url)


def is_origin(given: str) -> bool:
    """Whether an input is a URL or env:NAME, and so not a path."""
    return bool(_URL.fullmatch(given) or _VARIABLE.fullmatch(given))


class Origin(Section):
    """A bucket, web address or database from which texts are fetched."""

    url: str
    """Where to fetch from: a URL such as `s3://bucket/folder`, an http(s) address, or a database's SQLAlchemy URL.
    `env:NAME` takes the URL from that environment variable, which is required if it holds a password or a key."""
    query: str | None = None
    """The SQL query whose rows are read. A database needs one."""
    updated: str | None = None
    """The query's column that says when each row last changed. With it, a refresh reads every id and time but fetches
    only the new and changed rows; without it, every row."""
    timeout: PositiveFloat = 300
    """How many seconds the source may send nothing before the fetch fails."""

    @field_validator("url")
    @classmethod
    def _require_a_url(cls, url: str) -> str:
        if not is_origin(url):
            raise ValueError("give a URL such as s3://bucket/folder, or env:NAME for a variable that holds one.")
        return url

    @model_validator(mode="after")
    def _require_a_query(self) -> Self:
        if re.split("[+:]", self.url)[0] in DATABASES and not self.query and not _secrets_in(self.url):
            raise ValueError('this is a database. Say what to read, as in --query "SELECT id, body FROM tickets".')
        return self

    @property
    def folder(self) -> str:
        """The name of the folder, among a corpus's inputs, that holds this origin's files."""
        return f"from-{hashlib.sha256(self.url.encode()).hexdigest()[:8]}"

    def address(self) -> str:
        """The URL to fetch from, read from the environment if it was given as env:NAME.

        A URL with a secret in it is refused here, and not by a validator, so that an earlier version's settings still
        open.
        """
        if _secrets_in(self.url):
            raise ShoalError(
                "A source's URL holds a password or a key, which would be stored with every version. "
                "Put the URL in an environment variable, and give env:NAME instead."
            )
        if not (variable := _VARIABLE.fullmatch(self.url)):
            return self.url
        address = os.environ.get(variable[1], "").strip()
        if not _URL.fullmatch(address):
            raise ShoalError(f"The environment variable {variable[1]} {'holds no URL' if address else 'is not set'}.")
        return address


def _secrets_in(url: str) -> set[str]:
    """The passwords and keys in a URL.

    The URL is searched unescaped too, since ODBC's settings come escaped. What follows an @ in a password is also a
    secret by itself, since a driver takes it for part of the host.
    """
    secrets = {
        part
        for form in (url, unquote(url))
        for match in _SECRET_IN_URL.finditer(form)
        for part in match.groups()
        if part
    }
    return secrets | {secret.partition("@")[2] for secret in secrets if len(secret.partition("@")[2]) > 2}


def without_secrets(message: str, address: str = "") -> str:
    """Replace each secret in a message with ***, since libraries quote what they were given.

    The secrets are those in `address`, and the values of the environment variables whose names suggest one.
    """
    names = [
        name
        for name in os.environ
        if re.search(_SECRET_VARIABLE, name, re.IGNORECASE) and not _HARMLESS_VARIABLE.fullmatch(name)
    ]
    secrets = {os.environ[name] for name in names if len(os.environ[name]) > 5} | _secrets_in(address)
    for secret in sorted(
        {transform(value) for value in secrets for transform in (str, quote, unquote)}, key=len, reverse=True
    ):
        message = message.replace(secret, "***")
    return message
