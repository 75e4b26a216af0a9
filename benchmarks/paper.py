"""How long `shoal use paper && dvc repro` takes in this clone, and how much of that is DVC's own.

    SHOAL_MIRROR=MIRROR python benchmarks/paper.py

DVC starts each stage with $SHELL, which is here a script that notes when the stage began and ended.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from process import run

SHELL = """#!/bin/sh
began=$(date +%s.%N)
/bin/sh "$@" && echo "$began $(date +%s.%N)" >> "$0.log"
"""

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        (shell := Path(folder, "timed")).write_text(SHELL)
        shell.chmod(0o700)
        cost = run("sh", "-c", "shoal use paper && dvc repro", SHELL=str(shell))
        spans = [line.split() for line in shell.with_suffix(".log").read_text().splitlines()]
    inside = sum(float(ended) - float(began) for began, ended in spans)
    print(f"{len(spans)} stages: {cost}. DVC's share of the time: {1 - inside / cost.seconds:.3f}")
