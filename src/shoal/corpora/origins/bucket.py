"""Fetch the files at a URL that are new, or have changed."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from shoal.corpora.files import limits
from shoal.errors import ShoalError

BLOCK = 1 << 20
SIGNS = ("size", "ETag", "etag", "md5Hash", "generation", "mtime", "LastModified", "last_modified", "Last-Modified")


def fetch_files(address: str, had: Mapping[str, str], folder: Path, marks: dict[str, str]) -> Iterator[None]:
    """Into `folder`, yielding at each sign of life. `marks` gets, as `had` has, what shows a change of each file."""
    import fsspec

    system, root = fsspec.core.url_to_fs(address, skip_instance_cache=True)  # A kept one remembers its listings.
    if "*" in root:
        listing, root = system.glob(root, detail=True), posixpath.dirname(root.partition("*")[0])
    elif not address.startswith("http") and system.info(root)["type"] == "directory":
        walks = type(system).find is fsspec.AbstractFileSystem.find  # Then it would skip a folder that it cannot read.
        listing = system.find(root, detail=True, **({"on_error": "raise"} if walks else {}))
    else:
        listing, root = {root: system.info(root)}, posixpath.dirname(root.partition("?")[0])
    for path, about in sorted(listing.items()):
        name = PurePosixPath(path.removeprefix(root.rstrip("/")).lstrip("/").partition("?")[0])
        if about["type"] == "directory" or path.endswith("/") or any(part.startswith(".") for part in name.parts):
            continue
        marks[str(name)] = " ".join(str(about[sign]) for sign in SIGNS if sign in about)
        if had.get(str(name)) == marks[str(name)] and about.keys() & SIGNS[1:]:  # A size alone shows too little.
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        streaming = {"block_size": 0} if address.startswith("http") else {}  # Not every server gives ranges.
        with system.open(path, "rb", **streaming) as theirs, (folder / name).open("wb") as ours:
            while block := theirs.read(BLOCK):
                ours.write(block)
                limits.check_size(str(name), ours.tell())
                yield
            if about.get("size") not in (None, ours.tell()):
                raise ShoalError(f"{name} gave {ours.tell():,} of its {about['size']:,} bytes.")
        yield
