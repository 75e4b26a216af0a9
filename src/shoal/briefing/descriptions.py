"""Make, store and read back a run's description: the slow part of its briefing, which no edit changes."""

from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from shoal.briefing.columns import read_respondents
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.settings.models import Run, Settings
from shoal.store.cleaned import read_cleaned
from shoal.store.corpus import read_raw_assignments
from shoal.store.layout import Paths
from shoal.store.schemas import SCHEMAS
from shoal.store.tables import read_about, read_cells, read_names, read_table, write_rows, write_table
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.text.cleaning import Cleaner
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import Answers, Described, Description, Traits, describe_run, find_answers
from shoal.topics.distinct import Clustered, ColumnTexts
from shoal.topics.naming.namer import Namer
from shoal.topics.questions import question_column
from shoal.topics.shading import Attention
from shoal.topics.theme_ids import Grouping
from shoal.topics.tone.head import head_for
from shoal.vectors.settings import NO_ENCODER

if TYPE_CHECKING:
    from shoal.vectors.encoder import PhraseEncoder

# A function that groups the clusters into themes. It takes the kind of each cluster that has no subject. It returns
# each cluster's theme, and the clusters that are left over.
GroupIntoThemes = Callable[[Mapping[int, str]], tuple[Mapping[int, int], Set[int]]]


def read_assignments(run: Run, paths: Paths, name: str) -> pa.Table:
    """Read a run's assignments before any edit, with a further column for each `cleaned` text."""
    table = read_raw_assignments(paths("raw_assignments", name), paths("texts", run.corpus))
    return table.append_column("cleaned", read_cleaned(paths, run.corpus, table["text"]))


def with_questions(table: pa.Table, paths: Paths, corpus: str) -> pa.Table:
    """Add the column `question`: the one that each text answers, from a column of questions or its heading."""
    notes = read_json(paths("notes", corpus))
    if column := question_column(notes["columns"]):
        questions = read_cells(paths("columns", corpus), column).fill_null("").dictionary_encode()
    else:
        questions = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int8), [*notes["text_columns"], ""][:1])
    return table.append_column("question", questions)


def read_answers(run: Run, paths: Paths, assignments: pa.Table) -> Answers:
    """Find a run's duplicates and non-answers. This is slow, as it reads every text and every vector."""
    encodings = None
    if run.encoding:
        from shoal.store.encodings import read_encodings

        encodings = read_encodings(paths("encodings", run.encoding))
    clustered = replace(read_clustered(run, paths, assignments), texts=assignments["cleaned"].to_pylist())
    return find_answers(clustered, assignments["cleaned"], encodings)


def make_namer(settings: Settings, paths: Paths, name: str, answers: Answers, previous: Path | None) -> Namer | None:
    """Build the namer of a run's clusters and themes, or None for a run without a briefing.

    `previous` is the table of clusters whose names are to be carried over.
    """
    run, clustered = settings.runs[name], answers.clustered
    if not run.briefing:
        return None
    people = read_respondents(settings, paths, run.corpus)
    encoder = _read_encoder(run, paths, clustered.vocabulary)
    namer = Namer(clustered, answers.distinct, people, encoder, head_for(encoder.encoder.name) if encoder else None)
    with suppress(ShoalError):  # Earlier releases handed on no such table.
        if previous:
            namer.earlier_themes = {int(theme): heading for theme, heading in read_about(previous)["headings"].items()}
            namer.earlier = read_names(previous)
    return namer


def make_description(
    settings: Settings, paths: Paths, name: str, answers: Answers, previous: Path | None, group: GroupIntoThemes
) -> Described:
    """Name and describe a run's clusters, and name the themes that `group` makes of them.

    `previous` is the table of clusters whose names are to be carried over.
    """
    namer = make_namer(settings, paths, name, answers, previous)
    named = namer.name_clusters(answers.distinct.members(answers.clusters)) if namer else None
    # The method is tested by its name, as asking the method itself would import it, and often PyTorch too.
    attention = _read_attention(paths("model", name)) if settings.runs[name].method == "attention" else None
    described = describe_run(answers, settings.describe, attention, named)
    themes, rest = group(named.kinds if named else {})
    return replace(described, headings=namer.name_themes(named, themes, rest)) if namer and named else described


def _read_encoder(run: Run, paths: Paths, vocabulary: Vocabulary) -> "PhraseEncoder | None":
    """The run's encoder, for phrases that are already clean. None if it has none that reads new sentences."""
    from shoal.store.encodings import read_encoder
    from shoal.vectors.encoder import phrase_encoder

    if not run.encoding:
        return None
    table = paths("encodings", run.encoding)
    if read_about(table)["name"] == NO_ENCODER:
        return None
    return phrase_encoder(read_encoder(table, vocabulary))


def write_description(described: Described, settings: Settings, paths: Paths, name: str) -> None:
    """Store a description as the tables `raw_clusters` and `traits`."""
    about = {
        "settings": _relevant_settings(settings, name),
        "headings": described.headings,
        "unusual": described.unusual,
    }
    write_rows([vars(cluster) for cluster in described.clusters], paths("raw_clusters", name), about)
    write_table({"row": np.arange(len(described.traits.copy)), **vars(described.traits)}, paths("traits", name))


def read_description(
    settings: Settings, paths: Paths, name: str, assignments: pa.Table, grouping: Grouping
) -> Described:
    """Read a run's stored description. If there is none for the current settings, make one without storing it."""
    with suppress(ShoalError):  # Results of the first release have neither `raw_clusters` nor `traits`.
        about = read_about(paths("raw_clusters", name))
        if about["settings"] == _relevant_settings(settings, name):
            traits = read_table(paths("traits", name))
            return Described(
                clusters=[
                    Description(**row)
                    for row in read_table(paths("raw_clusters", name), SCHEMAS["raw_clusters"].names).to_pylist()
                ],
                headings={int(theme): heading for theme, heading in about["headings"].items()},
                traits=Traits(*(traits[field.name].to_numpy() for field in fields(Traits))),
                unusual=about["unusual"],
                is_full=settings.runs[name].briefing,
            )
    answers = read_answers(settings.runs[name], paths, assignments)
    return make_description(settings, paths, name, answers, None, lambda _: (grouping.themes, set()))


def _relevant_settings(settings: Settings, name: str) -> dict[str, Any]:
    """The settings on which a description depends."""
    counts = settings.describe.model_dump(include={"keywords", "examples", "unusual"})
    return counts | {"briefing": settings.runs[name].briefing}


def read_clustered(run: Run, paths: Paths, assignments: pa.Table) -> Clustered:
    """Put a run's cleaned texts and clusters together with the corpus's vocabulary and tokens."""
    return Clustered(
        ColumnTexts(assignments["cleaned"]),
        np.asarray(assignments["cluster"]),
        np.asarray(assignments["confidence"]),
        read_vocabulary(paths("vocabulary", run.corpus)),
        read_tokens(paths("tokens", run.corpus)),
    )


def _read_attention(folder: Path) -> Attention:
    """Load a saved attention model, as a function that gives its attention over one cleaned text."""
    from shoal.store.model import read_model

    model = read_model(folder)
    model = replace(model, vocabulary=replace(model.vocabulary, cleaner=Cleaner()))  # The quotations are clean.
    return lambda text: model.clustering.model.attention(model.features([text]))
