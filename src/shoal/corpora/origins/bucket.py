"""Fetch the files at a URL that are new, or have changed."""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from shoal.corpora.files import limits
from shoal.corpora.files.folders import visible_files
from shoal.errors import ShoalError

BLOCK_BYTES = 1 << 20
# The metadata that shows whether a file has changed, as each kind of storage names it. The size must come first.
SIGNATURE_KEYS = (
    "size",
    "ETag",
    "etag",
    "md5Hash",
    "generation",
    "mtime",
    "LastModified",
    "last_modified",
    "Last-Modified",
)


def fetch_files(address: str, previous: Mapping[str, str], folder: Path, signatures: dict[str, str]) -> Iterator[None]:
    """Copy the new and changed files into `folder`, and yield whenever there is progress.

    A file's signature is the metadata that changes when the file does. `previous` has the signatures from earlier
    fetches, by file name, and the current ones are put in `signatures`.
    """
    import fsspec

    filesystem, root = fsspec.core.url_to_fs(address, skip_instance_cache=True)  # A cached one has stale listings.
    if "*" in root:
        listing, root = filesystem.glob(root, detail=True), posixpath.dirname(root.partition("*")[0])
    elif "file" in filesystem.protocol and filesystem.isdir(root):  # fsspec follows no link to a folder.
        listing = {str(file): filesystem.info(str(file.resolve())) for file in visible_files(Path(root))}
    elif filesystem.info(root)["type"] == "directory":
        # fsspec's generic `find` skips a folder that it cannot read, unless it is told to raise.
        is_generic = type(filesystem).find is fsspec.AbstractFileSystem.find
        listing = filesystem.find(root, detail=True, **({"on_error": "raise"} if is_generic else {}))
    else:
        listing, root = {root: filesystem.info(root)}, posixpath.dirname(root)
    for path, metadata in sorted(listing.items()):
        name = PurePosixPath(path.removeprefix(root.rstrip("/")).lstrip("/"))
        if metadata["type"] == "directory" or path.endswith("/") or any(part.startswith(".") for part in name.parts):
            continue
        signatures[str(name)] = " ".join(str(metadata[key]) for key in SIGNATURE_KEYS if key in metadata)
        # An equal size alone does not show that a file is unchanged.
        if previous.get(str(name)) == signatures[str(name)] and metadata.keys() & SIGNATURE_KEYS[1:]:
            continue
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with filesystem.open(path, "rb") as remote, (folder / name).open("wb") as local:
                while block := remote.read(BLOCK_BYTES):
                    local.write(block)
                    limits.check_size(str(name), local.tell())
                    yield
        except OSError as error:
            is_archived = metadata.get("StorageClass") in ("GLACIER", "DEEP_ARCHIVE")
            cause = "it is archived. Restore it, or move it out of the folder." if is_archived else error
            raise ShoalError(f"{name}: {cause}") from None
        size = (folder / name).stat().st_size
        if metadata.get("size") not in (None, size):
            raise ShoalError(f"{name} gave {size:,} of its {metadata['size']:,} bytes.")
        yield
