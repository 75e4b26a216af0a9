"""Read the files of each published corpus as batches of texts."""

import html
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from xml.parsers import expat

import pyarrow as pa

from shoal.corpora.notes import Notes
from shoal.corpora.parsing import (
    IF_CUT_SHORT,
    decode_lines,
    mend_surrogates,
    opened,
    parse_json,
    read_delimited,
    read_lines,
)
from shoal.corpora.schema import SCHEMA
from shoal.corpora.source import Reader, Source
from shoal.errors import ShoalError

BATCH_ROWS = 65_536
PUBLISHED_COUNTS = {"event": (26_619, 69), "trec_subset": (11_142, 128)}  # texts and labels, in Zhang et al. 2021
# Which tweets `trec_subset` keeps.
MAX_RELEVANCE = 1
MIN_TEXTS_PER_TOPIC = 10

_CRISIS_COLUMNS = ("Tweet ID", "Tweet Text", "Informativeness")
_REVIEW_ID_COLUMNS = ("uniqueID", "ID", "")
_QUESTION = "1"  # a question's PostTypeId in a Stack Exchange dump
_TAG = re.compile(r"[^<>|]+")  # Older dumps spell tags <a><b>, newer ones |a|b|.
_CHUNK_BYTES = 1 << 18

_Post = tuple[int, dict[str, str]]  # The line it starts on, and its attributes.


class Row(NamedTuple):
    """A text of a public corpus, which has no time and no other columns."""

    id: str
    text: str
    label: str | None


def read_published(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    """Read a published corpus with the reader that its settings name. A corpus with no texts is an error."""
    reader, patterns = _READERS[source.reader]
    files = [file for path in paths for file in _files(path, source, patterns)]
    rows = reader(files, notes)
    if source.reader in PUBLISHED_COUNTS:
        rows = _with_count_check(rows, source.reader, notes)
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
    """The files to read for a path: the path itself, or a folder's files that the settings or the patterns name."""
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
    """CrisisLexT26 (Olteanu et al. 2015): the tweets marked as related to their event, labelled by that event."""
    for path in files:
        event = path.stem.removesuffix("-tweets_labeled")
        for _, record in read_delimited(read_lines(path), str(path), _CRISIS_COLUMNS, notes):
            if record["Informativeness"].strip().startswith("Related"):
                yield Row(record["Tweet ID"], record["Tweet Text"], event)
            else:
                notes.skipped["not marked as related to the event"] += 1


def read_stackoverflow(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The titles of Xu et al. 2015: a file of titles and a file of labels, line for line."""
    titles, labels = _only_file_with_prefix(files, "title"), _only_file_with_prefix(files, "label")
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


def _only_file_with_prefix(files: Sequence[Path], prefix: str) -> Path:
    matches = [path for path in files if path.name.startswith(prefix)]
    if len(matches) != 1:
        raise ShoalError(
            f'The stackoverflow reader needs exactly one file whose name starts with "{prefix}", such as '
            f"{prefix}_StackOverflow.txt. It was given: {', '.join(map(str, files))}."
        )
    return matches[0]


def read_trec_subset(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The TREC tweets of Zhang et al. 2021, chosen as the authors' reader chooses them."""
    rows = []
    for path in files:
        for place, record in _json_records(path, notes):
            if not re.fullmatch(r"-?\d+(\.\d+)?", relevance := _field(record, "relevance", place)):
                raise ShoalError(f'{place}: "relevance" must be a number, not "{relevance}".')
            if float(relevance) > MAX_RELEVANCE:
                notes.skipped[f"relevance above {MAX_RELEVANCE}"] += 1
            else:
                rows.append(_row(record, ("tweetId", "text", "clusterNo"), place))
    sizes = Counter(row.label for row in rows)
    for row in rows:
        if sizes[row.label] < MIN_TEXTS_PER_TOPIC:
            notes.skipped[f"its topic has fewer than {MIN_TEXTS_PER_TOPIC} texts"] += 1
        else:
            yield row


def _with_count_check(rows: Iterator[Row], reader: str, notes: Notes) -> Iterator[Row]:
    """Pass the rows through, and add a remark if the counts of texts and labels differ from the paper's."""
    sizes: Counter[str | None] = Counter()
    for row in rows:
        sizes[row.label] += 1
        yield row
    counts = sizes.total(), len(sizes.keys() - {None})
    if counts != PUBLISHED_COUNTS[reader]:
        remark = "The paper's {} has {:,} texts and {} labels; this copy has {:,} and {:,}."
        notes.remarks.append(remark.format(reader, *PUBLISHED_COUNTS[reader], *counts))


def _json_rows(fields: tuple[str, str, str], files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    return (_row(record, fields, place) for path in files for place, record in _json_records(path, notes))


def _row(record: Any, fields: tuple[str, str, str], place: str) -> Row:
    """A JSON record as a row. `fields` names its id, text and label, in that order."""
    id_, text, label = (_field(record, name, place) for name in fields)
    return Row(id_, text, label or None)


def _json_records(path: Path, notes: Notes) -> Iterator[tuple[str, Any]]:
    """Yield each record of a JSON Lines file or a JSON array, after its location for error messages."""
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


def read_drugs(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """Drugs.com (Gräßer et al. 2018): each distinct review once, with the condition under which it first appears."""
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
        review_id = next(filter(None, map(record.get, _REVIEW_ID_COLUMNS)), f"{path.stem}:{line}")
        # The publisher wrapped each review in quotes of its own, inside those of the CSV.
        text = html.unescape(record["review"].removeprefix('"').removesuffix('"'))
        yield Row(review_id, text, html.unescape(record["condition"]).strip() or None)


def read_dump(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """A Stack Exchange dump: the titles of the questions that have one tag, labelled by it (Zhang et al. 2021)."""
    for path in files:
        for line, post in _posts(path):
            try:
                if post["PostTypeId"] != _QUESTION:
                    notes.skipped["not a question"] += 1
                elif len(tags := _TAG.findall(post.get("Tags", ""))) != 1:
                    notes.skipped["several tags" if tags else "no tag"] += 1
                else:
                    yield Row(post["Id"], post["Title"], tags[0])
            except KeyError as error:
                raise ShoalError(
                    f'{path}, line {line}: the row has no "{error.args[0]}". Is this a dump\'s Posts.xml?'
                ) from None


def _posts(path: Path) -> Iterator[_Post]:
    """Yield each post of a dump. expat is used directly, since it builds no tree and knows the line it is on."""
    parser = expat.ParserCreate()
    posts: list[_Post] = []

    def collect(element: str, attributes: dict[str, str]) -> None:
        if element == "row":
            posts.append((parser.CurrentLineNumber, attributes))

    parser.StartElementHandler = collect
    with opened(path) as file:
        at_end = False
        while not at_end:
            chunk = file.read(_CHUNK_BYTES)
            at_end = not chunk
            try:
                parser.Parse(chunk, at_end)
            except expat.ExpatError as error:
                raise ShoalError(
                    f"{path}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)}). "
                    f"It must be a dump's Posts.xml, unpacked and in UTF-8. {IF_CUT_SHORT}"
                ) from None
            yield from posts
            posts.clear()


# The format of MStream (Yin et al. 2018), in which Google News and TREC are published.
_read_mstream = partial(_json_rows, ("Id", "textCleaned", "clusterNo"))
# Each reader, and the files that it takes from a folder.
_READERS: dict[Reader, tuple[Callable[[Sequence[Path], Notes], Iterator[Row]], tuple[str, ...]]] = {
    "docstrings": (partial(_json_rows, ("id", "text", "label")), ("*.jsonl",)),
    "trec": (_read_mstream, ("Tweets", "*.jsonl")),
    "trec_subset": (read_trec_subset, ("TREC", "*.jsonl")),
    "googlenews": (_read_mstream, ("News", "*.jsonl")),
    "event": (partial(_json_rows, ("docid", "text", "topic")), ("Event_docarr.txt", "*.json", "*.jsonl")),
    "crisislex": (read_crisislex, ("*.csv",)),
    "stackoverflow": (read_stackoverflow, ("title*", "label*")),
    "stackexchange_dump": (read_dump, ("*Posts.xml",)),
    "drugs": (read_drugs, ("*.csv",)),
    "drugs_full": (read_drugs, ("*.zip", "*.tsv")),
}
