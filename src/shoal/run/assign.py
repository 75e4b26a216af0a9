"""Assign new texts to the clusters of a saved model, streaming them from a user's files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Floats, Int8s, Ints
from shoal.atomic import replacing
from shoal.briefing.edited import read_corrections, read_edited, tell_unapplied
from shoal.briefing.mentions import MentionFinder, read_subjects
from shoal.briefing.tones import ToneReader
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.edits.apply import Corrections, Placed
from shoal.edits.mentions import edit_mentions
from shoal.edits.model import Edits
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.progress import Advance, progress, say
from shoal.run.result import Result, open_results
from shoal.run.stored_coder import stored_coder
from shoal.settings.models import Report
from shoal.store.grouping import read_grouping
from shoal.store.layout import EDITS
from shoal.store.model import SavedModel, is_model, read_model
from shoal.store.parquet import table_writer
from shoal.store.schemas import ASSIGN_OUTPUT_SCHEMA, SCHEMAS
from shoal.store.spreadsheet import Found, Spreadsheet
from shoal.store.tables import read_about, read_names, stream_rows
from shoal.topics.questions import question_column
from shoal.topics.theme_ids import Grouping
from shoal.vectors.encoder import phrase_encoder
from shoal.vectors.own import read_own_vectors
from shoal.workers import Kept, spread


def assign_files(
    folder: Path,
    run: str | None,
    source: Source,
    inputs: Sequence[Path],
    out: Path,
    vectors: Path | None = None,
    mask: bool | None = None,
    quotes: bool | None = None,
) -> tuple[int, int]:
    """Assign each text of the inputs, and write the result. Returns how many there were, and how many got no cluster.

    A workbook is made to be sent, so unless `mask` and `quotes` are given, it is as safe as the result's report.
    """
    if (ending := out.suffix.lower()) not in (".csv", ".xlsx", ".parquet") or out.is_dir():
        raise ShoalError(f"--out must name a .csv, .xlsx or .parquet file, not {out}.")
    if ending == ".parquet" and (mask or quotes is False):
        raise ShoalError("--mask and --no-quotes are for a .csv or .xlsx file. A .parquet file has the texts whole.")
    result = None if is_model(folder) else open_results(folder).run(run)
    report = result.of.settings.report if result else Report()
    defaults = report if ending == ".xlsx" else Report(mask=False)
    if out.exists() and out.stem in SCHEMAS and out.resolve().is_relative_to(folder.resolve()):
        raise ShoalError(f"{out} is one of {folder}'s own tables. Choose another file.")
    model = read_model(result.path("model") if result else folder)
    own_vectors = read_own_vectors(vectors) if vectors else None
    if own_vectors:
        model.check_own_vectors(own_vectors[0].dimensions)
    if result and not source.text:
        source = _with_columns_if_present(source, read_json(result.path("notes"))["text_columns"], inputs)

    corrections = _corrections(result)
    tell_unapplied(corrections.unapplied)
    new_finder, coder = _mention_finder(result, model), stored_coder(result)

    def encode(texts: list[str]) -> Int8s | None:
        """A batch's vectors, if they are the user's own or the coder needs them too. None lets the model encode it."""
        if own_vectors:
            return own_vectors[0].encode(texts, own_vectors[1])[1]
        return model.encoder.encode(texts)[1] if coder and model.encoder and coder.shares(model.encoder) else None

    notes, count, unassigned = Notes(), 0, 0
    # A spreadsheet is written last, as its header needs the columns of every file.
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=out.parent) as scratch:
        table = out if ending == ".parquet" else Path(scratch, "assignments.parquet")
        columns = Path(scratch, "columns.parquet")
        with (
            table_writer(table, schema=ASSIGN_OUTPUT_SCHEMA) as write,
            table_writer(columns) as write_columns,
            progress("Assigning") as advance,
        ):
            read = ((batch, batch["text"].to_pylist()) for batch in read_corpus(source, inputs, notes))
            encoded = ((batch, texts, encode(texts)) for batch, texts in read)
            batches = (((batch, batch_vectors), texts, batch_vectors) for batch, texts, batch_vectors in encoded)
            for (batch, batch_vectors), (clusters, confidence) in assign_batches(model, batches, advance):
                rows = np.arange(count, count + len(batch))
                count += len(batch)
                cleaned = pa.array(map(model.vocabulary.cleaner, batch["text"].to_pylist()), batch["text"].type)
                questions = _questions(batch, notes)
                placed = corrections.place(batch["text"], clusters, cleaned=cleaned, questions=questions)
                texts = {"text": batch["text"], "cleaned": cleaned, "question": questions}
                raw = pa.table({"row": np.arange(len(batch)), **texts, "cluster": clusters})
                mentions = _mentions_by_text(pd.DataFrame(new_finder().find(raw)), raw, corrections, placed)
                text_fields = {"row": rows, "id": batch["id"], "text": batch["text"], "confidence": confidence}
                codes = (
                    coder.code(batch, cleaned.to_pylist(), batch_vectors, placed, notes)
                    if coder
                    else [None] * len(batch)
                )
                write(text_fields | placed.columns() | {"mentions": mentions, "codes": codes})
                write_columns({"row": rows, "time": batch["time"], "extra": batch["extra"]})
                unassigned += int(np.sum(clusters < 0))
        if table != out:
            names, theme_names = _names(result, corrections) if result else ({}, {})
            found = Found(names, theme_names, corrections.themes, bool(new_finder().tone), bool(coder))
            is_masked = defaults.mask if mask is None else mask
            has_input = defaults.quotes if quotes is None else quotes
            sheet = Spreadsheet(stream_rows(table), columns, notes.columns, found, (), is_masked, has_input)
            if ending == ".csv":
                sheet.write_csv(out)
            else:
                from shoal.report.pack.workbook import write_texts

                with replacing(out) as draft:
                    write_texts(sheet.typed(), draft)
    notes.tell()
    return count, unassigned


def _corrections(result: Result | None) -> Corrections:
    """The corrections that edits.yaml asks for at present. A model without a result only sets non-answers aside."""
    if result is None:
        return Corrections(Edits(), Grouping({}, 0, 0, "", ""))
    return read_corrections(result.of.edits, result.of.settings, result.name, read_grouping(result.path("grouping")))


def _mention_finder(result: Result | None, model: SavedModel) -> Callable[[], MentionFinder]:
    """A function that makes a mention finder. Each batch gets a new one, so that no cache grows with the input."""
    subjects_path = result.stored("subjects") if result else None
    if not result or not subjects_path:
        return lambda: MentionFinder(None, model.vocabulary, None, None)
    subjects, tone = read_subjects(subjects_path), read_about(result.path("raw_mentions"))
    return lambda: MentionFinder(
        subjects, model.vocabulary, phrase_encoder(model.encoder), tone and ToneReader.from_about(tone)
    )


def _questions(batch: pa.RecordBatch, notes: Notes) -> pa.Array:
    """The question that each text answers: the value in its question column, or else the name of the text column."""
    if column := question_column(notes.columns):
        return pc.map_lookup(batch["extra"], column, "first").fill_null("")
    return pa.repeat([*notes.text_columns, ""][0], len(batch))


def _mentions_by_text(
    raw: pd.DataFrame, texts: pa.Table, corrections: Corrections, placed: Placed
) -> list[list[dict[Any, Any]]]:
    """Apply the edits to the raw mentions, and return a list of mentions for each text."""
    themes = corrections.themes or dict.fromkeys(raw["cluster"], 0)  # A bare model has no themes.
    theme_of = {cluster: theme for cluster, theme in themes.items() if cluster not in corrections.aside}
    mentions: list[list[dict[Any, Any]]] = [[] for _ in placed.counted]
    for mention in edit_mentions(raw, texts, corrections, placed, theme_of).to_dict("records"):
        mentions[mention["row"]].append(mention)
    return mentions


def _names(result: Result, corrections: Corrections) -> tuple[dict[int, str], dict[int, str]]:
    """The names of the clusters and the names of the themes, by id, under these edits."""
    if read_about(result.path("clusters"))["edits_mark"] == corrections.edits.digest:
        clusters, themes = result.table("clusters").to_dict("records"), read_names(result.path("themes"))
    else:
        say(f"{EDITS} has changed since the tables were written, so the clusters and themes are named afresh.")
        edited = read_edited(result.of.settings, result.of.path, result.name, corrections)
        clusters = [vars(cluster) for cluster in edited.clusters]
        themes = {theme.theme: theme.name for theme in edited.themes}
    # A cluster that held only non-answers may get a real text now, so what it was called then does not carry over.
    described = {row["cluster"]: row["name"] for row in clusters if row["size"]}
    return (
        {cluster: f"Cluster {cluster}" for cluster in corrections.themes} | described | corrections.names,
        {theme: f"Theme {theme}" for theme in corrections.themes.values()} | themes | corrections.theme_names,
    )


def assign_batches(
    model: SavedModel, batches: Iterable[tuple[Kept, list[str], Int8s | None]], advance: Advance
) -> Iterator[tuple[Kept, tuple[Ints, Floats]]]:
    """Give each batch of new texts its clusters and confidences. Both `predict` and `shoal assign` go through here.

    A batch is a value to hand back with its result, its texts, and their vectors if the caller has them. Texts are
    encoded in this process, unless the encoder uses workers.
    """
    local_encoder = None if model.encoder and model.encoder.uses_workers() else model.encoder

    def jobs() -> Iterator[tuple[tuple[Kept, int], tuple[list[str], Int8s | None]]]:
        for kept, texts, vectors in batches:
            if local_encoder and vectors is None:
                yield (kept, 0), (texts, local_encoder.encode(texts, advance=advance)[1])
            else:
                yield (kept, len(texts)), (texts, vectors)

    for (kept, unreported), assigned in spread(model.assign, jobs(), advance):
        advance(unreported)
        yield kept, assigned


def _with_columns_if_present(source: Source, columns: list[str], inputs: Sequence[Path]) -> Source:
    """Read the text columns that the model was fitted on, if these files have them."""
    same = source.model_copy(update={"text": tuple(columns)})
    try:
        next(read_corpus(same, inputs, Notes()))
    except ShoalError:
        return source
    return same
