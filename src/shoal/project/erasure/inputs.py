"""Take erased rows out of the user's own files, or keep the files out of the versions where that cannot be done."""

import io
import shutil
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shoal.arrays import Bools
from shoal.atomic import md5_of, replacing
from shoal.corpora.erased import Responses
from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.columns import RoleFinder
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.folders import original_of, stand_in_for, visible_files
from shoal.corpora.files.inputs import Input, find_inputs
from shoal.corpora.files.stand_ins import stand_in_content
from shoal.corpora.files.texts import chunks_of, read_chunks
from shoal.corpora.fingerprints import Fingerprint
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.erasure.traces import QuoteFinder
from shoal.run.storage import Storage
from shoal.store.layout import Layout

Erased = Collection[Fingerprint]


@dataclass(frozen=True)
class InputFile:
    """All the rows that Shoal reads of one file, even those that --where, a window or a repeated id leave out."""

    path: Path
    source: Source
    members: list[Input]
    chunks: list[tuple[Chunk, list[str]]]  # each with its text columns

    def responses(self) -> Iterator[Responses]:
        return (Responses.of_chunk(*chunk) for chunk in self.chunks)

    def matching(self, erased: Erased) -> Bools:
        """Which of the file's rows are erased."""
        return np.concatenate([np.zeros(0, bool), *(responses.matching(erased) for responses in self.responses())])

    def stand_in(self, is_erased: Bools) -> bytes:
        """The content of a stand-in: an archive of the file's other rows, which versions hold in its place."""
        return stand_in_content(self._kept(is_erased))

    def without(self, is_erased: Bools, scratch: Path) -> bytes | None:
        """The file's content without these rows. None if more would be lost, as from a workbook or an archive."""
        if original_of(self.path) != self.path:
            return self.stand_in(is_erased)
        if len(self.members) != 1 or self.members[0].depth:
            return None
        if self.members[0].kind == "parquet":
            content = io.BytesIO()
            pq.write_table(pq.read_table(self.path).filter(~is_erased), content, compression="zstd")
            return content.getvalue()
        if any(chunk.unit != "line" for chunk, _ in self.chunks):
            return None
        scratch.mkdir(parents=True, exist_ok=True)
        with suppress(ShoalError, UnicodeError), TemporaryDirectory(dir=scratch) as folder:
            trial = Path(folder, self.path.name)
            trial.write_bytes(self._without_lines(is_erased))
            if _rows(read_chunks(self.source, [trial], Notes())) == _rows(self._kept(is_erased)):
                return trial.read_bytes()
        return None

    def _kept(self, is_erased: Bools) -> Iterator[Chunk]:
        for chunk, _ in self.chunks:
            in_chunk, is_erased = np.split(is_erased, [len(chunk.numbers)])
            yield replace(chunk, columns={name: cells.filter(~in_chunk) for name, cells in chunk.columns.items()})

    def _without_lines(self, is_erased: Bools) -> bytes:
        """The bytes of a text file without the lines of these rows. A row may span several lines."""
        encoding = decode(self.members[0], self.source.encoding, Notes()).encoding
        lines = io.StringIO(self.path.read_bytes().decode(encoding), newline="").readlines()
        starts = [number for chunk, _ in self.chunks for number in chunk.numbers]
        spans = zip(starts, [*starts[1:], len(lines) + 1], is_erased, strict=True)
        gone = {number for start, end, drop in spans if drop for number in range(start, end)}
        return "".join(line for number, line in enumerate(lines, start=1) if number not in gone).encode(encoding)


def _rows(chunks: Iterator[Chunk]) -> list[dict[str, str]]:
    return [row for chunk in chunks for row in pa.table(chunk.columns).to_pylist()]


def read_inputs(folder: Path, source: Source, is_wanted: Callable[[Path], bool] = bool) -> Iterator[InputFile]:
    """Read a folder's wanted inputs. A sheet or file that is unreadable, or lacks the columns, has no rows."""
    finder = RoleFinder(source.model_copy(update={"label": None, "time": None}), Notes())
    files = visible_files(folder)
    wanted, current = set(filter(is_wanted, files)), None
    for member in find_inputs([folder], Notes()) if wanted else ():
        if current and current.path != member.path:
            yield current
            current = None
        if member.path in wanted:
            current = current or InputFile(member.path, source, [], [])
            current.members.append(member)
            with suppress(ShoalError):
                for chunk in (chunk for chunk in chunks_of(member, source, Notes()) if chunk.columns):
                    current.chunks.append((chunk, finder.roles(chunk).text))
    if current:
        yield current


def remove_erased_rows(folder: Path, source: Source, erased: Erased, root: Path, scratch: Path) -> list[Path]:
    """Take erased rows out of the input files inside the project. Returns the files that still have one."""
    left = []
    for file in read_inputs(folder, source):
        is_erased = file.matching(erased)
        if is_erased.any() and not _edit(file.path, file.without(is_erased, scratch), root):
            left.append(file.path)
    return left


def sift_arrivals(folder: Path, source: Source, erased: Erased, scratch: Path) -> None:
    """Take erased rows out of newly fetched files, and delete a file that had no others.

    A database gives an erased row again at every fetch, and that must not leave a new file each time.
    """
    for file in list(read_inputs(folder, source)):
        is_erased = file.matching(erased)
        if is_erased.any() and (content := file.without(is_erased, scratch)) is not None:
            file.path.write_bytes(content)
            if is_erased.all():
                file.path.unlink()


def withhold(storage: Storage, copy: Path, corpus: str, source: Source, erased: Erased, clean: Container[str]) -> None:
    """Take erased rows out of a refresh's `copy` of a corpus's inputs, which the version will hold.

    `clean` has the hashes of the files that are known to hold no erased text.
    """
    root, folder, replaced = storage.root, Layout(storage.root).raw(corpus), storage.replacements()
    quoted = QuoteFinder(replaced.signatures)
    for path in visible_files(copy):
        if original_of(path) != path and original_of(path).exists():
            path.unlink()
    hashes = {file: str(md5_of(file)) for file in visible_files(copy)}
    new = [file for file, md5 in hashes.items() if md5 not in clean]
    suspects = {file for file in new if hashes[file] in replaced or quoted.are_in(file.read_bytes())}
    for file in read_inputs(copy, source, lambda file: hashes.get(file) not in clean):
        original, is_erased = folder / file.path.relative_to(copy), file.matching(erased)
        if is_erased.any() and (content := file.without(is_erased, storage.scratch)) is not None:
            suspects.discard(file.path)
            file.path.write_bytes(content)
            if md5_of(original) != hashes[file.path] or not _edit(original, content, root):
                say(f"Warning: {original.relative_to(root)} has an erased row, which is left out of the version.")
        elif is_erased.any() or (file.path in suspects and file.chunks):
            stand_in = file.stand_in(is_erased)
            if is_erased.any() or hashes[file.path] in replaced or not quoted.are_in(stand_in):
                suspects.add(file.path)
                stand_in_for(file.path).write_bytes(stand_in)
            else:  # Somebody else has since written the same words.
                suspects.discard(file.path)
    for path in sorted(suspects):
        path.unlink()
        name = (folder / path.relative_to(copy)).relative_to(root)
        say(f"Warning: {name} holds an erased text, so versions have only its other rows. Take the text out of it.")


def _edit(file: Path, content: bytes | None, root: Path) -> bool:
    """Overwrite an input, and return whether that was done. A file outside the project is never changed."""
    if content is None or not file.resolve().is_relative_to(root):
        return False
    with replacing(file.resolve()) as draft:
        draft.write_bytes(content)
        shutil.copymode(file, draft)
    say(f"Took erased rows out of {file.relative_to(root)}.")
    return True
