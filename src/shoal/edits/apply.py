"""Which of a user's edits apply to a run, and where they put each text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Ints
from shoal.corpora.files.columns import fold
from shoal.edits.keys import key_of, keys_in
from shoal.edits.model import FIRST_OWN_THEME, Edits, Part
from shoal.errors import did_you_mean
from shoal.text.keywords import keyword_rule
from shoal.text.non_answers import NON_ANSWERS, NOTHING
from shoal.topics.describe import is_missing_code, is_non_answer
from shoal.topics.questions import asks_for
from shoal.topics.theme_ids import Grouping

NON_ANSWER, EDIT = "non-answer", "edit"  # why a text is set aside


@dataclass(frozen=True)
class Placed:
    """Where each text is, once the edits are made."""

    clusters: Ints
    themes: Ints  # -1 for a text that has no cluster or is set aside
    counted: Ints  # the clusters, with -1 for those same texts
    aside_clusters: Ints  # the clusters that are set aside whole, with -1 for every other text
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
        self.parts: dict[int, Part] = {}
        for cluster, part in sorted(edits.split.items()):
            self._split(cluster, part)
        new = {cluster: name for cluster, name in edits.new_clusters.items() if self._add(cluster, name)}
        self.moves = [
            one
            for one in edits.move_texts
            if self._check(f"{spell_texts(one.text)} is not moved to cluster {one.to}", self._fault_of_cluster(one.to))
        ]
        self.moved = {key: one.to for one in self.moves for key in keys_in(one.text)}  # The later of two holds.
        for group in edits.merge:
            self._merge(group)
        # The edits of a merged cluster wait, and hold again if the merge is taken back.
        self.names = new | {cluster: part.name for cluster, part in self.parts.items() if part.name}
        self.names |= {
            cluster: name
            for cluster, name in edits.rename_clusters.items()
            if cluster in self.merged_into
            or self._check(f'Cluster {cluster} is not renamed "{name}"', self._fault_of_cluster(cluster))
        }
        self.theme_names = {
            theme: name
            for theme, name in edits.rename_themes.items()
            if self._check(f'Theme {theme} is not renamed "{name}"', self._fault_of_theme(theme))
        }
        for cluster, theme in (new | edits.move).items():
            if cluster not in self.merged_into:
                self._move(cluster, theme)
        self.themes = {
            cluster: theme if theme >= 0 else min(grouping.themes.values()) for cluster, theme in self.themes.items()
        }
        self.aside = [
            cluster
            for cluster in edits.set_aside_clusters
            if cluster not in self.merged_into
            and self._check(f"Cluster {cluster} is not set aside", self._fault_of_cluster(cluster))
        ]

    def place(
        self,
        texts: pa.ChunkedArray,
        raw_clusters: Ints,
        non_answers: Bools | None = None,
        cleaned: pa.ChunkedArray | None = None,
        questions: pa.ChunkedArray | None = None,
    ) -> Placed:
        """An edit may give a text by its key, as typed, or `cleaned` as the report quotes it.

        `non_answers` are the texts on the default list, if those are known.
        """
        clusters, is_moved = self.parted(raw_clusters, cleaned or texts), np.zeros(len(raw_clusters), bool)
        if self.moved:
            is_moved = (places := find_texts(list(self.moved), texts, cleaned)) >= 0
            clusters = np.where(is_moved, np.array([*self.moved.values()])[places], clusters)
        clusters = self._merged(clusters)
        if non_answers is None or set(self.edits.non_answers) != set(NON_ANSWERS):
            non_answers = is_non_answer(cleaned or texts, self.edits.non_answers) | is_missing_code(cleaned or texts)
        if questions is not None and non_answers.any():
            non_answers = non_answers & ~self._answer_their_question(cleaned or texts, questions, non_answers)
        unwanted = non_answers = non_answers & ~is_moved
        if self.edits.set_aside_texts:
            unwanted = unwanted | (find_texts(self._aside_keys, texts, cleaned) >= 0)
        is_in_aside_cluster = np.isin(clusters, self.aside)
        counted, aside_clusters = (
            np.where(rows & ~unwanted, clusters, -1) for rows in (~is_in_aside_cluster, is_in_aside_cluster)
        )
        themes = translate(counted, lambda cluster: self.themes.get(cluster, -1))
        return Placed(clusters, themes, counted, aside_clusters, non_answers, unwanted | is_in_aside_cluster)

    def place_passages(self, raw_clusters: Ints, passage: Callable[[int], str]) -> Ints:
        """For mentions in texts that are mainly about something else. `passage` gives the words of each."""
        near = np.isin(raw_clusters, [cluster for part in self.parts.values() for cluster in part.of])
        clusters, passages = (
            raw_clusters.copy(),
            pa.array(map(passage, np.flatnonzero(near).tolist()), pa.large_string()),
        )
        clusters[near] = self.parted(raw_clusters[near], passages)
        return self._merged(clusters)

    def parted(self, raw_clusters: Ints, texts: pa.ChunkedArray) -> Ints:
        clusters = raw_clusters.copy()
        for cluster, part in self.parts.items():
            rows = np.flatnonzero(np.isin(clusters, part.of))
            has_word = partial(_has_word, tuple(part.words))
            clusters[rows[np.fromiter(map(has_word, texts.take(rows).to_pylist()), bool)]] = cluster
        return clusters

    def _merged(self, clusters: Ints) -> Ints:
        return translate(clusters, lambda cluster: self.merged_into.get(cluster, cluster))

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
        """A sentence for each text that is to be set aside or moved, and is not among these."""
        wanted = {one.text: "moved" for one in self.moves} | dict.fromkeys(self.edits.set_aside_texts, "set aside")
        present = set(map(key_of, texts.to_pylist())) if wanted else set()
        absent = [text for text in wanted if present.isdisjoint(keys_in(text))]
        return [f"{spell_texts(text)} is not {wanted[text]}: no row has exactly this text." for text in absent]

    @property
    def _aside_keys(self) -> list[str]:
        return [key for entry in self.edits.set_aside_texts for key in keys_in(entry)]

    def has_point(self, outcome: str, exists: bool) -> bool:
        return self._check(outcome, self._fault("point", self.grouping.cluster_numbering, exists))

    def _add(self, cluster: int, name: str) -> bool:
        """It starts a theme of its own name, unless it is moved."""
        if is_free := self._check(f'"{name}" is not made', f"{cluster} is taken" if cluster in self.themes else ""):
            self.themes[cluster] = -1
        return is_free

    def _split(self, cluster: int, part: Part) -> None:
        """It needs only one of its clusters, and joins the theme of the first."""
        faults = {whole: self._fault_of_cluster(whole) for whole in part.of}
        left = [whole for whole, fault in faults.items() if not fault]
        fault = "the model has that id, so give it another" if cluster in self.themes else ""
        if self._check(f"Cluster {cluster} is not split off {part.of[0]}", fault or faults[part.of[0]] * (not left)):
            self.parts[cluster], self.themes[cluster] = part, self.themes[left[0]]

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
        return self._fault("cluster", self.grouping.cluster_numbering, cluster in self.themes)

    def _fault_of_theme(self, theme: int) -> str:
        if theme >= FIRST_OWN_THEME:
            return "a theme of your own goes by the name that move gives it, which cannot be a bare number"
        return self._fault("theme", self.grouping.theme_numbering, theme in self.grouping.themes.values())

    def _fault(self, kind: str, mark: str, exists: bool) -> str:
        if self.edits.ids and mark not in self.edits.ids.split("-"):
            return f'the {kind}s are numbered afresh. Check the ids, then write "ids: {self.grouping.ids}"'
        return "" if exists else f"there is no such {kind}"


def spell_texts(entry: str) -> str:
    """For a message on an entry, which may have the keys of thousands."""
    return f'"{entry}"' if len(keys := keys_in(entry)) == 1 else f"A selection of {len(keys):,} texts"


def translate(ids: Ints, new_id: Callable[[int], int]) -> Ints:
    """`ids` may hold -1, which finds the table's last entry."""
    return np.array([*map(new_id, range(ids.max(initial=-1) + 1)), -1], np.int32)[ids]


@lru_cache(maxsize=2**17)
def _has_word(words: tuple[str, ...], text: str) -> bool:
    """`shoal review` asks the same again after every correction."""
    return keyword_rule(words)(text)


def find_texts(keys: list[str], texts: pa.ChunkedArray, cleaned: pa.ChunkedArray | None) -> Ints:
    """Each text's place among the `keys`, as typed or else as cleaned; or -1."""
    by_key = {key: place for place, key in enumerate(keys)}

    def places(forms: pa.ChunkedArray) -> Ints:
        return np.array([by_key.get(key_of(text), -1) for text in forms.to_pylist()], int)

    found = places(texts)
    if cleaned and len(rows := np.flatnonzero(np.asarray(pc.not_equal(texts, cleaned)) & (found < 0))):
        found[rows] = places(cleaned.take(rows))
    return found
