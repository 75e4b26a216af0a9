"""How long `shoal use paper && dvc repro` takes in this clone, and how much of that is DVC's own.

    SHOAL_MIRROR=MIRROR python benchmarks/paper.py

DVC starts each stage with $SHELL, which is here a script that notes when the stage began and ended.
The notes stay in `.dvc/tmp/timed.log`, where a long run can be watched and a failed one read.
"""

from pathlib import Path

from process import run

SHELL = """#!/bin/sh
began=$(date +%s.%N)
/bin/sh "$@" && echo "$began $(date +%s.%N) $*" >> "$0.log"
"""

if __name__ == "__main__":
    shell = Path(".dvc/tmp/timed").resolve()
    shell.parent.mkdir(exist_ok=True)
    shell.write_text(SHELL)
    shell.chmod(0o700)
    (log := shell.with_suffix(".log")).write_text("")
    cost = run("sh", "-c", "shoal use paper && dvc repro", SHELL=str(shell))
    spans = [line.split()[:2] for line in log.read_text().splitlines()]
    inside = sum(float(ended) - float(began) for began, ended in spans)
    print(f"{len(spans)} stages: {cost}. DVC's share of the time: {1 - inside / cost.seconds:.3f}")
