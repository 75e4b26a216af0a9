"""The files in DVC's cache or on a DVC remote, by hash. DVC has no command that checks or deletes a single one."""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

FOLDER = ".dir"  # It ends the hash of a folder, whose content is the list of its files.


def md5_of_bytes(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


class Objects:
    def __init__(self, odb: Any) -> None:
        """`odb` is DVC's object database, at files/md5."""
        self.odb, self.fs = odb, odb.fs

    def place(self, md5: str) -> str:
        return str(self.odb.oid_to_path(md5))

    def info(self, md5: str) -> dict[str, Any] | None:
        with suppress(FileNotFoundError):
            return dict(self.fs.info(self.place(md5)))
        return None

    def hashes(self) -> list[str]:
        """Of every file, and the names of any that a kill has left half written. None, on an HTTP remote."""
        return ["".join(self.fs.parts(place)[-2:]) for place in self.find(self.odb.path)]

    def find(self, folder: str) -> list[str]:
        self.fs.fs.invalidate_cache()
        with suppress(FileNotFoundError, NotImplementedError):
            return sorted(self.fs.find(folder))
        return []

    def read(self, place: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError), self.fs.open(place, "rb") as file:
            return bytes(file.read())
        return None

    def put(self, md5: str, file: Path) -> None:
        """It appears whole or not at all."""
        self.odb.makedirs(self.fs.parent(place := self.place(md5)))
        self.fs.put_file(str(file), place)
        self.odb.protect(place)

    def write(self, content: bytes, scratch: Path) -> str:
        """Store it by way of a draft in `scratch`. Returns its hash."""
        scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder:
            (draft := Path(folder, "draft")).write_bytes(content)
            self.put(md5 := md5_of_bytes(content), draft)
        return md5

    def remove(self, place: str) -> None:
        """Ask for a file to be deleted. A web server may refuse in silence, so look afterwards."""
        if self.fs.protocol in ("http", "https"):
            from fsspec.asyn import sync

            sync(self.fs.fs.loop, self._delete_over_http, place)
            return
        with suppress(FileNotFoundError):
            self.fs.rm_file(place)

    async def _delete_over_http(self, url: str) -> None:
        async with (await self.fs.fs.set_session()).delete(url, **self.fs.fs.kwargs):
            pass
