"""What Shoal keeps beside DVC's own files, in a cache or on a remote. DVC does not look there."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from backports import zstd

PACKED = "packed-1"  # <hash>-<base's hash>: a zstd frame that has the base as its prefix. The 1 is the format.
LARGEST = 2**30  # bytes. A base and its file must fit in zstd's window together.


def digest(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def pack(content: bytes, base: bytes) -> bytes:
    """The differences of `content` from `base`."""
    keys, window = zstd.CompressionParameter, max((len(content) + len(base)).bit_length(), 20)
    options: dict[int, int] = {
        keys.compression_level: 7,
        keys.window_log: window,
        keys.enable_long_distance_matching: 1,
    }
    return bytes(zstd.compress(content, options=options, zstd_dict=_as_prefix(base)))


def unpack(packed: bytes, base: bytes) -> bytes:
    """Empty if either is damaged."""
    with suppress(zstd.ZstdError):
        return bytes(zstd.decompress(packed, _as_prefix(base), {zstd.DecompressionParameter.window_log_max: 31}))
    return b""


def _as_prefix(base: bytes) -> Any:
    return zstd.ZstdDict(base.ljust(8), is_raw=True).as_prefix


class Shelf:
    def __init__(self, odb: Any) -> None:
        """`odb` is DVC's object database, at files/md5."""
        self.odb, self._fs = odb, odb.fs
        self._root = odb.fs.join(odb.fs.parent(odb.fs.parent(odb.path)), "shoal")

    @cached_property
    def bases(self) -> defaultdict[str, set[str]]:
        """For each file that is packed here, what it is packed against."""
        bases = defaultdict[str, set[str]](set)
        for name in self.names(PACKED):
            bases[name[:32]].add(name[33:])
        return bases

    def wholes(self) -> dict[str, int]:
        """The size of each of DVC's own files."""
        found = self._find(self.odb.path)
        return {"".join(self._fs.parts(path)[-2:]): size for path, size in found.items() if not path.endswith(".tmp")}

    def names(self, folder: str) -> list[str]:
        names = map(self._fs.name, self._find(self.place(folder, "")))
        return sorted(name for name in names if not name.startswith(".") and not name.endswith(".tmp"))

    def place(self, folder: str, name: str) -> str:
        return str(self._fs.join(self._root, folder, name))

    def packed(self, wanted: str, base: str) -> str:
        return self.place(PACKED, f"{wanted}-{base}")

    def whole(self, wanted: str) -> str:
        return str(self.odb.oid_to_path(wanted))

    def read(self, place: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError), self._fs.open(place, "rb") as file:
            return bytes(file.read())
        return None

    def write(self, place: str, content: bytes, scratch: Path) -> None:
        """It appears whole or not at all. The draft is in `scratch`."""
        scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder:
            (draft := Path(folder, "draft")).write_bytes(content)
            self.odb.makedirs(self._fs.parent(place))
            self._fs.put_file(str(draft), place)
        if self._fs.info(place)["size"] != len(content):
            raise OSError(f"{place} is not as it was written")

    def remove(self, place: str) -> None:
        with suppress(FileNotFoundError):
            self._fs.rm_file(place)

    def _find(self, folder: str) -> dict[str, int]:
        if self._fs.protocol == "local":  # DVC's own file system for that gives no sizes.
            return {str(file): file.stat().st_size for file in Path(folder).rglob("*") if file.is_file()}
        self._fs.fs.invalidate_cache()
        with suppress(FileNotFoundError):
            return {path: about["size"] for path, about in self._fs.fs.find(folder, detail=True).items()}
        return {}
