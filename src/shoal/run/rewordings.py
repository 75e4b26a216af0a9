"""The names and points that differ between two versions of one run."""

from collections.abc import Iterator
from dataclasses import dataclass

from shoal.run.result import Result
from shoal.store.tables import read_names


@dataclass(frozen=True)
class Rewording:
    kind: str  # theme, cluster or point
    id: int
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.before and self.after:
            return f'{self.kind.title()} {self.id}: "{self.before}" -> "{self.after}"'
        return f'{self.kind.title()} {self.id} is {"new" if self.after else "gone"}: "{self.after or self.before}"'


def find_rewordings(old: Result, new: Result) -> Iterator[Rewording]:
    """Clusters that came or went are told elsewhere. A version from a release without points is compared on none."""
    for kind in ("theme", "cluster"):
        before, after = (read_names(result.path(f"{kind}s")) for result in (old, new))
        yield from (
            Rewording(kind, one, before[one], name) for one, name in after.items() if before.get(one, name) != name
        )
    if old.stored("raw_points") and new.stored("raw_points"):
        tables = (result.table("points").fillna({"wording": ""}) for result in (old, new))
        before, after = (dict(zip(table["point"], table["wording"], strict=True)) for table in tables)
        changed = (one for one in after | before if before.get(one) != after.get(one))
        yield from (Rewording("point", one, before.get(one), after.get(one)) for one in changed)
