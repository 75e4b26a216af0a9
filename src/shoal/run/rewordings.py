"""The names and points that differ between two versions of one run."""

from collections.abc import Iterator
from dataclasses import dataclass

from shoal.run.result import Result
from shoal.store.tables import read_names


@dataclass(frozen=True)
class Rewording:
    """A changed name of a theme or cluster, or a point that is reworded, new or gone."""

    kind: str  # theme, cluster or point
    id: int
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before and self.after:
            return f'{self.kind.title()} {self.id}: "{self.before}" -> "{self.after}"'
        return f'{self.kind.title()} {self.id} is {"new" if self.after else "gone"}: "{self.after or self.before}"'


def find_rewordings(old: Result, new: Result) -> Iterator[Rewording]:
    """The themes and clusters that were renamed, and the points that changed.

    Clusters that came or went are left to `find_changes`. Points are compared only if both versions have them.
    """
    for kind in ("theme", "cluster"):
        before, after = (read_names(result.path(f"{kind}s")) for result in (old, new))
        yield from (
            Rewording(kind, id_, before[id_], name) for id_, name in after.items() if before.get(id_, name) != name
        )
    if old.stored("raw_points") and new.stored("raw_points"):
        tables = (result.table("points").fillna({"wording": ""}) for result in (old, new))
        before, after = (dict(zip(table["point"], table["wording"], strict=True)) for table in tables)
        changed = (id_ for id_ in after | before if before.get(id_) != after.get(id_))
        yield from (Rewording("point", id_, before.get(id_), after.get(id_)) for id_ in changed)
