"""Make, store and read back a run's description: the slow part of its briefing, which no edit changes."""

from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.settings.models import Run, Settings
from shoal.store.cleaned import read_cleaned
from shoal.store.corpus import read_raw_assignments
from shoal.store.layout import Paths
from shoal.store.tables import read_about, read_cells, read_table, write_rows, write_table
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.text.cleaning import Cleaner
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import Answers, Described, Description, Traits, describe_run, find_answers
from shoal.topics.distinct import Clustered, ColumnTexts
from shoal.topics.questions import question_column
from shoal.topics.shading import Attention
from shoal.topics.themes import Grouping
from shoal.vectors.geometry import Embed
from shoal.vectors.settings import NO_ENCODER


def read_assignments(run: Run, paths: Paths, name: str) -> pa.Table:
    """Before any edit, with each text also `cleaned`."""
    table = read_raw_assignments(paths("raw_assignments", name), paths("texts", run.corpus))
    return table.append_column("cleaned", read_cleaned(paths, run.corpus, table["text"]))


def with_questions(table: pa.Table, paths: Paths, corpus: str) -> pa.Table:
    notes = read_json(paths("notes", corpus))
    if column := question_column(notes["columns"]):
        questions = read_cells(paths("columns", corpus), column).fill_null("").dictionary_encode()
    else:
        questions = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int8), [*notes["text_columns"], ""][:1])
    return table.append_column("question", questions)


def read_answers(run: Run, paths: Paths, assignments: pa.Table) -> Answers:
    """This reads every text and every vector."""
    encodings = None
    if run.encoding:
        from shoal.store.encodings import read_encodings

        encodings = read_encodings(paths("encodings", run.encoding))
    clustered = replace(read_clustered(run, paths, assignments), texts=assignments["cleaned"].to_pylist())
    return find_answers(clustered, assignments["cleaned"], encodings)


def make_description(settings: Settings, paths: Paths, name: str, answers: Answers, grouping: Grouping) -> Described:
    run = settings.runs[name]
    # By name, as asking the method itself would import it, and often PyTorch too.
    attention = _read_attention(paths("model", name)) if run.method == "attention" else None
    embed = _read_embed(run, paths, answers.clustered.vocabulary) if run.briefing else None
    return describe_run(answers, grouping.themes, settings.describe, run.briefing, attention, embed)


def _read_embed(run: Run, paths: Paths, vocabulary: Vocabulary) -> Embed | None:
    """The run's encoder, for phrases that are already clean. None if it has none that reads new sentences."""
    from shoal.store.encodings import read_encoder
    from shoal.vectors.encoder import phrase_encoder

    if not run.encoding or read_about(table := paths("encodings", run.encoding))["name"] == NO_ENCODER:
        return None
    return phrase_encoder(read_encoder(table, vocabulary))


def write_description(described: Described, settings: Settings, paths: Paths, name: str) -> None:
    about = {"settings": _shaped_by(settings, name), "headings": described.headings, "unusual": described.unusual}
    write_rows([vars(one) for one in described.clusters], paths("raw_clusters", name), about)
    write_table({"row": np.arange(len(described.traits.copy)), **vars(described.traits)}, paths("traits", name))


def read_description(
    settings: Settings, paths: Paths, name: str, assignments: pa.Table, grouping: Grouping
) -> Described:
    """If none is stored for today's settings, one is made and not kept."""
    with suppress(ShoalError):  # What the first release stored has neither table.
        about = read_about(paths("raw_clusters", name))
        if about["settings"] == _shaped_by(settings, name):
            traits = read_table(paths("traits", name))
            return Described(
                clusters=[Description(**row) for row in read_table(paths("raw_clusters", name)).to_pylist()],
                headings={int(theme): heading for theme, heading in about["headings"].items()},
                traits=Traits(*(traits[field.name].to_numpy() for field in fields(Traits))),
                unusual=about["unusual"],
                is_full=settings.runs[name].briefing,
            )
    return make_description(settings, paths, name, read_answers(settings.runs[name], paths, assignments), grouping)


def _shaped_by(settings: Settings, name: str) -> dict[str, Any]:
    counts = settings.describe.model_dump(include={"keywords", "examples", "unusual"})
    return counts | {"briefing": settings.runs[name].briefing}


def read_clustered(run: Run, paths: Paths, assignments: pa.Table) -> Clustered:
    return Clustered(
        ColumnTexts(assignments["cleaned"]),
        np.asarray(assignments["cluster"]),
        np.asarray(assignments["confidence"]),
        read_vocabulary(paths("vocabulary", run.corpus)),
        read_tokens(paths("tokens", run.corpus)),
    )


def _read_attention(folder: Path) -> Attention:
    from shoal.store.model import read_model

    model = read_model(folder)
    model = replace(model, vocabulary=replace(model.vocabulary, cleaner=Cleaner()))  # The quotations are clean.
    return lambda text: model.clustering.model.attention(model.features([text]))
