"""Time a whole process, imports and all."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gib: float  # the peak resident memory

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gib:.2f} GiB"


def run_python(*arguments: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20))


def run_shoal(*arguments: object) -> Cost:
    return run_python("-c", "from shoal.cli import main; main()", *arguments)
