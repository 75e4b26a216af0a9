import numpy as np
import pytest
from scipy.stats import fisher_exact

from shoal.topics.bursts import find_bursts

START = np.datetime64("2023-01-02", "s")


def history(seed=0, days=200, texts=4000):
    random = np.random.default_rng(seed)
    return START + random.integers(days, size=texts) * np.timedelta64(1, "D"), random.integers(20, size=texts)


def with_spell(times, clusters, cluster, days, each):
    more = START + np.repeat(days, each) * np.timedelta64(1, "D")
    return np.concatenate([times, more]), np.concatenate([clusters, np.full(len(more), cluster)])


def bursts(times, clusters, places=None):
    return find_bursts(
        times, {"cluster": (np.arange(len(times)), clusters)}, np.arange(len(times)) if places is None else places
    )[0]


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


def test_copies_of_one_message_are_no_burst():
    times, clusters = with_spell(*history(), 3, [50], 200)
    assert bursts(times, clusters)
    assert bursts(times, clusters, np.minimum(np.arange(len(times)), 4000)) == []


@pytest.mark.parametrize("time", ["NaT", "2023-01-02"])
def test_no_dates_or_one_date_give_none(time):
    assert bursts(np.full(50, time, "M8[s]"), np.arange(50) % 3) == []
