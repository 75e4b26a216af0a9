"""What no edit changes about one run: its quality, its map, and the grouping of its clusters into themes."""

import numpy as np

from shoal.artefacts.encodings import read_encodings
from shoal.artefacts.grouping import write_grouping
from shoal.artefacts.layout import Layout
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import read_table, write_rows, write_table
from shoal.artefacts.tokens import read_tokens
from shoal.project.settings import Settings
from shoal.topics.describe import rank_words
from shoal.topics.distinct import distinct_texts
from shoal.topics.grouping import settle_themes
from shoal.topics.map import map_texts
from shoal.topics.non_answers import NON_ANSWERS, is_non_answer
from shoal.topics.quality import coherence, silhouette
from shoal.topics.themes import find_themes


def main(settings: Settings, paths: Layout, name: str) -> None:
    run, raw = settings.runs[name], read_table(paths("raw_assignments", name), ["text", "cluster"])
    texts, clusters = raw["text"].to_pylist(), raw["cluster"].to_numpy()
    tokens = read_tokens(paths("tokens", run.corpus))
    distinct = distinct_texts(texts, tokens, clusters)

    sample = read_table(paths("text_vectors", name))
    rows = sample["row"].to_numpy()
    keywords = (rank_words(distinct.counts[own], distinct.word_shares) for own in distinct.members(clusters).values())
    quality = {
        "silhouette": silhouette(distinct.vectors_of(rows), clusters[rows]),
        "coherence": coherence(distinct.counts, keywords),
    }
    write_rows([quality], paths("quality", name))

    rows, column = rows[: settings.describe.map_texts], sample["vector"][: settings.describe.map_texts]
    points = map_texts(None if column.null_count else np.array(column.to_pylist()), distinct.vectors_of(rows))
    write_table({"row": rows, "x": points[:, 0], "y": points[:, 1]}, paths("map", name))

    answers = np.where(is_non_answer(raw["text"], NON_ANSWERS), -1, clusters)
    encodings = read_encodings(paths("encodings", run.encoding)) if run.encoding else None
    distinct = distinct_texts(texts, tokens, answers, encodings)
    most, previous = settings.describe.themes, read_previous(paths.previous(name))
    found, earlier = find_themes(distinct, answers, most), previous.grouping() if previous else None
    write_grouping(settle_themes(texts, clusters, found, most, earlier), paths("grouping", name))
