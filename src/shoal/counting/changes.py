"""Find how the clusters changed between two results. Each text counts only in its main cluster."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["appeared", "split", "merged", "vanished", "grew", "shrank"]
KINDS: tuple[Kind, ...] = ("appeared", "split", "merged", "vanished", "grew", "shrank")

MIN_CHANGE_IN_TEXTS = 5  # for a group to be listed as having grown or shrunk
MIN_RELATIVE_CHANGE = 0.25  # likewise, as a fraction of the group's earlier share
FALSE_ALARM_RATE = 0.1  # the highest probability of listing any such change, if the new texts are like the old


@dataclass(frozen=True)
class Comparison:
    """The test of whether a group grew or shrank between two results, which may share most of their texts."""

    before: int  # the size of each result's base
    after: int
    differing: float  # the number of texts that only one result has, times the mean number of texts a person
    groups: int  # the number of clusters or codes that are compared

    def trend(self, was: float, now: float) -> Literal["grew", "shrank"] | None:
        """Whether a group grew or shrank. None if the texts that came and went could move its share so by chance."""
        from scipy.special import ndtri

        expected = was * self.after / max(self.before, 1)
        share = max(was / max(self.before, 1), now / max(self.after, 1))
        variance = self.differing * share * (1 - share) * max(self.after / max(self.before, 1), 1)
        by_chance = -ndtri(FALSE_ALARM_RATE / 2 / max(self.groups, 1)) * np.sqrt(max(variance, 0))
        if not abs(now - expected) >= max(MIN_CHANGE_IN_TEXTS, MIN_RELATIVE_CHANGE * expected, by_chance):
            return None
        return "grew" if now > expected else "shrank"

    def shares(self, was: int, now: int) -> tuple[float, float]:
        return was / max(self.before, 1), now / max(self.after, 1)


@dataclass(frozen=True)
class Change:
    """One thing that happened to a cluster: a row of the table `changes`."""

    kind: Kind
    cluster: int
    name: str
    before: int
    after: int
    other: int | None  # the cluster that it split from, or merged into
    share_before: float
    share_after: float

    def __str__(self) -> str:
        what = {"split": f"split from {self.other}", "merged": f"merged into {self.other}"}.get(self.kind, self.kind)
        sizes = f"{self.before:,} -> {self.after:,} texts ({self.share_before:.1%} -> {self.share_after:.1%})"
        return f"Cluster {self.cluster} ({self.name}) {what}: {sizes}"


def find_changes(
    before: pd.DataFrame, after: pd.DataFrame, names: dict[int, str], texts_each: float = 1
) -> list[Change]:
    """List the changes between two tables of `id`, `text` and `cluster`, in order of kind and then of size.

    A new id is a split if most of its texts were in one earlier cluster, and a lost id is a merge if most of its texts
    went to one cluster. `texts_each` is the mean number of texts a person.
    """
    before, after = (table.loc[table["cluster"] >= 0, ["id", "text", "cluster"]] for table in (before, after))
    sizes_before, sizes_after = (table["cluster"].value_counts().to_dict() for table in (before, after))
    origins, destinations = _majorities(after, before), _majorities(before, after)
    groups = len({*sizes_before, *sizes_after})
    changes = []
    comparison = Comparison(len(before), len(after), texts_each * differing(before, after), groups)
    for cluster in sorted({*sizes_before, *sizes_after}):
        was, now = sizes_before.get(cluster, 0), sizes_after.get(cluster, 0)
        other = origins.get(cluster) if was == 0 else destinations.get(cluster) if now == 0 else None
        kind: Kind
        if was == 0:
            kind = "appeared" if other is None else "split"
        elif now == 0:
            kind = "vanished" if other is None else "merged"
        elif trend := comparison.trend(was, now):
            kind = trend
        else:
            continue
        changes.append(Change(kind, cluster, names.get(cluster, ""), was, now, other, *comparison.shares(was, now)))
    return sorted(changes, key=lambda change: (KINDS.index(change.kind), -abs(change.after - change.before)))


def differing(before: pd.DataFrame, after: pd.DataFrame) -> int:
    """How many texts came or went. A short answer that another person repeats is another text, so ids count too."""
    old, new = (
        pd.util.hash_pandas_object(table[["id", "text"]], index=False).value_counts() for table in (before, after)
    )
    return int(old.sub(new, fill_value=0).abs().sum())


def _majorities(these: pd.DataFrame, those: pd.DataFrame) -> dict[int, int]:
    """Map each cluster of `these` to the cluster of `those` that holds more than half of its texts, if any does."""
    pairs = these.merge(those.drop_duplicates("text"), on="text", suffixes=("", "_there"))
    sizes = these["cluster"].value_counts()
    counts = pairs.groupby(["cluster", "cluster_there"]).size()
    return {int(here): int(there) for (here, there), count in counts.items() if count > sizes[here] / 2}
