"""Messages and progress, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import TypeVar

SECONDS_BETWEEN_LINES = 10

Advance = Callable[[int], None]
Item = TypeVar("Item")


def say(message: str) -> None:
    print(f"{message}\n", end="", file=sys.stderr, flush=True)  # One write, so that threads keep their lines whole.


say_once = cache(say)


@contextmanager
def progress(task: str, total: int | None = None) -> Iterator[Advance]:
    """Show a task's progress: yield a function that any thread may call with the units it has just done.

    A terminal gets a bar. A log gets a line now and then, and none if the task is quick.
    """
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            handle = bar.add_task(task, total=total)
            yield lambda units: bar.advance(handle, units)
        return

    lock, done, last_line = threading.Lock(), 0, time.monotonic()

    def advance(units: int) -> None:
        nonlocal done, last_line
        with lock:
            done += units
            if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                say(f"{task}: {done:,}" + (f" of {total:,}" if total else ""))

    yield advance


def counted(task: str, items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, and show progress for every thousand, which costs less than for each one."""
    remaining = iter(items)
    with progress(task) as advance:
        while batch := list(islice(remaining, 1000)):
            yield from batch
            advance(len(batch))
