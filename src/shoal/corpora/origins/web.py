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

SIGNATURE_HEADERS = ("ETag", "Last-Modified")
ENDING_BY_CONTENT_TYPE = {"text/csv": ".csv", "text/tab-separated-values": ".tsv", "application/vnd.ms-excel": ".xls"}
CAUSE_BY_STATUS = {
    401: "it asks for a password or a key",
    403: "access is forbidden, or the link has expired",
    404: "nothing is at that address",
    407: "the proxy asks for a password",
    429: "it has had too many requests, so try later",
}


def fetch_web_file(
    address: str, previous: Mapping[str, str], folder: Path, signatures: dict[str, str]
) -> Iterator[None]:
    """Download the file into `folder` unless it is unchanged, and yield whenever there is progress.

    The signatures are as for `fetch_files`. The caller enforces the timeout, so a steady download can take any time.
    """
    with httpx.stream("GET", address, follow_redirects=True, timeout=None) as response:
        if not response.is_success:
            status = response.status_code
            cause = CAUSE_BY_STATUS.get(
                status, "the server has failed, or is busy" if status >= 500 else "it was refused"
            )
            raise ShoalError(f"{cause} (HTTP {status}).")
        name = _file_name(address, response.headers)
        signatures[name] = " ".join(
            response.headers[header] for header in SIGNATURE_HEADERS if header in response.headers
        )
        if signatures[name] and previous.get(name) == signatures[name]:
            return
        with (folder / name).open("wb") as file:
            for block in response.iter_bytes():
                if not file.tell() and re.match(rb"(?i)\s*<(!doctype )?html", block) and ".xls" not in name:
                    raise ShoalError("it gave a web page, and no file. It may want you to sign in.")
                file.write(block)
                limits.check_size(name, file.tell())
                yield


def _file_name(address: str, headers: httpx.Headers) -> str:
    """The name to save the file under: the last part of the address, with an ending that Shoal reads.

    The last resort is .txt, since the format of such a file is detected from its content.
    """
    name = PurePosixPath(unquote(urlsplit(address).path)).name.lstrip(".") or "download"
    if PurePosixPath(name).suffix.lower() in KINDS:
        return name
    disposition = Message()
    disposition.add_header("Content-Disposition", headers.get("Content-Disposition", ""))
    ending = PurePosixPath(disposition.get_filename("")).suffix.lower()
    if ending not in KINDS:
        ending = ENDING_BY_CONTENT_TYPE.get(headers.get("Content-Type", "").partition(";")[0], ".txt")
    return name + ending
