"""Give themes their ids, and keep those through a refresh."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from shoal.arrays import Ints
from shoal.formats import short_hash
from shoal.topics.settings import ThemeCount, theme_limit


@dataclass(frozen=True)
class Grouping:
    """Which theme each cluster is in, and which numbering their ids belong to."""

    themes: Mapping[int, int]  # by cluster
    max_themes: ThemeCount  # as asked for
    next_theme: int  # No id below this may be given out again.
    # Digests of the fit that first gave out these ids. A refresh hands them on.
    cluster_numbering: str
    theme_numbering: str

    @property
    def ids(self) -> str:
        """The name of this numbering, as the `ids` line of edits.yaml gives it."""
        return f"{self.cluster_numbering}-{self.theme_numbering}"


def assign_theme_ids(
    texts: Iterable[str], clusters: Ints, found: Mapping[int, int], asked: ThemeCount, earlier: Grouping | None
) -> Grouping:
    """Give every cluster a theme id, keeping the `earlier` ids unless the number of themes asked for has changed.

    `found` groups only the clusters that have an answer in them. The others share one extra theme, since an edit can
    make their texts count. If there is no room for it, they join the last theme.
    """
    ids, sizes = (array.tolist() for array in np.unique(clusters[clusters >= 0], return_counts=True))
    limit = theme_limit(asked)
    extra_theme = max(found.values(), default=-1) + 1
    themes = {cluster: found.get(cluster, extra_theme) for cluster in ids}
    cluster_numbering = earlier.cluster_numbering if earlier else short_hash([*texts, str(clusters.tolist())])
    if earlier is None or earlier.max_themes != asked:
        themes = {cluster: min(theme, limit - 1) for cluster, theme in themes.items()}
        return Grouping(
            themes, asked, max(themes.values()) + 1, cluster_numbering, short_hash([cluster_numbering, str(themes)])
        )
    themes = _continue(earlier, themes, dict(zip(ids, sizes, strict=True)))
    answered = {themes[cluster] for cluster in found}
    if len(answered) >= limit:
        themes |= {cluster: max(answered) for cluster in ids if cluster not in found and cluster not in earlier.themes}
    return Grouping(
        themes, asked, max(earlier.next_theme, max(themes.values()) + 1), cluster_numbering, earlier.theme_numbering
    )


def _continue(earlier: Grouping, today: Mapping[int, int], sizes: Mapping[int, int]) -> dict[int, int]:
    """Each cluster's theme id after a refresh. A cluster that existed before stays in its theme.

    A new cluster takes the theme of those that it is grouped with today, or a new id if they are all new.
    """
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for cluster in (cluster for cluster in today if cluster in earlier.themes):
        votes[today[cluster]][earlier.themes[cluster]] += sizes[cluster]
    unused = count(earlier.next_theme)
    theme_of_group = {
        group: votes[group].most_common(1)[0][0] if votes[group] else next(unused)
        for group in sorted(set(today.values()))
    }
    return {cluster: earlier.themes.get(cluster, theme_of_group[group]) for cluster, group in today.items()}
