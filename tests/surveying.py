"""A made-up survey of three sites over 14 months, with one driver of the rating and one rise."""

import numpy as np
import pandas as pd

SAID = {
    "wait": ["I waited far too long for my appointment", "The wait for an appointment was far too long"],
    "parking": ["The car park was full and badly lit", "Parking was awful and the car park was full"],
    "food": ["The food was cold and tasteless", "My food was cold and tasteless again"],
    "noise": ["The ward was too noisy at night", "It was terribly noisy at night"],
    "staff": ["The nurses were kind and friendly", "Very kind and friendly nurses"],
    "clean": ["The room was lovely and clean", "A spotless and clean room"],
}
SHARES = np.array([0.15, 0.08, 0.12, 0.1, 0.3, 0.25])
PER_MONTH = 150
ADDRESS, PHONE, FORMULA = "jo.bloggs@example.com", "07700 900123", '=HYPERLINK("x") the food was cold'


def survey(months=14, first="2025-04", seed=0):
    """Waiting costs two stars. Parking is about four times as common in May 2026, when East sends nothing."""
    random, tables = np.random.default_rng(seed), []
    for month in pd.period_range(first, periods=months, freq="M"):
        is_may = str(month) == "2026-05"
        shares = SHARES * np.where(np.array(list(SAID)) == "parking", 5 if is_may else 1, 1)
        topics = random.choice(list(SAID), PER_MONTH, p=shares / shares.sum())
        stars = np.rint(4 - 2 * (topics == "wait") + random.normal(0, 0.7, PER_MONTH)).clip(1, 5)
        table = {
            "Id": [f"{month}-{seed}-{number}" for number in range(PER_MONTH)],
            "Date": [f"{month}-{1 + number % month.days_in_month:02}" for number in range(PER_MONTH)],
            "Site": random.choice(["North", "South"] if is_may else ["North", "South", "East"], PER_MONTH),
            "Stars": stars.astype(int),
            "Topic": topics,
            "Comment": [f"{random.choice(SAID[topic])} ({random.integers(40)})" for topic in topics],
        }
        tables.append(pd.DataFrame(table))
    table = pd.concat(tables, ignore_index=True).assign(Contact="")
    table.loc[0, ["Comment", "Contact", "Topic"]] = [f"The food was cold. Mail {ADDRESS}", PHONE, "food"]
    table.loc[1, ["Comment", "Topic"]] = [FORMULA, "food"]
    return table
