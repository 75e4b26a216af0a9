"""Fetch the files at a URL that are new, or have changed."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from shoal.corpora.files import limits
from shoal.corpora.files.folders import visible_files
from shoal.errors import ShoalError

BLOCK = 1 << 20
SIGNS = ("size", "ETag", "etag", "md5Hash", "generation", "mtime", "LastModified", "last_modified", "Last-Modified")


def fetch_files(address: str, had: Mapping[str, str], folder: Path, marks: dict[str, str]) -> Iterator[None]:
    """Into `folder`, yielding at each sign of life. `marks` gets, as `had` has, what shows a change of each file."""
    import fsspec

    system, root = fsspec.core.url_to_fs(address, skip_instance_cache=True)  # A kept one remembers its listings.
    if "*" in root:
        listing, root = system.glob(root, detail=True), posixpath.dirname(root.partition("*")[0])
    elif "file" in system.protocol and system.isdir(root):  # fsspec follows no link to a folder.
        listing = {str(file): system.info(str(file.resolve())) for file in visible_files(Path(root))}
    elif system.info(root)["type"] == "directory":
        walks = type(system).find is fsspec.AbstractFileSystem.find  # Then it would skip a folder that it cannot read.
        listing = system.find(root, detail=True, **({"on_error": "raise"} if walks else {}))
    else:
        listing, root = {root: system.info(root)}, posixpath.dirname(root)
    for path, about in sorted(listing.items()):
        name = PurePosixPath(path.removeprefix(root.rstrip("/")).lstrip("/"))
        if about["type"] == "directory" or path.endswith("/") or any(part.startswith(".") for part in name.parts):
            continue
        marks[str(name)] = " ".join(str(about[sign]) for sign in SIGNS if sign in about)
        if had.get(str(name)) == marks[str(name)] and about.keys() & SIGNS[1:]:  # A size alone shows too little.
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with system.open(path, "rb") as theirs, (folder / name).open("wb") as ours:
                while block := theirs.read(BLOCK):
                    ours.write(block)
                    limits.check_size(str(name), ours.tell())
                    yield
        except OSError as error:
            is_archived = about.get("StorageClass") in ("GLACIER", "DEEP_ARCHIVE")
            cause = "it is archived. Restore it, or move it out of the folder." if is_archived else error
            raise ShoalError(f"{name}: {cause}") from None
        if about.get("size") not in (None, size := (folder / name).stat().st_size):
            raise ShoalError(f"{name} gave {size:,} of its {about['size']:,} bytes.")
        yield
