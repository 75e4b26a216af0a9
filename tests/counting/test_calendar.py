from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.counting.pack.calendar import Period, choose_period
from shoal.errors import ShoalError

FREQUENCIES = {"day": "D", "week": "W-SUN", "month": "M", "quarter": "Q", "year": "Y"}


@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.sampled_from(list(FREQUENCIES)), st.integers(-30, 30))
def test_periods_start_and_end_where_those_of_pandas_do(day, unit, steps):
    period, theirs = Period.containing(day, unit).moved(steps), pd.Period(day, FREQUENCIES[unit]) + steps
    assert (period.start, period.last_day) == (theirs.start_time.date(), theirs.end_time.date())
    assert Period.parse(period.label) == period


@pytest.mark.parametrize(
    ("written", "earlier"),
    [
        ("2026-01", ["2025-12", "2025-01"]),
        ("2026q1", ["2025-Q4", "2025-Q1"]),
        ("2027-W10", ["2027-W09", "2026-W10"]),  # 2026 has 53 weeks.
        ("2026-W53", ["2026-W52", "2025-W52"]),
        ("2026", ["2025"]),
        ("2026-05-14", ["2026-05-13", "2025-05-15"]),  # Both are Thursdays.
    ],
)
def test_a_period_is_compared_with_the_one_before_and_with_a_year_earlier(written, earlier):
    assert [one.label for one in Period.parse(written).compared_with] == earlier


@pytest.mark.parametrize("written", ["May", "2026-13", "05-2026", "2025-W53", "2026-Q5", "2026-02-30", "latest-decade"])
def test_what_is_no_period_is_refused_with_the_forms(written):
    with pytest.raises(ShoalError, match="Write a month as 2026-05"):
        Period.parse(written)


@pytest.mark.parametrize(
    ("frequency", "last", "today", "setting", "chosen"),
    [
        ("D", "2026-06-14", "2026-12-31", "latest", "2026-05"),
        ("D", "2026-05-31", "2026-06-01", "latest", "2026-05"),
        ("D", "2026-05-29", "2026-06-01", "latest", "2026-04"),
        ("B", "2026-05-29", "2026-06-01", "latest", "2026-05"),  # A Friday, where nobody answers at weekends.
        ("B", "2026-05-29", "2026-05-30", "latest", "2026-04"),
        ("MS", "2026-05-01", "2026-06-03", "latest", "2026-05"),  # Only the month is recorded.
        ("D", "2026-06-14", "2026-12-31", "latest-quarter", "2026-Q1"),
        ("D", "2026-06-16", "2026-12-31", "latest-week", "2026-W24"),
        ("D", "2025-01-20", "2026-12-31", "latest", "2025-01"),  # It is the only one.
        ("D", "2026-08-05", "2026-06-10", "latest", "2026-05"),  # The later dates are mistakes.
    ],
)
def test_the_latest_period_is_the_last_whole_one(frequency, last, today, setting, chosen):
    days = [time.date() for time in pd.date_range("2025-01-01", last, freq=frequency)]
    assert choose_period(setting, days, date.fromisoformat(today)).label == chosen


def test_an_outage_does_not_make_a_part_of_a_month_whole():
    days = [day for step in range(160) if (day := date(2026, 1, 1) + timedelta(step)).month != 3]
    assert choose_period("latest", days, date(2026, 12, 31)).label == "2026-05"
