from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import fisher_exact
from tabulating import of_clusters

from shoal.counting.bursts import find_bursts

START = np.datetime64("2023-01-02", "s")


def history(seed=0, days=200, texts=4000):
    random = np.random.default_rng(seed)
    return START + random.integers(days, size=texts) * np.timedelta64(1, "D"), random.integers(20, size=texts)


def with_spell(times, clusters, cluster, days, each):
    more = START + np.repeat(days, each) * np.timedelta64(1, "D")
    return np.concatenate([times, more]), np.concatenate([clusters, np.full(len(more), cluster)])


def bursts(times, clusters, copies=None, **people):
    found, _ = find_bursts(
        of_clusters(clusters, **people), times, np.arange(len(times)) if copies is None else copies, {}
    )
    return [SimpleNamespace(**row) for row in found]


def test_each_spell_is_dated_counted_and_ranked_wherever_it_lies():
    times, clusters = with_spell(*with_spell(*history(), 3, range(10, 20), 8), 3, range(120, 125), 30)
    strong, weak = bursts(times, clusters)
    assert [(one.id, str(one.start), str(one.end)) for one in (strong, weak)] == [
        (3, "2023-05-02T00:00:00", "2023-05-06T23:59:59"),
        (3, "2023-01-12T00:00:00", "2023-01-21T23:59:59"),
    ]
    inside = (times >= strong.start) & (times <= strong.end)
    calm = ~inside & ((times < weak.start) | (times > weak.end))
    assert (strong.count, strong.total) == (np.sum(clusters[inside] == 3), inside.sum())
    assert strong.expected == pytest.approx(inside.sum() * np.mean(clusters[calm] == 3))


def test_p_is_fishers_times_the_number_of_tests():
    times, clusters = with_spell(*history(days=9, texts=900), 3, [4], 40)
    (burst,) = bursts(times, clusters)
    table = np.histogram2d(times == burst.start, clusters == 3, 2)[0]
    assert burst.p == pytest.approx(20 * (9 + 8 + 7) * fisher_exact(table, "greater").pvalue, rel=1e-6)


def test_chance_and_a_busy_week_are_no_burst():
    assert sum(bool(bursts(*history(seed, days=40, texts=1500))) for seed in range(40)) <= 2
    (times, clusters), (rush, theirs) = history(), history(1, days=7, texts=3000)
    assert bursts(np.concatenate([times, rush]), np.concatenate([clusters, theirs])) == []


def test_the_three_texts_of_a_row_are_one_voice():
    histories = [[np.repeat(each, 3) for each in history(seed, days=40, texts=500)] for seed in range(20)]
    assert sum(bool(bursts(*each)) for each in histories) > 10
    assert sum(bool(bursts(*each, respondents=np.arange(1500) // 3)) for each in histories) <= 1


def test_one_person_who_writes_all_week_is_no_burst_and_nor_are_people_who_are_weighted_down():
    times, clusters = with_spell(*history(), 3, range(50, 57), 20)
    is_extra = np.arange(len(times)) >= 4000
    assert len(bursts(times, clusters, weights=np.random.default_rng(0).lognormal(0, 0.6, len(times)))) == 1
    assert bursts(times, clusters, respondents=np.minimum(np.arange(len(times)), 4000)) == []
    assert bursts(times, clusters, weights=np.where(is_extra, 0.02, 1)) == []


def test_copies_of_one_message_are_no_burst():
    times, clusters = with_spell(*history(), 3, [50], 200)
    assert bursts(times, clusters)
    assert bursts(times, clusters, np.minimum(np.arange(len(times)), 4000)) == []


@pytest.mark.parametrize("time", ["NaT", "2023-01-02"])
def test_no_dates_or_one_date_give_none(time):
    assert bursts(np.full(50, time, "M8[s]"), np.arange(50) % 3) == []
