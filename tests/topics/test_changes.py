import pandas as pd

from shoal.topics.changes import find_changes


def table(**groups):
    """Each keyword is a run of texts, with their cluster and how many there are."""
    rows = [(f"{name}{n}", cluster) for name, (cluster, size) in groups.items() for n in range(size)]
    return pd.DataFrame(rows, columns=["text", "cluster"])


def test_each_kind_of_change_is_told_apart():
    before = table(a=(0, 80), b=(0, 10), c=(1, 6), d=(2, 9), e=(3, 20), f=(4, 40), none=(-1, 3))
    after = table(a=(0, 80), b=(6, 10), c=(3, 6), e=(3, 20), f=(4, 20), g=(5, 7), none=(-1, 30))
    changes = find_changes(before, after, dict.fromkeys(range(7), "x"))
    assert [str(change) for change in changes] == [
        "Cluster 5 (x) appeared: 0 -> 7 texts",
        "Cluster 6 (x) split from 0: 0 -> 10 texts",
        "Cluster 1 (x) merged into 3: 6 -> 0 texts",
        "Cluster 2 (x) vanished: 9 -> 0 texts",
        "Cluster 3 (x) grew: 20 -> 26 texts",
        "Cluster 4 (x) shrank: 40 -> 20 texts",
    ]
