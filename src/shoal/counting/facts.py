"""The one long table from which everything is counted: a row for each text and each thing that it says."""

from collections.abc import Sequence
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
    """What people did to check the codes."""

    is_coded: Bools  # (texts,)
    is_drawn: Bools  # (texts,): coded, and drawn at random
    is_late: Bools  # (texts,): coded, and picked after that draw
    unchecked: Bools  # (codes,): perhaps newer than the coding
    by_keywords: Bools  # (codes,): no model gives these, so they need no check
    times: Times | None = None  # (texts,), by which to see that the draw reaches every period


_NONE = np.zeros(0, bool)
NO_CODES = Checks(_NONE, _NONE, _NONE, _NONE, _NONE)


@dataclass(frozen=True)
class Facts:
    """`table` has these columns, for the texts that count:

    row, kind, id: a text, and a theme, cluster, point or code.
    tone: of the passage that says it, or null.
    is_main: the text is mainly about it.
    is_listed: the text says it, by the tables and the page. A code that a text only may have is not listed.
    chance, is_predicted: what the model made of a code, without the text's own codes.
    is_decided: a person has said whether the text has the code. That holds too for any code with no row here, if the
        text is coded.
    """

    people: People
    table: pd.DataFrame
    checks: Checks = NO_CODES

    @cached_property
    def by_kind(self) -> dict[str, pd.DataFrame]:
        """Codes are there if there is a codebook, even if no text has one."""
        kinds = KINDS if len(self.checks.unchecked) else KINDS[:-1]
        return {kind: self.table[self.table["kind"] == kind] for kind in kinds}

    def to_test(self, kind: str) -> pd.DataFrame:
        """The facts by which one period is tested against another.

        Unless people have coded every text, codes go by the model alone. Otherwise a change in who did the coding
        would pass for a change in what was said.
        """
        table = self.by_kind[kind]
        is_whole = kind != "code" or (
            self.checks.is_coded[self.people.of_text >= 0].all() and table["is_decided"].all()
        )
        return table[table["is_listed" if is_whole else "is_predicted"]]


def gather(people: People, parts: Sequence[pd.DataFrame], checks: Checks = NO_CODES) -> Facts:
    """From tables that each have `row`, `kind`, `id`, and any of the other columns."""
    table = pd.concat([_completed(part[people.of_text[part["row"].to_numpy(int)] >= 0]) for part in parts])
    return Facts(people, table, checks)


def _completed(part: pd.DataFrame) -> pd.DataFrame:
    part = part.assign(**{column: value for column, value in {"tone": None, **_DEFAULTS}.items() if column not in part})
    kinds = {"kind": pd.CategoricalDtype(KINDS), "tone": pd.CategoricalDtype(TONES), "row": np.int64, "id": np.int64}
    return part[[*kinds, *_DEFAULTS]].astype(kinds | {column: type(value) for column, value in _DEFAULTS.items()})


def mention_facts(mentions: pd.DataFrame, clusters: Ints) -> list[pd.DataFrame]:
    """`mentions` has `row`, `cluster`, `theme` and `tone`. `clusters` has each text's main one."""
    said = mentions[["row", "tone"]].assign(is_main=mentions["cluster"] == clusters[mentions["row"].to_numpy(int)])
    return [said.assign(kind=kind, id=mentions[kind]) for kind in ("theme", "cluster")]
