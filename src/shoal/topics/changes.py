"""What happened to the clusters between two results."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

Kind = Literal["appeared", "split", "merged", "vanished", "grew", "shrank"]
KINDS: tuple[Kind, ...] = ("appeared", "split", "merged", "vanished", "grew", "shrank")

LEAST_TEXTS, LEAST_SHARE = 5, 0.25  # A smaller change in size is not listed.


@dataclass(frozen=True)
class Change:
    kind: Kind
    cluster: int
    name: str
    before: int
    after: int
    other: int | None  # the cluster that it split from, or merged into

    def __str__(self) -> str:
        what = {"split": f"split from {self.other}", "merged": f"merged into {self.other}"}.get(self.kind, self.kind)
        return f"Cluster {self.cluster} ({self.name}) {what}: {self.before:,} -> {self.after:,} texts"


def find_changes(before: pd.DataFrame, after: pd.DataFrame, names: dict[int, str]) -> list[Change]:
    """Compare two tables of `text` and `cluster`, by kind and then by size.

    A new id is a split if most of its texts were in one earlier cluster, and a lost id is a merge if most of its
    texts are now in one cluster.
    """
    before, after = (table.loc[table["cluster"] >= 0, ["text", "cluster"]] for table in (before, after))
    sizes_before, sizes_after = (table["cluster"].value_counts().to_dict() for table in (before, after))
    origins, destinations = _majorities(after, before), _majorities(before, after)
    changes = []
    for cluster in sorted({*sizes_before, *sizes_after}):
        was, now = sizes_before.get(cluster, 0), sizes_after.get(cluster, 0)
        other = origins.get(cluster) if was == 0 else destinations.get(cluster) if now == 0 else None
        kind: Kind
        if was == 0:
            kind = "appeared" if other is None else "split"
        elif now == 0:
            kind = "vanished" if other is None else "merged"
        elif abs(now - was) >= max(LEAST_TEXTS, LEAST_SHARE * was):
            kind = "grew" if now > was else "shrank"
        else:
            continue
        changes.append(Change(kind, cluster, names.get(cluster, ""), was, now, other))
    return sorted(changes, key=lambda change: (KINDS.index(change.kind), -abs(change.after - change.before)))


def _majorities(these: pd.DataFrame, those: pd.DataFrame) -> dict[int, int]:
    """For each of these clusters, the one of those that holds more than half of its texts, if any does."""
    pairs = these.merge(those.drop_duplicates("text"), on="text", suffixes=("", "_there"))
    sizes = these["cluster"].value_counts()
    counts = pairs.groupby(["cluster", "cluster_there"]).size()
    return {int(here): int(there) for (here, there), count in counts.items() if count > sizes[here] / 2}
