"""Run a command so that neither it nor its descendants outlive the caller, however the caller dies.

A small process leads a new process group, and watches a pipe that only the caller holds open.
"""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

GRACE_SECONDS = 5  # between SIGTERM and SIGKILL


@contextmanager
def tethered(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command in a process group that is ended when the block ends or the caller dies.

    The yielded process is the group's leader, which ends when the command does. `options` are Popen's.
    """
    leader = [sys.executable, "-m", __name__, *command]
    process = subprocess.Popen(leader, stdin=subprocess.PIPE, start_new_session=True, **options)
    try:
        yield process
    finally:
        process.communicate()
        with suppress(ProcessLookupError, PermissionError):  # The group is still there only if its leader was killed.
            os.killpg(process.pid, signal.SIGKILL)


def _lead(command: Sequence[str]) -> None:
    """Run the command until it ends or standard input closes, and then end the whole process group."""
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        while child.poll() is None and not select.select([sys.stdin], [], [], 0.5)[0]:
            pass
        os.killpg(os.getpid(), signal.SIGTERM)
        child.wait(GRACE_SECONDS)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _lead(sys.argv[1:])
