"""The facts: one long table, with a row for each text and each thing that it says. All counts come from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Ints
from shoal.counting.people import People
from shoal.counting.periods import Times
from shoal.topics.settings import TONES

KINDS = ("theme", "cluster", "point", "code")
_DEFAULTS = {"is_main": False, "is_listed": True, "is_predicted": True, "is_decided": False, "chance": np.float32(1)}


@dataclass(frozen=True)
class Checks:
    """Which texts people coded, and which codes their coding can check."""

    is_coded: Bools  # (texts,)
    is_drawn: Bools  # (texts,): coded, and drawn at random
    is_late: Bools  # (texts,): coded, and picked after the random draw
    unchecked: Bools  # (codes,): may have been added after people coded, so their coding cannot check it
    by_keywords: Bools  # (codes,): given only by keywords and not by a model, so it needs no check
    times: Times | None = None  # (texts,): for testing that the random draw covers every period


_EMPTY = np.zeros(0, bool)
NO_CODES = Checks(_EMPTY, _EMPTY, _EMPTY, _EMPTY, _EMPTY)


@dataclass(frozen=True)
class Facts:
    """The themes, clusters, points and codes of every text in the base, and who wrote each text.

    `table` has these columns:

    row, kind, id: a text, and a theme, cluster, point or code.
    tone: of the passage that says it, or null.
    is_main: the text is mainly about it.
    is_listed: the tables and the page show that the text says it. False for a code that is only possible.
    chance, is_predicted: the model's probability of a code and its prediction, made without the text's own codes.
        For a theme or a cluster, `is_predicted` is False if only texts that people moved there are in it.
    is_decided: a person has said whether the text has the code. That holds too for any code with no row here, if the
        text is coded.
    """

    people: People
    table: pd.DataFrame
    checks: Checks = NO_CODES

    @cached_property
    def by_kind(self) -> dict[str, pd.DataFrame]:
        """The table, split by kind. "code" is a key whenever there is a codebook, even if no text has a code."""
        kinds = KINDS if len(self.checks.unchecked) else KINDS[:-1]
        return {kind: self.table[self.table["kind"] == kind] for kind in kinds}

    def to_test(self, kind: str) -> pd.DataFrame:
        """The facts by which one period is tested against another.

        Unless people have coded every text, codes go by the model alone. Otherwise a change in who did the coding
        would pass for a change in what was said.
        A hand-made cluster is not tested at all: later texts never join it, so it would always seem to fall.
        """
        table = self.by_kind[kind]
        if kind != "code":
            return table[table["is_listed"] & table["is_predicted"]]
        is_all_coded = self.checks.is_coded[self.people.of_text >= 0].all() and table["is_decided"].all()
        return table[table["is_listed" if is_all_coded else "is_predicted"]]


def gather(people: People, parts: Sequence[pd.DataFrame], checks: Checks = NO_CODES) -> Facts:
    """Join partial tables into the facts, dropping the texts outside the base.

    Each part has `row`, `kind` and `id`, and may have any other column of `Facts.table`.
    """
    table = pd.concat([_with_defaults(part[people.of_text[part["row"].to_numpy(int)] >= 0]) for part in parts])
    return Facts(people, table, checks)


def _with_defaults(part: pd.DataFrame) -> pd.DataFrame:
    """Give a partial table every column of the facts, with its default and its type."""
    part = part.assign(**{column: value for column, value in {"tone": None, **_DEFAULTS}.items() if column not in part})
    dtypes = {"kind": pd.CategoricalDtype(KINDS), "tone": pd.CategoricalDtype(TONES), "row": np.int64, "id": np.int64}
    return part[[*dtypes, *_DEFAULTS]].astype(dtypes | {column: type(value) for column, value in _DEFAULTS.items()})


def mention_facts(mentions: pd.DataFrame, clusters: Ints, by_hand: Collection[int] = ()) -> list[pd.DataFrame]:
    """Turn mentions into two tables of facts, one of themes and one of clusters.

    `mentions` has `row`, `cluster`, `theme` and `tone`. `clusters` has each text's main cluster. The clusters
    `by_hand` get no text unless somebody moves it there.
    """
    facts = mentions[["row", "tone"]].assign(is_main=mentions["cluster"] == clusters[mentions["row"].to_numpy(int)])
    by_model = mentions[~mentions["cluster"].isin(by_hand)]
    return [
        facts.assign(kind=kind, id=mentions[kind], is_predicted=mentions[kind].isin(by_model[kind]))
        for kind in ("theme", "cluster")
    ]
