"""Read what an earlier release kept beside DVC's files, under shoal/ in a cache or on a remote.

`packed-1/<hash>-<base>` is an older version's file, as a zstd frame whose prefix is the file with the hash `base`.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from backports import zstd

from shoal.progress import progress
from shoal.run.objects import Objects, md5_of_bytes


def side_files(objects: Objects, folder: str) -> dict[str, str]:
    """The places of the files in one folder under shoal/, by name."""
    fs = objects.fs
    places = objects.find(fs.join(fs.parent(fs.parent(objects.odb.path)), "shoal", folder))
    return {fs.name(place): place for place in places if not place.endswith(".tmp")}


class Packed:
    def __init__(self, stores: Sequence[Objects]) -> None:
        self._stores, self._deltas = stores, dict[str, list[tuple[Objects, str, str]]]()
        for objects in stores:
            for name, place in side_files(objects, "packed-1").items():
                self._deltas.setdefault(name[:32], []).append((objects, place, name[33:]))

    def content(self, md5: str) -> bytes | None:
        """A packed file rests on a newer one, which may be packed too. None if there is no sound way to it."""
        known, path, dead_ends = None, [md5], set[str]()
        while path and (known := self._whole(path[-1])) is None:
            bases = [base for *_, base in self._deltas.get(path[-1], ()) if base not in {*dead_ends, *path}]
            path.append(bases[0]) if bases else dead_ends.add(path.pop())
        while known is not None and len(path) > 1:
            known = self._unpack(path[-2], path.pop(), known)
        return known

    def unpack_into(self, objects: Objects, scratch: Path) -> None:
        """Make each of its packed files one of DVC's own. Nothing is removed until all are, so it can be killed."""
        own = {md5: [place for at, place, _ in deltas if at is objects] for md5, deltas in self._deltas.items()}
        waiting, whole = {md5 for md5, places in own.items() if places}, []
        with progress("Unpacking older versions", len(waiting)) as advance:
            while waiting:  # Those come first whose bases are whole, so that no chain is followed twice.
                ready = [md5 for md5 in waiting if any(base not in waiting for *_, base in self._deltas[md5])]
                for md5 in ready or list(waiting):
                    if (content := self.content(md5)) is not None:
                        objects.write(content, scratch)
                        whole.append(md5)
                    waiting.remove(md5)
                    advance(1)
        for md5 in whole:
            if md5_of_bytes(objects.read(objects.place(md5)) or b"") == md5:
                for place in own[md5]:
                    objects.remove(place)

    def _whole(self, md5: str) -> bytes | None:
        contents = (objects.read(objects.place(md5)) for objects in self._stores)
        return next((content for content in contents if content is not None and md5_of_bytes(content) == md5), None)

    def _unpack(self, md5: str, base: str, known: bytes) -> bytes | None:
        prefix = zstd.ZstdDict(known.ljust(8), is_raw=True)
        options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        for objects, place, _ in (delta for delta in self._deltas[md5] if delta[2] == base):
            with suppress(zstd.ZstdError):
                content = bytes(zstd.decompress(objects.read(place) or b"", prefix.as_prefix, options))
                if md5_of_bytes(content) == md5:
                    return content
        return None
