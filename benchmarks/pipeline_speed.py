"""What a refresh costs, beside `shoal cluster`.

    python benchmarks/pipeline_speed.py MIRROR

Each is timed three times, in turns, and the medians count. That leaves out what only a first run does:
downloading the encoder, and compiling Python and numba's kernels.
"""

import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from process import Cost, run_shoal
from shoal.settings.models import Refresh


def refresh(mirror: Path) -> dict[str, Cost]:
    """banking77's test file, shuffled. The refresh adds a tenth to a version of the rest."""
    table = pd.read_csv(mirror / "banking77/test.csv").sample(frac=1, random_state=0)
    table[: len(table) * 10 // 11].to_csv("old.csv", index=False)
    run_shoal("init", "project", "old.csv", "--text", "text")
    with chdir("project"):
        run_shoal("run")
        table[len(table) * 10 // 11 :].to_csv("data/raw/texts/new.csv", index=False)
        time.sleep(Refresh().settle_seconds)  # A refresh waits until the newest file is this old.
        costs = {"a refresh that adds a tenth": run_shoal("run"), "a refresh with nothing to do": run_shoal("run")}
    return costs | {
        "shoal cluster": run_shoal("cluster", "project/data/raw/texts", "--text", "text", "--out", "result")
    }


def in_scratch(mirror: Path) -> dict[str, Cost]:
    with TemporaryDirectory() as scratch, chdir(scratch):
        return refresh(mirror)


if __name__ == "__main__":
    turns = [in_scratch(Path(sys.argv[1]).resolve()) for _ in range(3)]
    costs = {name: Cost(*np.median([each[name] for each in turns], axis=0)) for name in turns[0]}
    name, peer = costs.popitem()
    print(f"{name}: {peer}.")
    for name, cost in costs.items():
        print(f"{name}: {cost}; {cost.seconds / peer.seconds:.2f} of the time, {cost.cpu / peer.cpu:.2f} of the CPU.")
