"""What happened to the clusters between two results. It goes by each text's main cluster."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["appeared", "split", "merged", "vanished", "grew", "shrank"]
KINDS: tuple[Kind, ...] = ("appeared", "split", "merged", "vanished", "grew", "shrank")

MIN_TEXTS, MIN_SHARE = 5, 0.25  # A smaller change of a share is not listed.
FALSE_ALARMS = 0.1  # the most that the chance of listing any can be, if the new texts are like the old


@dataclass(frozen=True)
class Comparison:
    """Two results, which may share most of their texts."""

    before: int  # the base of each
    after: int
    differing: float  # the texts that only one of them has, times the texts of a person
    groups: int  # how many are compared

    def trend(self, was: float, now: float) -> Literal["grew", "shrank"] | None:
        """A group grows if its share does, by more than the texts that came and went would make it by chance."""
        from scipy.special import ndtri

        expected = was * self.after / max(self.before, 1)
        share = max(was / max(self.before, 1), now / max(self.after, 1))
        variance = self.differing * share * (1 - share) * max(self.after / max(self.before, 1), 1)
        by_chance = -ndtri(FALSE_ALARMS / 2 / max(self.groups, 1)) * np.sqrt(max(variance, 0))
        if not abs(now - expected) >= max(MIN_TEXTS, MIN_SHARE * expected, by_chance):
            return None
        return "grew" if now > expected else "shrank"

    def shares(self, was: int, now: int) -> tuple[float, float]:
        return was / max(self.before, 1), now / max(self.after, 1)


@dataclass(frozen=True)
class Change:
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
    """Compare two tables of `id`, `text` and `cluster`, by kind and then by size. A person has `texts_each` texts.

    A new id is a split if most of its texts were in one earlier cluster, and a lost id is a merge if most of its
    texts are now in one cluster.
    """
    before, after = (table.loc[table["cluster"] >= 0, ["id", "text", "cluster"]] for table in (before, after))
    sizes_before, sizes_after = (table["cluster"].value_counts().to_dict() for table in (before, after))
    origins, destinations = _majorities(after, before), _majorities(before, after)
    groups, changes = len({*sizes_before, *sizes_after}), []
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
    """For each of these clusters, the one of those that holds more than half of its texts, if any does."""
    pairs = these.merge(those.drop_duplicates("text"), on="text", suffixes=("", "_there"))
    sizes = these["cluster"].value_counts()
    counts = pairs.groupby(["cluster", "cluster_there"]).size()
    return {int(here): int(there) for (here, there), count in counts.items() if count > sizes[here] / 2}
