"""Fetch the file at an http or https address, if it has changed."""

import re
from collections.abc import Iterator, Mapping
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import httpx

from shoal.corpora.files import limits
from shoal.corpora.files.inputs import KINDS
from shoal.errors import ShoalError

SIGNS = ("ETag", "Last-Modified")
ENDINGS = {"text/csv": ".csv", "text/tab-separated-values": ".tsv", "application/vnd.ms-excel": ".xls"}
CAUSES = {
    401: "it asks for a password or a key",
    403: "access is forbidden, or the link has expired",
    404: "nothing is at that address",
    407: "the proxy asks for a password",
    429: "it has had too many requests, so try later",
}


def fetch_page(address: str, had: Mapping[str, str], folder: Path, marks: dict[str, str]) -> Iterator[None]:
    """As `fetch_files` does. The caller watches for silence, so a steady download can take any time."""
    with httpx.stream("GET", address, follow_redirects=True, timeout=None) as response:
        if not response.is_success:
            status = response.status_code
            cause = CAUSES.get(status, "the server has failed, or is busy" if status >= 500 else "it was refused")
            raise ShoalError(f"{cause} (HTTP {status}).")
        name = _name(address, response.headers)
        marks[name] = " ".join(response.headers[sign] for sign in SIGNS if sign in response.headers)
        if marks[name] and had.get(name) == marks[name]:
            return
        with (folder / name).open("wb") as file:
            for block in response.iter_bytes():
                if not file.tell() and re.match(rb"(?i)\s*<(!doctype )?html", block) and ".xls" not in name:
                    raise ShoalError("it gave a web page, and no file. It may want you to sign in.")
                file.write(block)
                limits.check_size(name, file.tell())
                yield


def _name(address: str, headers: httpx.Headers) -> str:
    """The last part of the address, with an ending that Shoal reads. A .txt file is known by its content."""
    name = PurePosixPath(unquote(urlsplit(address).path)).name.lstrip(".") or "download"
    if PurePosixPath(name).suffix.lower() in KINDS:
        return name
    (described := Message()).add_header("Content-Disposition", headers.get("Content-Disposition", ""))
    if (ending := PurePosixPath(described.get_filename("")).suffix.lower()) not in KINDS:
        ending = ENDINGS.get(headers.get("Content-Type", "").partition(";")[0], ".txt")
    return name + ending
