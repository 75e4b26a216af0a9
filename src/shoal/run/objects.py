"""The files in DVC's cache or on a DVC remote, by hash. DVC has no command that checks or deletes a single one."""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

DIR_SUFFIX = ".dir"  # ends the hash of a folder, which DVC stores as a listing of its files


def md5_of_bytes(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


class Objects:
    """One store of DVC's files, either the cache or a remote, addressed by MD5 hash."""

    def __init__(self, odb: Any) -> None:
        """`odb` is DVC's object database, at files/md5."""
        self.odb, self.fs = odb, odb.fs

    def place(self, md5: str) -> str:
        """The path or URL at which the store keeps the file with this hash."""
        return str(self.odb.oid_to_path(md5))

    def info(self, md5: str) -> dict[str, Any] | None:
        """What the file system says of a file, such as its size, or None if the store lacks it."""
        with suppress(FileNotFoundError):
            return dict(self.fs.info(self.place(md5)))
        return None

    def hashes(self) -> list[str]:
        """The hash of every file, and the name of any that a kill left half written. An HTTP remote lists nothing."""
        return ["".join(self.fs.parts(place)[-2:]) for place in self.find(self.odb.path)]

    def find(self, folder: str) -> list[str]:
        """The locations of the files under a folder. There are none if it is missing or cannot be listed."""
        self.fs.fs.invalidate_cache()
        with suppress(FileNotFoundError, NotImplementedError):
            return sorted(self.fs.find(folder))
        return []

    def read(self, place: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError), self.fs.open(place, "rb") as file:
            return bytes(file.read())
        return None

    def put(self, md5: str, file: Path) -> None:
        """Store a local file under its hash. The stored file appears whole or not at all."""
        place = self.place(md5)
        self.odb.makedirs(self.fs.parent(place))
        self.fs.put_file(str(file), place)
        self.odb.protect(place)

    def write(self, content: bytes, scratch: Path) -> str:
        """Store some bytes, by way of a temporary file in `scratch`. Returns their hash."""
        scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            md5 = md5_of_bytes(content)
            self.put(md5, draft)
        return md5

    def remove(self, place: str) -> None:
        """Ask the store to delete a file. A web server may refuse in silence, so the caller must check afterwards."""
        if self.fs.protocol in ("http", "https"):
            from fsspec.asyn import sync

            sync(self.fs.fs.loop, self._delete_over_http, place)
            return
        with suppress(FileNotFoundError):
            self.fs.rm_file(place)

    async def _delete_over_http(self, url: str) -> None:
        async with (await self.fs.fs.set_session()).delete(url, **self.fs.fs.kwargs):
            pass
