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
    """Each text's cluster and theme after the edits, and whether it is set aside."""

    clusters: Ints
    themes: Ints  # -1 for a text that has no cluster or is set aside
    counted: Ints  # the same as `clusters`, but -1 for a text that is set aside
    aside_clusters: Ints  # the cluster of a text that is set aside only because its whole cluster is; otherwise -1
    is_non_answer: Bools
    is_aside: Bools  # for any reason

    def columns(self) -> dict[str, Any]:
        """The `cluster`, `theme` and `aside` columns of the assignments."""
        reasons = pa.array([None, EDIT, NON_ANSWER]).take(self.is_aside.astype(int) + self.is_non_answer)
        return {"cluster": self.clusters, "theme": pa.array(self.themes, mask=self.themes < 0), "aside": reasons}


class Corrections:
    """The edits that apply to one run's clusters and themes. Each of the others gets a sentence in `unapplied`."""

    def __init__(self, edits: Edits, grouping: Grouping) -> None:
        self.edits, self.grouping = edits, grouping
        self.unapplied: list[str] = []
        self.merged_into: dict[int, int] = {}
        self.themes = dict(grouping.themes)  # by cluster, for those not merged into another
        self.parts: dict[int, Part] = {}  # the splits, by the id of the new cluster
        for cluster, part in sorted(edits.split.items()):
            self._split(cluster, part)
        new = {cluster: name for cluster, name in edits.new_clusters.items() if self._add(cluster, name)}
        self.moves = [
            one
            for one in edits.move_texts
            if self._check(
                f"{describe_entry(one.text)} is not moved to cluster {one.to}", self._fault_of_cluster(one.to)
            )
        ]
        self.moved = {key: one.to for one in self.moves for key in keys_in(one.text)}  # The last move of a text wins.
        for group in edits.merge:
            self._merge(group)
        # The edits of a merged cluster are passed over silently. They apply again if the merge is removed.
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
        """Apply the edits to texts: the splits, then the moves, then the merges, and last what is set aside.

        An edit may give a text by its key, as typed, or `cleaned` as the report quotes it. `non_answers` flags the
        texts on the default list, if those are already known.
        """
        clusters = self.parted(raw_clusters, cleaned or texts)
        is_moved = np.zeros(len(raw_clusters), bool)
        if self.moved:
            move_indices = find_texts(list(self.moved), texts, cleaned)
            is_moved = move_indices >= 0
            clusters = np.where(is_moved, np.array([*self.moved.values()])[move_indices], clusters)
        clusters = self._merged(clusters)
        if non_answers is None or set(self.edits.non_answers) != set(NON_ANSWERS):
            non_answers = is_non_answer(cleaned or texts, self.edits.non_answers) | is_missing_code(cleaned or texts)
        if questions is not None and non_answers.any():
            non_answers = non_answers & ~self._answer_their_question(cleaned or texts, questions, non_answers)
        unwanted = non_answers = non_answers & ~is_moved
        if self.edits.set_aside_texts:
            unwanted = unwanted | (find_texts(self._aside_keys, texts, cleaned) >= 0)
        is_in_aside_cluster = np.isin(clusters, self.aside)
        counted = np.where(~is_in_aside_cluster & ~unwanted, clusters, -1)
        aside_clusters = np.where(is_in_aside_cluster & ~unwanted, clusters, -1)
        themes = translate(counted, lambda cluster: self.themes.get(cluster, -1))
        return Placed(clusters, themes, counted, aside_clusters, non_answers, unwanted | is_in_aside_cluster)

    def place_passages(self, raw_clusters: Ints, passage: Callable[[int], str]) -> Ints:
        """The cluster of each mention after the splits and merges. `passage` gives a mention's words by its index.

        This is for mentions in texts that are mainly about something else.
        """
        may_split = np.isin(raw_clusters, [cluster for part in self.parts.values() for cluster in part.of])
        clusters = raw_clusters.copy()
        passages = pa.array(map(passage, np.flatnonzero(may_split).tolist()), pa.large_string())
        clusters[may_split] = self.parted(raw_clusters[may_split], passages)
        return self._merged(clusters)

    def parted(self, raw_clusters: Ints, texts: pa.ChunkedArray) -> Ints:
        """Each text's cluster after the splits alone."""
        clusters = raw_clusters.copy()
        for cluster, part in self.parts.items():
            rows = np.flatnonzero(np.isin(clusters, part.of))
            has_word = partial(_has_word, tuple(part.words))
            clusters[rows[np.fromiter(map(has_word, texts.take(rows).to_pylist()), bool)]] = cluster
        return clusters

    def _merged(self, clusters: Ints) -> Ints:
        return translate(clusters, lambda cluster: self.merged_into.get(cluster, cluster))

    def _answer_their_question(self, texts: pa.ChunkedArray, questions: pa.ChunkedArray, among: Bools) -> Bools:
        """Which of the texts flagged in `among` are real answers to their question: "Nothing" to "What was good?"."""
        listed = {fold(question): answers for question, answers in self.edits.answers.items()}
        rows, is_answer = np.flatnonzero(among), np.zeros(len(among), bool)
        texts, questions = texts.take(rows), questions.take(rows).cast(pa.string())
        for question in questions.unique().to_pylist():
            if answers := listed.get(fold(question), NOTHING * (asks_for(question) > 0)):
                is_asked = np.asarray(pc.equal(questions, question))
                is_answer[rows[is_asked]] = is_non_answer(texts.filter(is_asked), answers)
        return is_answer

    def absent_questions(self, questions: pa.ChunkedArray) -> list[str]:
        """A sentence for each question that the edits list under `answers`, and that is not among these."""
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
        return [f"{describe_entry(text)} is not {wanted[text]}: no row has exactly this text." for text in absent]

    @property
    def _aside_keys(self) -> list[str]:
        return [key for entry in self.edits.set_aside_texts for key in keys_in(entry)]

    def has_point(self, outcome: str, exists: bool) -> bool:
        """Whether an edit of a point applies. If not, `outcome` and the reason go into `unapplied`."""
        return self._check(outcome, self._fault("point", self.grouping.cluster_numbering, exists))

    def _add(self, cluster: int, name: str) -> bool:
        """Add a new cluster, if its id is free. It later starts a theme of its own name, unless it is moved."""
        is_free = self._check(f'"{name}" is not made', f"{cluster} is taken" if cluster in self.themes else "")
        if is_free:
            self.themes[cluster] = -1
        return is_free

    def _split(self, cluster: int, part: Part) -> None:
        """Record a split, if any of its source clusters exists.

        The new cluster joins the theme of the first that does.
        """
        faults = {source: self._fault_of_cluster(source) for source in part.of}
        existing = [source for source, fault in faults.items() if not fault]
        fault = "the model has that id, so give it another" if cluster in self.themes else ""
        if not fault and not existing:
            fault = faults[part.of[0]]
        if self._check(f"Cluster {cluster} is not split off {part.of[0]}", fault):
            self.parts[cluster], self.themes[cluster] = part, self.themes[existing[0]]

    def _merge(self, group: list[int]) -> None:
        """Merge clusters into the first. Its id is used even if that cluster is gone, so its other edits still hold."""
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
        """Move a cluster to a theme, given by its id or by a name that the user gave it. Any other name starts one."""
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
        """Whether there is no fault. If there is one, a sentence about it goes into `unapplied`."""
        if fault:
            self.unapplied.append(f"{outcome}: {fault}.")
        return not fault

    def _fault_of_cluster(self, cluster: int) -> str:
        return self._fault("cluster", self.grouping.cluster_numbering, cluster in self.themes)

    def _fault_of_theme(self, theme: int) -> str:
        if theme >= FIRST_OWN_THEME:
            return "a theme of your own goes by the name that move gives it, which cannot be a bare number"
        return self._fault("theme", self.grouping.theme_numbering, theme in self.grouping.themes.values())

    def _fault(self, kind: str, numbering: str, exists: bool) -> str:
        """Why an edit cannot use an id, or "" if it can."""
        if self.edits.ids and numbering not in self.edits.ids.split("-"):
            return f'the {kind}s are numbered afresh. Check the ids, then write "ids: {self.grouping.ids}"'
        return "" if exists else f"there is no such {kind}"


def describe_entry(entry: str) -> str:
    """An entry as a message shows it: quoted if it is one text, and counted if it lists many keys."""
    keys = keys_in(entry)
    return f'"{entry}"' if len(keys) == 1 else f"A selection of {len(keys):,} texts"


def translate(ids: Ints, new_id: Callable[[int], int]) -> Ints:
    """Map each id through `new_id`. An id of -1 stays -1."""
    return np.array([*map(new_id, range(ids.max(initial=-1) + 1)), -1], np.int32)[ids]


@lru_cache(maxsize=2**17)
def _has_word(words: tuple[str, ...], text: str) -> bool:
    """Whether a text has any of the keywords. It is cached, as `shoal review` asks again after every correction."""
    return keyword_rule(words)(text)


def find_texts(keys: list[str], texts: pa.ChunkedArray, cleaned: pa.ChunkedArray | None) -> Ints:
    """The index of each text's key among `keys`, or -1. A text is tried as typed, and then as cleaned."""
    by_key = {key: index for index, key in enumerate(keys)}

    def look_up(forms: pa.ChunkedArray) -> Ints:
        return np.array([by_key.get(key_of(text), -1) for text in forms.to_pylist()], int)

    indices = look_up(texts)
    if cleaned:
        rows = np.flatnonzero(np.asarray(pc.not_equal(texts, cleaned)) & (indices < 0))
        if len(rows):
            indices[rows] = look_up(cleaned.take(rows))
    return indices
