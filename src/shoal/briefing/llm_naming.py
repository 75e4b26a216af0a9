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

TEXTS, KEYWORDS, LONGEST_TEXT = 5, 10, 400  # that are sent for a cluster; characters
POINTS = 12  # of each tone
SAMPLE = 300  # of a cluster's texts, in which the words of its keywords and its name are looked for


def name_run(settings: Settings, paths: Layout, name: str) -> None:
    assignments = read_assignments(settings.runs[name], paths, name)
    clusters, headings = _read_masked(assignments, paths, name)
    path = paths("written_names", name)
    earlier = list(_read_earlier(path, paths.previous(name) / path.name))
    with closing(Endpoint(settings.describe.llm)) as endpoint:
        written, notice = write_names(
            clusters, headings, earlier, endpoint, list(_masked_points(assignments, paths, name))
        )
    write_rows([vars(one) for one in written], path, {"notice": notice})
    if notice:
        say(notice)


def _read_masked(assignments: pa.Table, paths: Layout, name: str) -> tuple[list[Group], dict[int, str]]:
    """The clusters, largest first, and the quoted names of their themes.

    No pattern can see that a keyword came from an address, so a word is sent only if a masked text still has it.
    """
    ids, texts = np.asarray(assignments["cluster"]), assignments["cleaned"].combine_chunks()
    described, themes = paths("raw_clusters", name), read_grouping(paths("grouping", name)).themes
    clusters, all_words = [], set[str]()
    for one in sorted(read_table(described).to_pylist(), key=lambda one: -one["size"]):
        rows = np.flatnonzero(ids == one["cluster"])
        sample = [mask(text) for text in (*one["examples"], *texts.take(spread(rows, SAMPLE)).to_pylist())]
        all_words |= (words := words_of(" ".join(sample)))
        group = Group(
            id=one["cluster"],
            theme=themes[one["cluster"]],
            size=one["size"],
            name=_only(words, one["name"]),
            sketch=sketch(texts.take(rows).to_pylist()),
            keywords=[word for word in one["keywords"] if _only(words, word) == word][:KEYWORDS],
            texts=[" ".join(mask(text).split())[:LONGEST_TEXT] for text in one["examples"][:TEXTS]],
        )
        clusters.append(group)
    return clusters, {int(theme): _only(all_words, one) for theme, one in read_about(described)["headings"].items()}


def _masked_points(assignments: pa.Table, paths: Layout, name: str) -> Iterator[Group]:
    """Those that a page opens with. A point keeps its answer for as long as it keeps its wording."""
    points, made = (read_table(paths(table, name)).to_pandas() for table in ("raw_points", "raw_point_texts"))
    points = points.assign(size=points["point"].map(made["point"].value_counts())).dropna(subset=["wording", "size"])
    for one in (
        points.sort_values("size", ascending=False).groupby("tone", dropna=False).head(POINTS).to_dict("records")
    ):
        rows = [one["row"], *spread(made["row"][made["point"] == one["point"]].to_numpy(), TEXTS - 1).tolist()]
        texts = [" ".join(mask(text).split())[:LONGEST_TEXT] for text in assignments["cleaned"].take(rows).to_pylist()]
        yield Group(one["point"], 0, int(one["size"]), mask(one["wording"]), sketch([one["wording"]]), texts=texts)


def _only(words: set[str], phrase: str) -> str:
    return WORD.sub(lambda word: word[0] if word[0].lower() in words else "…", mask(phrase))


def _read_earlier(*tables: Path) -> Iterator[Written]:
    for table in tables:
        with suppress(ShoalError):  # What is missing or damaged is asked for again.
            yield from (Written(**row) for row in read_table(table).to_pylist())
