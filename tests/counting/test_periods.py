import numpy as np
import pytest

from shoal.counting.periods import count_by_period


def count(times, clusters=None):
    return count_by_period(np.array(times, "M8[s]"), np.array(clusters or [0] * len(times)))


def test_weeks_start_on_monday_and_empty_ones_stay_on_the_axis():
    times = ["2024-01-01T09:00", "2024-01-07T23:59", "2024-01-07", "2024-01-08", "NaT", "2024-03-31"]
    timeline = count(times, [4, 4, -1, 4, 4, 1])
    assert list(zip(timeline.period.astype("M8[D]").astype(str), timeline.cluster, timeline.size, strict=True)) == [
        ("2024-01-01", -1, 1),
        ("2024-01-01", 4, 2),
        ("2024-01-08", 4, 1),
        ("2024-03-25", 1, 1),
    ]
    assert (timeline.unit, len(timeline.axis), timeline.axis[2]) == ("week", 13, "2024-01-15T00:00:00")


@pytest.mark.parametrize(
    ("times", "unit", "periods"),
    [
        (["2024-05-02T08:30"], "hour", 1),
        (["2024-05-02T08:30", "2024-05-03T08:10"], "hour", 25),
        (["2024-05-02", "2024-05-03"], "day", 2),
        (["2024-05-01", "2024-07-01"], "month", 3),
        (["2022-01-15", "2024-12-15"], "month", 36),
        (["1960-06-15", "2024-06-15"], "year", 65),
        (["0001-06-15", "9999-06-15"], "year", 300),
    ],
)
def test_the_unit_is_readable_and_no_finer_than_the_times(times, unit, periods):
    timeline = count(times)
    assert (timeline.unit, len(timeline.axis)) == (unit, periods)


def test_stray_dates_are_counted_but_do_not_stretch_the_axis():
    timeline = count(["1900-01-01", *[f"2024-05-{day}" for day in range(10, 20)], "9999-12-31"])
    assert (timeline.unit, len(timeline.axis), timeline.size.sum()) == ("day", 10, 12)


def test_a_burst_does_not_make_strays_of_the_rest():
    timeline = count(["2024-06-15"] * 1000 + [f"2024-{month:02}-15" for month in range(1, 13)])
    assert (timeline.axis[0][:10], timeline.axis[-1][:10]) == ("2024-01-15", "2024-12-09")


def test_without_times_there_is_no_timeline():
    timeline = count(["NaT", "NaT"])
    assert (timeline.unit, timeline.axis, len(timeline.size)) == (None, [], 0)
