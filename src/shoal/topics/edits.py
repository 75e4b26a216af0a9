"""A user's corrections, and what they mean for one run's clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import AfterValidator, Field, field_validator

from shoal.arrays import Bools, Ints
from shoal.section import Section
from shoal.topics.grouping import Grouping, mark_of
from shoal.topics.non_answers import NON_ANSWERS, is_non_answer

NON_ANSWER, EDIT = "non-answer", "edit"  # why a text is set aside
FIRST_OWN_THEME = 1000  # The user's themes are numbered out of the way of those that a refresh may add.


def _one_line(text: str) -> str:
    if not text.strip():
        raise ValueError("this is empty. Fill it in or delete it; put quotes around a text that starts with #.")
    return " ".join(text.split())


Id = Annotated[int, Field(ge=0, lt=2**31)]
Line = Annotated[str, AfterValidator(_one_line)]


class Edits(Section):
    """What edits.yaml may hold. Every value arrives as text."""

    ids: str = ""  # the numbering that the ids below belong to
    run: str = ""
    rename_clusters: dict[Id, Line] = Field(default_factory=dict)
    rename_themes: dict[Id, Line] = Field(default_factory=dict)
    merge: list[list[Id]] = Field(default_factory=list)
    move: dict[Id, Line] = Field(default_factory=dict)
    set_aside_clusters: list[Id] = Field(default_factory=list)
    set_aside_texts: list[Line] = Field(default_factory=list)
    non_answers: list[Line] = Field(default_factory=lambda: list(NON_ANSWERS))

    @field_validator("rename_clusters", "rename_themes", "move", mode="before")
    @classmethod
    def _require_pairs(cls, pairs: Any) -> Any:
        if pairs != "" and not isinstance(pairs, dict):
            raise ValueError('write an indented line such as "3: A name" for each, with a space after the colon.')
        for key, name in (pairs or {}).items():
            _require_text(name, f"what follows {key}")
        return pairs or {}

    @field_validator("set_aside_clusters", "set_aside_texts", "non_answers", mode="before")
    @classmethod
    def _accept_one_or_none(cls, items: Any) -> Any:
        items = items if isinstance(items, list) else [items] if items else []
        for place, item in enumerate(items, start=1):
            _require_text(item, f"item {place}")
        return items

    @field_validator("merge", mode="before")
    @classmethod
    def _require_groups(cls, groups: Any) -> Any:
        if groups and isinstance(groups, list) and all(str(item).isdecimal() for item in groups):
            groups = [groups]
        if not all(isinstance(group, list) and len(set(map(str, group))) > 1 for group in groups or ()):
            raise ValueError('write a line such as "- [3, 17]" for each merge, with two clusters or more.')
        return groups or []

    @property
    def uses_ids(self) -> bool:
        return any((self.rename_clusters, self.rename_themes, self.merge, self.move, self.set_aside_clusters))

    @property
    def mark(self) -> str:
        """A digest, by which a table says which edits it was written under."""
        return mark_of([self.model_dump_json()])

    def ids_beyond(self, grouping: Grouping) -> list[str]:
        """The clusters and themes that are edited, and that a refresh from `grouping` could give to something new."""
        clusters = {*self.rename_clusters, *self.move, *self.set_aside_clusters, *chain(*self.merge)}
        themes = {*self.rename_themes, *(int(theme) for theme in self.move.values() if theme.isdecimal())}
        return [
            *(f"cluster {cluster}" for cluster in sorted(clusters) if cluster > max(grouping.themes)),
            *(f"theme {theme}" for theme in sorted(themes) if grouping.next_theme <= theme < FIRST_OWN_THEME),
        ]

    def without_ids(self) -> "Edits":
        return Edits(set_aside_texts=self.set_aside_texts, non_answers=self.non_answers)


def _require_text(value: Any, what: str) -> None:
    if not isinstance(value, str):
        raise ValueError(f"YAML does not read {what} as one text. Put quotes around it.")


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
        self.edits, self._grouping = edits, grouping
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

    def place(self, texts: pa.ChunkedArray, raw_clusters: Ints) -> Placed:
        clusters = _translate(raw_clusters, lambda cluster: self.merged_into.get(cluster, cluster))
        unwanted = non_answers = is_non_answer(texts, self.edits.non_answers)
        if self.edits.set_aside_texts:
            unwanted = non_answers | np.asarray(pc.is_in(_spaced(texts), pa.array(self.edits.set_aside_texts)))
        is_shelved = np.isin(clusters, self.aside)
        counted, shelved = (np.where(rows & ~unwanted, clusters, -1) for rows in (~is_shelved, is_shelved))
        themes = _translate(counted, lambda cluster: self.themes.get(cluster, -1))
        return Placed(clusters, themes, counted, shelved, non_answers, unwanted | is_shelved)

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
        if target.isdecimal() and (theme is None or int(target) in self._grouping.themes.values()):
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
        return self._fault("cluster", self._grouping.cluster_mark, cluster in self.themes)

    def _fault_of_theme(self, theme: int) -> str:
        if theme >= FIRST_OWN_THEME:
            return "a theme of your own goes by the name that move gives it, which cannot be a bare number"
        return self._fault("theme", self._grouping.theme_mark, theme in self._grouping.themes.values())

    def _fault(self, kind: str, mark: str, exists: bool) -> str:
        if self.edits.ids and mark not in self.edits.ids.split("-"):
            return f'the {kind}s are numbered afresh. Check the ids, then write "ids: {self._grouping.ids}"'
        return "" if exists else f"there is no such {kind}"


def _translate(ids: Ints, new_id: Callable[[int], int]) -> Ints:
    """`ids` may hold -1, which finds the table's last entry."""
    return np.array([*map(new_id, range(ids.max(initial=-1) + 1)), -1], np.int32)[ids]


def _spaced(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)), " ")
