"""Each published corpus's files as rows, and those as batches."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT, mend_surrogates, parse_json, read_delimited, read_lines
from shoal.corpora.public.drugs import read_drugs
from shoal.corpora.public.stackexchange import read_dump
from shoal.corpora.rows import SCHEMA, Row
from shoal.corpora.source import Reader, Source
from shoal.errors import ShoalError

BATCH_ROWS = 65_536

_COLUMNS = ("Tweet ID", "Tweet Text", "Informativeness")
EVENT_TEXTS, EVENT_LABELS = 26_619, 69


def read_published(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    reader, patterns = _READERS[source.reader]
    files = [file for path in paths for file in _files(path, source, patterns)]
    rows = reader(files, notes)
    batch = list(islice(rows, BATCH_ROWS))
    if not batch:
        skipped = "".join(f" Skipped {count:,}: {reason}." for reason, count in notes.skipped.items())
        raise ShoalError(
            f"The {source.reader} reader found no texts in {', '.join(map(str, paths))}.{skipped} "
            "Check that the files and the reader are the right ones."
        )
    while batch:
        yield pa.record_batch([*zip(*batch, strict=True), [None] * len(batch), [[]] * len(batch)], schema=SCHEMA)
        batch = list(islice(rows, BATCH_ROWS))


def _files(path: Path, source: Source, patterns: Sequence[str]) -> list[Path]:
    if not path.exists():
        raise ShoalError(f"{path} does not exist. Download the corpus, or put its files there.")
    if not path.is_dir():
        return [path]
    if source.files:
        return [path / name for name in sorted(source.files)]
    matches = {file for pattern in patterns for file in path.glob(pattern)}
    files = [file for file in matches if file.is_file() and not file.name.startswith(".")]
    if not files:
        raise ShoalError(f"{path} has no file for the {source.reader} reader. Put {' or '.join(patterns)} there.")
    return sorted(files, key=lambda file: file.name)


def read_crisislex(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The tweets marked as related to their event, labelled by that event."""
    for path in files:
        event = path.stem.removesuffix("-tweets_labeled")
        for _, record in read_delimited(read_lines(path), str(path), _COLUMNS, notes):
            if record["Informativeness"].strip().startswith("Related"):
                yield Row(record["Tweet ID"], record["Tweet Text"], event)
            else:
                notes.skipped["not marked as related to the event"] += 1


def read_stackoverflow(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    titles, labels = _only(files, "title"), _only(files, "label")
    for number, (title, label) in enumerate(zip_longest(read_lines(titles), read_lines(labels)), start=1):
        if title is not None and label is not None:
            yield Row(str(number), title.rstrip("\r\n"), label.strip() or None)
        elif (title or label).strip():
            longer, shorter = (titles, labels) if label is None else (labels, titles)
            raise ShoalError(
                f"{shorter} ends at line {number - 1}, but {longer} goes on. "
                f"Each title needs its label on the same line. {IF_CUT_SHORT}"
            )
        else:
            notes.skipped["blank line"] += 1


def _only(files: Sequence[Path], prefix: str) -> Path:
    matches = [path for path in files if path.name.startswith(prefix)]
    if len(matches) != 1:
        raise ShoalError(
            f'The stackoverflow reader needs exactly one file whose name starts with "{prefix}", such as '
            f"{prefix}_StackOverflow.txt. It was given: {', '.join(map(str, files))}."
        )
    return matches[0]


def read_docstrings(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    return _rows(files, ("id", "text", "label"), notes)


def read_mstream(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The format of MStream (Yin et al. 2018), in which Google News and TREC are published."""
    return _rows(files, ("Id", "textCleaned", "clusterNo"), notes)


def read_event(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The Event tweets of Zhang et al. 2021."""
    texts, labels = 0, set()
    for row in _rows(files, ("docid", "text", "topic"), notes):
        texts += 1
        labels.add(row.label)
        yield row
    labels.discard(None)
    if (texts, len(labels)) != (EVENT_TEXTS, EVENT_LABELS):
        notes.remarks.append(
            f"Event was published with {EVENT_TEXTS:,} texts and {EVENT_LABELS} labels; "
            f"this copy has {texts:,} and {len(labels):,}."
        )


def _rows(files: Sequence[Path], fields: tuple[str, str, str], notes: Notes) -> Iterator[Row]:
    id_field, text_field, label_field = fields
    for path in files:
        for place, record in _records(path, notes):
            label = _field(record, label_field, place)
            yield Row(_field(record, id_field, place), _field(record, text_field, place), label or None)


def _records(path: Path, notes: Notes) -> Iterator[tuple[str, Any]]:
    lines = read_lines(path)
    first = True
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            notes.skipped["blank line"] += 1
        elif first and line.lstrip().startswith("["):
            # An array is one JSON value, so it is the one layout that is held in memory whole.
            for index, record in enumerate(parse_json(line + "".join(lines), str(path), number), start=1):
                yield f"{path}, record {index}", record
        else:
            first = False
            yield f"{path}, line {number}", parse_json(line, str(path), number)


def _field(record: Any, name: str, place: str) -> str:
    if not isinstance(record, dict):
        raise ShoalError(f'{place}: not a JSON object. Each record must be one, with a field "{name}".')
    if name not in record:
        raise ShoalError(f'{place}: there is no field "{name}". Its fields: {", ".join(record) or "none"}.')
    value = record[name]
    if isinstance(value, dict | list):
        raise ShoalError(f'{place}: "{name}" holds a list or an object. It must be a string or a number.')
    return "" if value is None else mend_surrogates(str(value))


# Each reader, and the files that it takes from a folder.
_READERS: dict[Reader, tuple[Callable[[Sequence[Path], Notes], Iterator[Row]], tuple[str, ...]]] = {
    "docstrings": (read_docstrings, ("*.jsonl",)),
    "trec": (read_mstream, ("Tweets", "*.jsonl")),
    "googlenews": (read_mstream, ("News", "*.jsonl")),
    "event": (read_event, ("Event_docarr.txt", "*.json", "*.jsonl")),
    "crisislex": (read_crisislex, ("*.csv",)),
    "stackoverflow": (read_stackoverflow, ("title*", "label*")),
    "stackexchange_dump": (read_dump, ("*Posts.xml",)),
    "drugs": (read_drugs, ("*.csv",)),
    "drugs_full": (read_drugs, ("*.zip", "*.tsv")),
}
