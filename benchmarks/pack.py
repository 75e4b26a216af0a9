"""How often a pack finds a planted driver and a planted rise, and how often it finds what is not there.

    python benchmarks/pack.py [--runs 300]

All data is simulated: 14 months of 400 people, who each mention one or two of 40 subjects and give one to five stars.
Most give four or five. In the planted runs, a subject that 5% mention costs one star, and another subject goes from
4% to 12% in the last month. A range holds if it has the true difference in mean stars.
"""

import argparse
from datetime import date

import numpy as np
import pandas as pd

from shoal.counting.counts import Tabulator
from shoal.counting.facts import gather
from shoal.counting.pack.calendar import Period
from shoal.counting.pack.lines import list_lines
from shoal.counting.pack.ratings import STATED, Scale
from shoal.counting.pack.tables import Ratings, Responses, count_pack
from shoal.counting.people import People

SUBJECTS, MONTHS, PEOPLE, DRIVER, RISE = 40, 14, 400, 0, 1
SHARES = np.array([0.05, 0.04, *(1.2 / np.arange(4, SUBJECTS + 2) / 2.8)])
STARS, CHANCES = np.arange(1, 6), np.array([0.03, 0.04, 0.08, 0.3, 0.55])
TRUE_EFFECT = (np.maximum(STARS - 1, 1) - STARS) @ CHANCES
NO_POINTS = pd.DataFrame(columns=["point", "cluster", "tone"])


def one_run(random: np.random.Generator, is_planted: bool) -> dict[str, float]:
    months = np.repeat(np.arange(MONTHS), PEOPLE)
    chances = np.tile(SHARES, (len(months), 1))
    chances[months == MONTHS - 1, RISE] *= 3 if is_planted else 1
    says = random.random(chances.shape) < chances
    stars = np.maximum(random.choice(STARS, len(months), p=CHANCES) - says[:, DRIVER] * is_planted, 1).astype(float)
    times, people = (
        (np.datetime64("2025-04") + months).astype("M8[s]"),
        People(np.arange(len(months)), np.ones(len(months))),
    )
    rows, ids = np.nonzero(says)
    tabulator = Tabulator(gather(people, [pd.DataFrame({"row": rows, "kind": "cluster", "id": ids})]))
    lines = list_lines(
        {("cluster", one): str(one) for one in range(SUBJECTS)}, tabulator.count(), NO_POINTS, False, {}, {}
    )
    ratings = Ratings(Scale("Stars", 1, 5, "", "", STATED, False, 0), stars, people)
    days = np.unique(times).astype("M8[D]").tolist()
    pack = count_pack(
        Responses(tabulator, times, people.of_text, {}, ratings), lines, Period(date(2026, 5, 1), "month"), days
    )
    changed, drivers = set(pack.lines["id"][pack.lines["is_told"]]), pack.drivers.set_index("id")
    truth = np.where((drivers.index == DRIVER) & is_planted, TRUE_EFFECT, 0)
    told = set(drivers.index[drivers["is_told"]])
    return {
        "the driver is first": drivers.index[0] == DRIVER and DRIVER in told,
        "the rise is told": RISE in changed,
        "any false driver": bool(told - ({DRIVER} if is_planted else set())),
        "any false change": bool(changed - ({RISE} if is_planted else set())),
        "a false change of rating": any(pack.about["rating_changes"]),
        "ranges that hold": ((drivers["low"] <= truth) & (truth <= drivers["high"])).mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=300)
    runs, generator = range(parser.parse_args().runs), np.random.default_rng(0)
    kinds = {"nothing planted": False, "planted": True}
    print(
        pd.DataFrame(
            {name: pd.DataFrame([one_run(generator, kind) for _ in runs]).mean() for name, kind in kinds.items()}
        ).round(3)
    )
