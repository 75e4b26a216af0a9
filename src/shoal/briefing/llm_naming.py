"""Choose and mask what a language model is shown of a run, and store its answers."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from shoal.briefing.descriptions import read_assignments
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.report.safe.masking import WORD, mask, words_of
from shoal.settings.models import Settings
from shoal.store.grouping import read_grouping
from shoal.store.layout import Layout
from shoal.store.tables import read_about, read_table, write_rows
from shoal.topics.distinct import spread
from shoal.topics.llm.endpoint import Endpoint
from shoal.topics.llm.names import Group, Written, sketch, write_names

MAX_TEXTS_SENT = 5  # for each cluster or point
MAX_KEYWORDS_SENT = 10  # for each cluster
MAX_TEXT_LENGTH = 400  # characters that are sent of a text
MAX_POINTS_PER_TONE = 12  # that are sent
MASKED_SAMPLE_SIZE = 300  # texts of a cluster, in which the words of its keywords and its name are looked for


def name_run(settings: Settings, paths: Layout, name: str) -> None:
    """Have a language model name a run's clusters, themes and points, and store the table `written_names`."""
    assignments = read_assignments(settings.runs[name], paths, name)
    clusters, headings = _read_masked(assignments, paths, name)
    path = paths("written_names", name)
    earlier = list(_read_earlier(path, paths.previous(name) / path.name))
    with closing(Endpoint(settings.describe.llm)) as endpoint:
        written, notice = write_names(
            clusters, headings, earlier, endpoint, list(_masked_points(assignments, paths, name))
        )
    write_rows([vars(answer) for answer in written], path, {"notice": notice})
    if notice:
        say(notice)


def _read_masked(assignments: pa.Table, paths: Layout, name: str) -> tuple[list[Group], dict[int, str]]:
    """Read the clusters, largest first, and the names of their themes, all masked for sending.

    No pattern can see that a keyword came from an address, so a word is sent only if a masked text still has it.
    """
    ids = np.asarray(assignments["cluster"])
    texts = assignments["cleaned"].combine_chunks()
    described = paths("raw_clusters", name)
    themes = read_grouping(paths("grouping", name)).themes
    clusters = []
    all_words = set[str]()
    for cluster in sorted(read_table(described).to_pylist(), key=lambda cluster: -cluster["size"]):
        rows = np.flatnonzero(ids == cluster["cluster"])
        sampled = texts.take(spread(rows, MASKED_SAMPLE_SIZE)).to_pylist()
        sample = [mask(text) for text in (*cluster["examples"], *sampled)]
        words = words_of(" ".join(sample))
        all_words |= words
        group = Group(
            id=cluster["cluster"],
            theme=themes[cluster["cluster"]],
            size=cluster["size"],
            name=_keep_words(words, cluster["name"]),
            sketch=sketch(texts.take(rows).to_pylist()),
            keywords=[word for word in cluster["keywords"] if _keep_words(words, word) == word][:MAX_KEYWORDS_SENT],
            texts=[" ".join(mask(text).split())[:MAX_TEXT_LENGTH] for text in cluster["examples"][:MAX_TEXTS_SENT]],
        )
        clusters.append(group)
    headings = read_about(described)["headings"]
    return clusters, {int(theme): _keep_words(all_words, heading) for theme, heading in headings.items()}


def _masked_points(assignments: pa.Table, paths: Layout, name: str) -> Iterator[Group]:
    """Yield the commonest points of each tone, masked for sending.

    A point keeps the model's answer for as long as it keeps its wording.
    """
    points, point_texts = (read_table(paths(table, name)).to_pandas() for table in ("raw_points", "raw_point_texts"))
    sizes = points["point"].map(point_texts["point"].value_counts())
    points = points.assign(size=sizes).dropna(subset=["wording", "size"])
    commonest = points.sort_values("size", ascending=False).groupby("tone", dropna=False).head(MAX_POINTS_PER_TONE)
    for point in commonest.to_dict("records"):
        point_rows = point_texts["row"][point_texts["point"] == point["point"]].to_numpy()
        rows = [point["row"], *spread(point_rows, MAX_TEXTS_SENT - 1).tolist()]
        cleaned = assignments["cleaned"].take(rows).to_pylist()
        texts = [" ".join(mask(text).split())[:MAX_TEXT_LENGTH] for text in cleaned]
        wording = point["wording"]
        yield Group(point["point"], 0, int(point["size"]), mask(wording), sketch([wording]), texts=texts)


def _keep_words(words: set[str], phrase: str) -> str:
    """Mask a phrase, and put "…" in place of each word that is not among the `words`."""
    return WORD.sub(lambda word: word[0] if word[0].lower() in words else "…", mask(phrase))


def _read_earlier(*tables: Path) -> Iterator[Written]:
    """Yield the model's stored answers, so that they need not be asked for again."""
    for table in tables:
        with suppress(ShoalError):  # What is missing or damaged is asked for again.
            yield from (Written(**row) for row in read_table(table).to_pylist())
