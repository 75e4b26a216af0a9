"""Find the files that hold rows, looking inside folders and archives."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Literal

from shoal.corpora.files import limits
from shoal.corpora.files.folders import original_of, stable_name, visible_files
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT, opened
from shoal.errors import ShoalError

Kind = Literal["gzip", "zip", "workbook", "parquet", "statistics", "text"]

KINDS: dict[str, Kind] = {
    ".gz": "gzip",
    ".zip": "zip",
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".sav", ".zsav", ".dta"), "statistics"),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson"), "text"),
}
# The bytes that each kind of file starts with.
_SIGNATURES: dict[bytes, Kind] = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    **dict.fromkeys((b"$FL2@(#)", b"$FL3@(#)", b"<stata_d"), "statistics"),
}
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}  # A zip with any of these is a workbook.
_BLOCK_BYTES = 1 << 20
_NAMES_SHOWN = 10
_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")
SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
FORMATS = (
    "Shoal reads CSV, TSV, Excel, SPSS, Stata, Parquet, JSON, JSON Lines, plain text, and the exports of WhatsApp, "
    "Slack and Twitter, also in gzip or zip."
)


@dataclass(frozen=True)
class Input:
    """A file on disk or inside an archive. It can be opened any number of times."""

    name: str
    suffix: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path  # The file on disk: this file itself, or the outermost archive around it.
    kind: Kind = "text"
    depth: int = 0  # How many archives it is inside.
    slack_users: "Input | None" = None  # The users.json of the Slack export that this file is in.

    def blocks(self, *, loaded_whole: bool = False) -> Iterator[bytes]:
        """Yield the content in blocks, and fail once it passes the limit on size."""
        with self.open() as file:
            while block := file.read(_BLOCK_BYTES):
                limits.check_size(self.name, file.tell(), loaded_whole=loaded_whole)
                yield block

    def load(self) -> bytes:
        return b"".join(self.blocks(loaded_whole=True))

    def seekable(self) -> AbstractContextManager[IO[bytes]]:
        """Open the file for random access. One inside an archive is loaded into memory for that."""
        return io.BytesIO(self.load()) if self.depth else self.open()


def find_inputs(paths: Sequence[Path], notes: Notes) -> Iterator[Input]:
    """Yield the files to read, in the order given; those of a folder or an archive come by name.

    A stand-in (see stand_ins.py) is skipped if its original is in the folder too.
    """
    unknown: list[str] = []
    for path in paths:
        if path.is_dir():
            files = [file for file in visible_files(path) if not _is_hidden(file.relative_to(path))]
            files = [file for file in files if original_of(file) == file or not original_of(file).exists()]
            unknown += [stable_name(file) for file in files if not file.is_file()]
            for file in _without_export_metadata([_on_disk(file) for file in files if file.is_file()], notes):
                yield from _unpack_if_known(file, unknown, notes)
        elif path.is_file():
            yield from _unpack(_on_disk(path), unknown, notes)
        elif path.exists():
            raise ShoalError(f"{path} is not a file or a folder. If it is a pipe, save what it gives to a file.")
        else:
            raise ShoalError(f"{path} does not exist. Check its spelling, and the folder that you are in.")
    if unknown:
        notes.remarks.append(f"Not read, being of an unknown kind: {_listed(unknown)}.")


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def _without_export_metadata(files: list[Input], notes: Notes) -> list[Input]:
    """Leave out the files of a Slack export or a Twitter archive that hold no messages.

    Slack also lists its users and channels, and Twitter includes the whole account. Each file of Slack messages is
    linked to the export's list of users.
    """
    paths = [original_of(Path(file.name)) for file in files]
    by_path = dict(zip(paths, files, strict=True))
    slack_days = {path for path in by_path if SLACK_DAY.fullmatch(path.name)}
    slack_roots = {root for root in {day.parent.parent for day in slack_days} if root / "channels.json" in by_path}
    twitter_folders = {
        path.parent for path in by_path if _TWEETS.fullmatch(path.name) and path.parent / "manifest.js" in by_path
    }
    twitter_folders |= {data.parent / "assets" for data in twitter_folders}
    kept, skipped = [], []
    for path, file in zip(paths, files, strict=True):
        if path in slack_days and path.parent.parent in slack_roots:
            kept.append(replace(file, slack_users=by_path.get(path.parent.parent / "users.json")))
        elif (file.suffix == ".json" and not slack_roots.isdisjoint(path.parents[:2])) or (
            twitter_folders and not twitter_folders.isdisjoint(path.parents) and not _TWEETS.fullmatch(path.name)
        ):
            skipped.append(file.name)
        else:
            kept.append(file)
    if skipped:
        notes.remarks.append(f"Not read, being parts of an export that hold no messages: {_listed(skipped)}.")
    return kept


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$")) or part == "__MACOSX" for part in path.parts)


def _on_disk(path: Path) -> Input:
    return Input(stable_name(path), path.suffix.lower(), partial(_open_on_disk, path), path)


@contextmanager
def _open_on_disk(path: Path) -> Iterator[IO[bytes]]:
    with opened(path) as file:
        if path.suffix.lower() in KINDS:
            limits.check_size(stable_name(path), path.stat().st_size)
        yield file


def _first_bytes(file: Input) -> bytes:
    with file.open() as stream:
        return stream.read(8)


def _has_known_kind(file: Input) -> bool:
    """Whether a file's name, or the first bytes of a file with no ending, show a kind that Shoal reads.

    A file that the user did not name is read only then, so that a LICENSE is not taken for texts.
    """
    has_known_name = file.suffix in KINDS or _TWEETS.fullmatch(PurePath(file.name).name)
    return bool(has_known_name or (not file.suffix and _first_bytes(file).startswith((b'{"', b"[{", *_SIGNATURES))))


def _unpack_if_known(file: Input, unknown: list[str], notes: Notes) -> Iterator[Input]:
    """Unpack a file of a known kind, or else add its name to `unknown`."""
    if _has_known_kind(file):
        yield from _unpack(file, unknown, notes)
    else:
        unknown.append(file.name)


def _unpack(file: Input, unknown: list[str], notes: Notes) -> Iterator[Input]:
    """Yield the file with its kind set, or the files inside it if it is an archive. Content outranks the ending."""
    start = _first_bytes(file)
    by_suffix = KINDS.get(file.suffix, "text")
    if by_suffix == "workbook" and (file.suffix == ".xls" or b"<" in start) and b"\0" not in start[:2]:
        by_suffix = "text"  # Many programs save HTML or tab-separated text under a workbook's ending.
    kind = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), by_suffix)
    if kind in ("gzip", "zip") and file.depth >= limits.MAX_NESTED_ARCHIVES:
        raise ShoalError(f"{file.name} is inside {file.depth} archives, which is the limit. Unpack it first.")
    if kind == "gzip":
        suffix = PurePath(file.name).with_suffix("").suffix.lower() if file.suffix == ".gz" else file.suffix
        suffix = "" if suffix == ".gz" else suffix
        yield from _unpack(
            Input(file.name, suffix, partial(_gunzip, file), file.path, depth=file.depth + 1), unknown, notes
        )
    elif kind == "zip":
        yield from _zip_members(file, unknown, notes)
    else:
        yield replace(file, kind=kind)


def _zip_members(file: Input, unknown: list[str], notes: Notes) -> Iterator[Input]:
    """Yield the files inside a zip, or the zip itself if it is a workbook."""
    with unzip(file) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        names = set(archive.namelist())
        is_workbook = not WORKBOOK_PARTS.isdisjoint(names) or (
            "[Content_Types].xml" in names and b"spreadsheetml.sheet.main" in archive.read("[Content_Types].xml")
        )
        limits.check_size(file.name, sum(member.file_size for member in members), loaded_whole=is_workbook)
        if is_workbook:
            yield replace(file, kind="workbook")
            return
        if "[Content_Types].xml" in names:
            raise ShoalError(f"{file.name} is an Office document, but not a workbook. {FORMATS}")
        members = [m for m in members if not m.is_dir() and not _is_hidden(PurePath(m.filename))]
        files = []
        for member in members:
            name = f"{file.name}/{member.filename}"
            if member.flag_bits & 1:
                raise ShoalError(f"{name} is protected by a password. Unpack the archive first.")
            opener = partial(_open_member, archive, member, name)
            files.append(Input(name, PurePath(member.filename).suffix.lower(), opener, file.path, depth=file.depth + 1))
        for inside in _without_export_metadata(files, notes):
            if len(files) == 1 and not inside.suffix:
                yield from _unpack(inside, unknown, notes)
            else:
                yield from _unpack_if_known(inside, unknown, notes)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    """Turn the errors of decompression into a ShoalError that names the file."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError) as error:
        if isinstance(error, ShoalError):
            raise
        raise ShoalError(f"{name} is damaged or incomplete ({error}). {IF_CUT_SHORT}") from None
    except RuntimeError as error:
        raise ShoalError(f"{name} cannot be unpacked ({error}). Unpack it with another program first.") from None


@contextmanager
def _gunzip(file: Input) -> Iterator[IO[bytes]]:
    with file.open() as packed, _reporting_damage(file.name), gzip.open(packed) as stream:
        yield io.BufferedReader(stream)


@contextmanager
def unzip(file: Input) -> Iterator[zipfile.ZipFile]:
    with file.seekable() as packed, _reporting_damage(file.name), zipfile.ZipFile(packed) as archive:
        yield archive


@contextmanager
def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Iterator[IO[bytes]]:
    with _reporting_damage(name), archive.open(member) as stream:
        yield stream
