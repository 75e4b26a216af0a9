"""Read the delta-compressed files that an earlier release kept under shoal/, in DVC's cache or on a remote.

`packed-1/<hash>-<base>` is an older version's file, as a zstd frame whose prefix is the file with the hash `base`.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from backports import zstd

from shoal.progress import progress
from shoal.run.objects import Objects, md5_of_bytes


def side_files(objects: Objects, folder: str) -> dict[str, str]:
    """The locations, by name, of the files in one folder under a store's shoal/."""
    fs = objects.fs
    places = objects.find(fs.join(fs.parent(fs.parent(objects.odb.path)), "shoal", folder))
    return {fs.name(place): place for place in places if not place.endswith(".tmp")}


class Packed:
    """The packed files of some stores. Each is a delta against a newer file, its base, which may be packed too."""

    def __init__(self, stores: Sequence[Objects]) -> None:
        self._stores = stores
        self._deltas: dict[str, list[tuple[Objects, str, str]]] = {}  # by hash: a store, a location and a base's hash
        for objects in stores:
            for name, place in side_files(objects, "packed-1").items():
                self._deltas.setdefault(name[:32], []).append((objects, place, name[33:]))

    def content(self, md5: str) -> bytes | None:
        """Rebuild a file by following its chain of bases to a whole file. None if every chain is broken."""
        content, chain, dead_ends = None, [md5], set[str]()
        while chain and (content := self._whole(chain[-1])) is None:
            bases = [base for *_, base in self._deltas.get(chain[-1], ()) if base not in {*dead_ends, *chain}]
            if bases:
                chain.append(bases[0])
            else:
                dead_ends.add(chain.pop())
        while content is not None and len(chain) > 1:
            content = self._unpack(chain[-2], chain.pop(), content)
        return content

    def unpack_into(self, objects: Objects, scratch: Path) -> None:
        """Turn a store's packed files into plain DVC files. Deltas are removed last, so a kill loses nothing."""
        delta_places = {
            md5: [place for store, place, _ in deltas if store is objects] for md5, deltas in self._deltas.items()
        }
        waiting, unpacked = {md5 for md5, places in delta_places.items() if places}, []
        with progress("Unpacking older versions", len(waiting)) as advance:
            while waiting:  # Files whose bases are whole come first, so that no chain is followed twice.
                ready = [md5 for md5 in waiting if any(base not in waiting for *_, base in self._deltas[md5])]
                for md5 in ready or list(waiting):
                    if (content := self.content(md5)) is not None:
                        objects.write(content, scratch)
                        unpacked.append(md5)
                    waiting.remove(md5)
                    advance(1)
        for md5 in unpacked:
            if md5_of_bytes(objects.read(objects.place(md5)) or b"") == md5:
                for place in delta_places[md5]:
                    objects.remove(place)

    def _whole(self, md5: str) -> bytes | None:
        """A file's content, from the first store that has an intact, unpacked copy."""
        contents = (objects.read(objects.place(md5)) for objects in self._stores)
        return next((content for content in contents if content is not None and md5_of_bytes(content) == md5), None)

    def _unpack(self, md5: str, base: str, base_content: bytes) -> bytes | None:
        """Apply a file's delta to the content of its base. None if no delta gives the right hash."""
        prefix = zstd.ZstdDict(base_content.ljust(8), is_raw=True)
        options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        for objects, place, _ in (delta for delta in self._deltas[md5] if delta[2] == base):
            with suppress(zstd.ZstdError):
                content = bytes(zstd.decompress(objects.read(place) or b"", prefix.as_prefix, options))
                if md5_of_bytes(content) == md5:
                    return content
        return None
