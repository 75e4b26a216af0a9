"""Apply a user's edits to one run. Only what they change is described again, and no model or vector is needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Ints
from shoal.corpora.files.columns import fold
from shoal.errors import did_you_mean
from shoal.topics.changes import Change, find_changes
from shoal.topics.describe import (
    Described,
    Description,
    Theme,
    describe_clusters,
    describe_themes,
    find_candidates,
    is_non_answer,
    keyword_names,
)
from shoal.topics.distinct import Clustered, DistinctTexts, distinct_texts
from shoal.topics.edits import FIRST_OWN_THEME, NON_ANSWERS, NOTHING, Edits
from shoal.topics.questions import asks_for
from shoal.topics.settings import DescribeSettings
from shoal.topics.themes import Grouping

NON_ANSWER, EDIT = "non-answer", "edit"  # why a text is set aside
MUCH_THE_SAME = 0.8  # A group keeps its name while this share of the texts that it had, and has, are the same.


@dataclass(frozen=True)
class Placed:
    """Where each text is, once the edits are made."""

    clusters: Ints
    themes: Ints  # -1 for a text that has no cluster or is set aside
    counted: Ints  # the clusters, with -1 for those same texts
    shelved: Ints  # the clusters that are set aside whole, with -1 for every other text
    is_non_answer: Bools
    is_aside: Bools  # for any reason

    def columns(self) -> dict[str, Any]:
        reasons = pa.array([None, EDIT, NON_ANSWER]).take(self.is_aside.astype(int) + self.is_non_answer)
        return {"cluster": self.clusters, "theme": pa.array(self.themes, mask=self.themes < 0), "aside": reasons}


class Corrections:
    """The edits that apply to a grouping. Each of the others gets a sentence in `unapplied`."""

    def __init__(self, edits: Edits, grouping: Grouping) -> None:
        self.edits, self.grouping = edits, grouping
        self.unapplied: list[str] = []
        self.merged_into: dict[int, int] = {}
        self.themes = dict(grouping.themes)  # of the clusters that are left
        for group in edits.merge:
            self._merge(group)
        self.names = {
            cluster: name
            for cluster, name in edits.rename_clusters.items()
            if self._check(f'Cluster {cluster} is not renamed "{name}"', self._fault_of_cluster(cluster))
        }
        self.theme_names = {
            theme: name
            for theme, name in edits.rename_themes.items()
            if self._check(f'Theme {theme} is not renamed "{name}"', self._fault_of_theme(theme))
        }
        for cluster, theme in edits.move.items():
            self._move(cluster, theme)
        self.aside = [
            cluster
            for cluster in edits.set_aside_clusters
            if self._check(f"Cluster {cluster} is not set aside", self._fault_of_cluster(cluster))
        ]

    def place(
        self,
        texts: pa.ChunkedArray,
        raw_clusters: Ints,
        non_answers: Bools | None = None,
        cleaned: pa.ChunkedArray | None = None,
        questions: pa.ChunkedArray | None = None,
    ) -> Placed:
        """An edit may give a text as typed, or `cleaned` as the report quotes it.

        `non_answers` are the texts on the default list, if those are known.
        """
        clusters = _translate(raw_clusters, lambda cluster: self.merged_into.get(cluster, cluster))
        if non_answers is None or set(self.edits.non_answers) != set(NON_ANSWERS):
            non_answers = is_non_answer(cleaned or texts, self.edits.non_answers)
        if questions is not None and non_answers.any():
            non_answers = non_answers & ~self._answer_their_question(cleaned or texts, questions, non_answers)
        unwanted = non_answers
        for form in filter(None, (texts, cleaned)) if self.edits.set_aside_texts else ():
            unwanted = unwanted | np.asarray(pc.is_in(_spaced(form), pa.array(self.edits.set_aside_texts)))
        is_shelved = np.isin(clusters, self.aside)
        counted, shelved = (np.where(rows & ~unwanted, clusters, -1) for rows in (~is_shelved, is_shelved))
        themes = _translate(counted, lambda cluster: self.themes.get(cluster, -1))
        return Placed(clusters, themes, counted, shelved, non_answers, unwanted | is_shelved)

    def _answer_their_question(self, texts: pa.ChunkedArray, questions: pa.ChunkedArray, among: Bools) -> Bools:
        listed = {fold(question): answers for question, answers in self.edits.answers.items()}
        rows, found = np.flatnonzero(among), np.zeros(len(among), bool)
        texts, questions = texts.take(rows), questions.take(rows).cast(pa.string())
        for question in questions.unique().to_pylist():
            if answers := listed.get(fold(question), NOTHING * (asks_for(question) > 0)):
                own = np.asarray(pc.equal(questions, question))
                found[rows[own]] = is_non_answer(texts.filter(own), answers)
        return found

    def absent_questions(self, questions: pa.ChunkedArray) -> list[str]:
        asked = questions.unique().to_pylist() if self.edits.answers else []
        return [
            f'No text answers the question "{question}".{did_you_mean(question, asked)}'
            for question in self.edits.answers
            if fold(question) not in map(fold, asked)
        ]

    def absent_texts(self, texts: pa.ChunkedArray) -> list[str]:
        """A sentence for each text that is to be set aside, and is not among these."""
        wanted = self.edits.set_aside_texts
        found = pc.is_in(pa.array(wanted), _spaced(texts)).to_pylist() if wanted else []
        return [
            f'"{text}" is not set aside: no row has exactly this text.'
            for text, is_there in zip(wanted, found, strict=True)
            if not is_there
        ]

    def _merge(self, group: list[int]) -> None:
        """The first id goes on even if its own cluster is gone, so that its other edits hold for the rest."""
        first, *others = dict.fromkeys(self.merged_into.get(cluster, cluster) for cluster in group)
        for other in others:
            if self._check(f"Cluster {other} is not merged into {first}", self._fault_of_cluster(other)):
                theme = self.themes.pop(other)
                if first not in self.themes:
                    self.unapplied.append(f"Cluster {first} no longer exists, so what is merged into it has its id.")
                    self.themes[first] = theme
                self.merged_into = {old: first if new == other else new for old, new in self.merged_into.items()}
                self.merged_into[other] = first

    def _move(self, cluster: int, target: str) -> None:
        """To a theme's id, or to a name that the user has given. Any other name starts a new theme."""
        by_name = {name.casefold(): theme for theme, name in self.theme_names.items()}
        theme, fault = by_name.get(target.casefold()), self._fault_of_cluster(cluster)
        if target.isdecimal() and (theme is None or int(target) in self.grouping.themes.values()):
            theme = int(target)
            fault = fault or self._fault_of_theme(theme)
        if self._check(f'Cluster {cluster} is not moved to "{target}"', fault):
            if theme is None:
                theme = max([FIRST_OWN_THEME - 1, *self.theme_names]) + 1
                self.theme_names[theme] = target
            self.themes[cluster] = theme

    def _check(self, outcome: str, fault: str) -> bool:
        if fault:
            self.unapplied.append(f"{outcome}: {fault}.")
        return not fault

    def _fault_of_cluster(self, cluster: int) -> str:
        if cluster in self.merged_into:
            return f"it is merged into {self.merged_into[cluster]}, so edit that one"
        return self._fault("cluster", self.grouping.cluster_mark, cluster in self.themes)

    def _fault_of_theme(self, theme: int) -> str:
        if theme >= FIRST_OWN_THEME:
            return "a theme of your own goes by the name that move gives it, which cannot be a bare number"
        return self._fault("theme", self.grouping.theme_mark, theme in self.grouping.themes.values())

    def _fault(self, kind: str, mark: str, exists: bool) -> str:
        if self.edits.ids and mark not in self.edits.ids.split("-"):
            return f'the {kind}s are numbered afresh. Check the ids, then write "ids: {self.grouping.ids}"'
        return "" if exists else f"there is no such {kind}"


def _translate(ids: Ints, new_id: Callable[[int], int]) -> Ints:
    """`ids` may hold -1, which finds the table's last entry."""
    return np.array([*map(new_id, range(ids.max(initial=-1) + 1)), -1], np.int32)[ids]


def _spaced(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)), pa.scalar(" ", texts.type))


@dataclass(frozen=True)
class Edited:
    """A run's clusters and themes as users see them."""

    assignments: pa.Table  # before any edit, with each text also `cleaned`, and its `question`
    described: Described
    corrections: Corrections
    placed: Placed
    clusters: list[Description]  # in order of id
    theme_of: dict[int, int]  # It lacks the clusters in which no text counts.
    themes: list[Theme]


def apply_edits(
    assignments: pa.Table,
    described: Described,
    corrections: Corrections,
    settings: DescribeSettings,
    read_clustered: Callable[[], Clustered],
) -> Edited:
    """`read_clustered` is called only if a cluster or a theme has gained or lost texts."""
    raw, traits = np.asarray(assignments["cluster"]), described.traits
    placed = corrections.place(
        assignments["text"], raw, traits.non_answer, assignments["cleaned"], assignments["question"]
    )
    before, now = np.where(traits.non_answer, -1, raw), np.maximum(placed.counted, placed.shelved)
    changed = set(np.union1d(before[before != now], now[before != now]).tolist()) - {-1}

    @cache
    def words() -> tuple[Clustered, DistinctTexts, dict[int, Ints]]:
        clustered = read_clustered()
        distinct = distinct_texts(traits.copy, clustered.tokens, now)
        return clustered, distinct, distinct.members(now)

    clusters = [one for one in described.clusters if one.cluster not in changed]
    if changed:
        clustered, distinct, members = words()
        members = {cluster: places for cluster, places in members.items() if cluster in changed}
        given = {} if described.is_full else keyword_names(clustered, distinct, members, clusters)
        given |= _lasting({one.cluster: one.name for one in described.clusters}, before, now) | corrections.names
        again = describe_clusters(clustered, distinct, members, traits.remoteness, settings, given, clusters)
        clusters += [one.shaded_as(described.clusters) for one in again]
    theme_of = {
        one.cluster: corrections.themes[one.cluster] for one in clusters if one.cluster not in corrections.aside
    }
    clusters += [_emptied(cluster, placed) for cluster in corrections.themes.keys() - {one.cluster for one in clusters}]
    clusters = [
        one.renamed(corrections.names.get(one.cluster)) for one in sorted(clusters, key=lambda one: one.cluster)
    ]

    themes_before = _translate(before, lambda cluster: corrections.grouping.themes.get(cluster, -1))
    headings = _lasting(described.headings, themes_before, placed.themes)
    themes = [
        replace(theme, name=corrections.theme_names.get(theme.theme, theme.name))
        for theme in describe_themes(clusters, theme_of, headings)
    ]
    return Edited(assignments, described, corrections, placed, clusters, theme_of, themes)


def _lasting(names: Mapping[int, str], before: Ints, now: Ints) -> dict[int, str]:
    """The names of the groups that the edits have left much the same."""
    length = max(names, default=0) + 1
    had, has, kept = (np.bincount(ids[ids >= 0], minlength=length) for ids in (before, now, now[before == now]))
    return {one: name for one, name in names.items() if kept[one] >= MUCH_THE_SAME * max(had[one], has[one], 1)}


def _emptied(cluster: int, placed: Placed) -> Description:
    """A cluster all of whose texts are set aside."""
    name = "Non-answers" if placed.is_non_answer[placed.clusters == cluster].all() else "Set aside"
    return Description(cluster, name, size=0, keywords=[], examples=[], borderline=[], terms=[])


def totals(edited: Edited) -> dict[str, Any]:
    """Where the rows went, which the first four add up to, and what the user may want to edit next."""
    texts, placed, corrections = edited.assignments["cleaned"], edited.placed, edited.corrections
    aside = edited.assignments.filter(placed.is_aside)
    return {
        "base": int(np.sum(placed.counted >= 0)),
        "non_answers": int(placed.is_non_answer.sum()),
        "set_aside": int(np.sum(placed.is_aside & ~placed.is_non_answer)),
        "unplaced": int(np.sum((placed.clusters < 0) & ~placed.is_aside)),
        "candidates": find_candidates(texts, edited.described.traits.wording, ~placed.is_aside),
        "unapplied_edits": [
            *corrections.unapplied,
            *corrections.absent_texts(pa.chunked_array(aside["text"].chunks + aside["cleaned"].chunks, texts.type)),
            *corrections.absent_questions(edited.assignments["question"]),
            *_renamed_but_empty(edited),
            *_namesakes(edited.themes),
        ],
    }


def unusual_texts(edited: Edited) -> dict[str, Any]:
    """The columns of their table, without the texts that are set aside."""
    scores, clusters = edited.described.traits.unusual, edited.placed.counted
    rows = np.flatnonzero(~np.isnan(scores) & (clusters >= 0))
    rows = rows[np.argsort(-scores[rows], kind="stable")[: edited.described.unusual]]
    texts = edited.assignments["cleaned"].take(rows)
    return {"row": rows, "text": texts, "cluster": clusters[rows], "score": scores[rows].astype("f4")}


def changes_since(earlier: pa.Table, names: Mapping[int, str], edited: Edited) -> list[Change]:
    """The `earlier` raw assignments are put under today's edits, so that an edit is not taken for a change."""
    texts = edited.assignments["text"]
    # A text goes by the first of today's rows that has it, or by -1.
    rows = np.asarray(pc.index_in(earlier["text"], texts).fill_null(-1))
    non_answers = edited.described.traits.non_answer[rows]
    non_answers[rows < 0] = is_non_answer(earlier["text"].filter(rows < 0), NON_ANSWERS)
    cleaned = pc.coalesce(edited.assignments["cleaned"].take(pa.array(rows, mask=rows < 0)), earlier["text"])
    questions = edited.assignments["question"].take(np.maximum(rows, 0))
    placed = edited.corrections.place(earlier["text"], earlier["cluster"].to_numpy(), non_answers, cleaned, questions)
    before = pd.DataFrame({"text": rows, "cluster": placed.counted})
    after = pd.DataFrame({"text": np.asarray(pc.index_in(texts, texts)), "cluster": edited.placed.counted})
    return find_changes(before, after, {**names, **{one.cluster: one.name for one in edited.clusters}})


def _renamed_but_empty(edited: Edited) -> list[str]:
    return [
        f'Theme {theme} is not renamed "{name}": all its texts are set aside, or in other themes.'
        for theme, name in edited.corrections.theme_names.items()
        if theme < FIRST_OWN_THEME and theme not in edited.theme_of.values()
    ]


def _namesakes(themes: Sequence[Theme]) -> list[str]:
    """A name that Shoal gave can change with the texts, so a move cannot go by it."""
    return [
        f'What is moved to "{own.name}" is not in theme {other.theme}, which has that name too. Write {other.theme}.'
        for own in themes
        for other in themes
        if other.theme < FIRST_OWN_THEME <= own.theme and own.name.casefold() == other.name.casefold()
    ]
