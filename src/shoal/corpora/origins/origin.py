"""Where texts are fetched from. Credentials are in the environment, and in nothing that is stored or said."""

import hashlib
import os
import re
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from pydantic import PositiveFloat, field_validator, model_validator

from shoal.errors import ShoalError
from shoal.settings.section import Section

_URL, _VARIABLE = re.compile(r"[a-zA-Z][\w+.-]+://.*", re.DOTALL), re.compile(r"env:(\w+)")
_SECRET = r"pass|pwd|secret|token|key|sig|credential|auth"
_SECRET_WORD = r"pass(?:word|wd|phrase)?|pwd|secret|token|key(?:id)?|sig(?:nature)?|credentials?|auth(?:orization)?|jwt"
_PARAMETER = rf"[?&;=](?:[\w-]*(?:{_SECRET_WORD})(?![a-z])[\w-]*|code)=([^&;]+)"  # Not ?author=, or ?keyword=.
_IN_URL = re.compile(rf"://[^/:]*:(.+)@|://([^/:@]{{20,}})@|{_PARAMETER}", re.IGNORECASE)
_HARMLESS = re.compile(r"(OLD)?PWD|GIT_AUTHOR_\w+")
DATABASES = ("postgresql", "postgres", "mysql", "mariadb", "sqlite", "mssql", "oracle")


def anchored(url: str) -> str:
    """With the whole path of an SQLite file, as a project runs in a folder of its own."""
    return re.sub(r"^(sqlite[\w+]*:///)(?!/|file:|:)", lambda start: f"{start[1]}{Path.cwd()}/", url)


def is_origin(given: str) -> bool:
    return bool(_URL.fullmatch(given) or _VARIABLE.fullmatch(given))


class Origin(Section):
    url: str  # or env:NAME, for the variable that holds it
    query: str | None = None  # SQL
    updated: str | None = None  # the query's column of the times at which its rows last changed
    timeout: PositiveFloat = 300  # seconds without any progress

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
        """Where its files go, among a corpus's inputs."""
        return f"from-{hashlib.sha256(self.url.encode()).hexdigest()[:8]}"

    def address(self) -> str:
        """A secret is refused here, before any fetch, so that an earlier version's settings still open."""
        if _secrets_in(self.url):
            raise ShoalError(
                "A source's URL holds a password or a key, which would be stored with every version. "
                "Put the URL in an environment variable, and give env:NAME instead."
            )
        if not (variable := _VARIABLE.fullmatch(self.url)):
            return self.url
        if not _URL.fullmatch(address := os.environ.get(variable[1], "").strip()):
            raise ShoalError(f"The environment variable {variable[1]} {'holds no URL' if address else 'is not set'}.")
        return address


def _secrets_in(url: str) -> set[str]:
    """ODBC's settings come escaped. A driver takes what follows an @ in a password for part of the host."""
    found = {
        part for form in (url, unquote(url)) for match in _IN_URL.finditer(form) for part in match.groups() if part
    }
    return found | {secret.partition("@")[2] for secret in found if len(secret.partition("@")[2]) > 2}


def without_secrets(message: str, address: str = "") -> str:
    """Libraries quote what they were given. Any variable with a telling name is taken for a secret."""
    names = [name for name in os.environ if re.search(_SECRET, name, re.IGNORECASE) and not _HARMLESS.fullmatch(name)]
    secrets = {os.environ[name] for name in names if len(os.environ[name]) > 5} | _secrets_in(address)
    for secret in sorted({spell(one) for one in secrets for spell in (str, quote, unquote)}, key=len, reverse=True):
        message = message.replace(secret, "***")
    return message
