"""Drugs.com reviews (Gräßer et al. 2018), labelled by condition: CSV samples, or the full zip of TSVs."""

import html
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT, decode_lines, opened, read_delimited, read_lines
from shoal.corpora.rows import Row
from shoal.errors import ShoalError

_ID_COLUMNS = ("uniqueID", "ID", "")


def read_drugs(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """Each distinct review once, with the condition under which it first appears."""
    seen: set[str] = set()
    for path in files:
        for row in _zipped_reviews(path, notes) if path.suffix == ".zip" else _reviews(read_lines(path), path, notes):
            if row.label is None:
                notes.skipped["no condition"] += 1
            elif "</span>" in row.label:
                notes.skipped["page markup in place of the condition"] += 1
            elif row.text in seen:
                notes.skipped["repeats an earlier review"] += 1
            else:
                seen.add(row.text)
                yield row


def _zipped_reviews(path: Path, notes: Notes) -> Iterator[Row]:
    try:
        with opened(path) as file, zipfile.ZipFile(file) as archive:
            for name in sorted(archive.namelist()):
                inside = path / name
                if inside.suffix in (".tsv", ".csv") and not inside.name.startswith("."):
                    with archive.open(name) as member:
                        yield from _reviews(decode_lines(member, str(inside)), inside, notes)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ShoalError(f"{path} is not a whole zip archive ({error}). {IF_CUT_SHORT}") from None


def _reviews(lines: Iterator[str], path: PurePath, notes: Notes) -> Iterator[Row]:
    delimiter = "\t" if path.suffix == ".tsv" else ","
    for line, record in read_delimited(lines, str(path), ("condition", "review"), notes, delimiter):
        review_id = next(filter(None, map(record.get, _ID_COLUMNS)), f"{path.stem}:{line}")
        # The publisher wrapped each review in quotes of its own, inside those of the CSV.
        text = html.unescape(record["review"].removeprefix('"').removesuffix('"'))
        yield Row(review_id, text, html.unescape(record["condition"]).strip() or None)
