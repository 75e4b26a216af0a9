import numpy as np
import pandas as pd

from shoal.counting.changes import find_changes


def table(**groups):
    """Each keyword is a run of texts, with their cluster and how many there are."""
    rows = [(f"{name}{n}", cluster) for name, (cluster, size) in groups.items() for n in range(size)]
    return pd.DataFrame(rows, columns=["text", "cluster"]).assign(id=lambda rows: rows["text"])


def test_each_kind_of_change_is_told_apart():
    before = table(a=(0, 400), b=(0, 10), c=(1, 26), d=(2, 9), e=(3, 20), f=(4, 60), none=(-1, 3))
    after = table(a=(0, 400), b=(6, 10), c=(3, 26), e=(3, 20), f=(4, 20), g=(5, 7), none=(-1, 30))
    changes = find_changes(before, after, dict.fromkeys(range(7), "x"))
    assert [str(change).partition(" texts")[0] + " texts" for change in changes] == [
        "Cluster 5 (x) appeared: 0 -> 7 texts",
        "Cluster 6 (x) split from 0: 0 -> 10 texts",
        "Cluster 1 (x) merged into 3: 26 -> 0 texts",
        "Cluster 2 (x) vanished: 9 -> 0 texts",
        "Cluster 3 (x) grew: 20 -> 46 texts",
        "Cluster 4 (x) shrank: 60 -> 20 texts",
    ]


def test_a_cluster_grows_only_if_its_share_does():
    before = table(a=(0, 100), b=(1, 20), c=(2, 380))
    assert find_changes(before, table(a=(0, 129), b=(1, 29), c=(2, 487)), {}) == []
    (grown,) = find_changes(before, table(a=(0, 129), b=(1, 50), c=(2, 466)), {1: "x"})
    assert str(grown) == "Cluster 1 (x) grew: 20 -> 50 texts (4.0% -> 7.8%)"


def test_other_people_who_give_the_same_short_answers_are_a_new_sample():
    def sample(seed):
        clusters = np.random.default_rng(seed).integers(15, size=600)
        return pd.DataFrame({"id": range(600), "text": clusters, "cluster": clusters})

    assert sum(bool(find_changes(sample(seed), sample(seed + 100), {})) for seed in range(40)) <= 4
