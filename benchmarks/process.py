"""Time a whole process, imports and all."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu: float  # seconds, summed over the cores. Other work on the machine disturbs it far less.
    gib: float  # the peak resident memory

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu:.1f} s of CPU, {self.gib:.2f} GiB"

    def times(self, other: "Cost") -> str:
        return f"{self.seconds / other.seconds:.1f} times the time, {self.cpu / other.cpu:.1f} times the CPU"


def run(*arguments: object, **env: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, arguments)), env=os.environ | env, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    gib = usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, gib)


def run_python(*arguments: object) -> Cost:
    return run(sys.executable, *arguments)


def run_shoal(*arguments: object) -> Cost:
    return run_python("-c", "from shoal.cli import main; main()", *arguments)
