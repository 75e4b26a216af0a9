"""Spread work over the workers of a Dask scheduler. No other module knows Dask.

Dask is handed only bytes and functions of the standard library, so the scheduler needs no Shoal.
"""

import asyncio
import hashlib
import logging
import operator
import os
import pickle
import socket
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar

from shoal.errors import ShoalError, ShoalWarning
from shoal.progress import Advance

Kept = TypeVar("Kept")
Result = TypeVar("Result")

VARIABLE = "SHOAL_SCHEDULER"
SECONDS_TO_ANSWER = 5  # for the scheduler to answer, and then to have a worker
SECONDS_TO_REJOIN = 30  # for a worker to join, once all have gone
TASKS_PER_WORKER = 2  # one to work on, and one on its way
LOCAL_HINT = f"To work on this machine alone, leave out --scheduler and unset {VARIABLE}."
INSTALL_HINT = "Install this machine's Shoal on every worker, and restart them."

_task = threading.local()
# Limits on BLAS and torch threads hold for a whole process, so tasks side by side would change each other's results.
_one_at_a_time = threading.Lock()


def scheduler() -> str | None:
    """The Dask scheduler's address, or None to work locally. Inside a task it is None, so work is not passed on."""
    return None if getattr(_task, "running", False) else os.environ.get(VARIABLE) or None


def count_workers() -> int:
    """How many workers there are, or an error if they cannot be used."""
    with _connect() as client:
        return len(client.nthreads())


def spread(
    work: Callable[..., Result], jobs: Iterable[tuple[Kept, tuple[Any, ...]]], advance: Advance = lambda _: None
) -> Iterator[tuple[Kept, Result]]:
    """Run jobs on the Dask workers, or in this process if there is no scheduler.

    For each job `(kept, arguments)`, yield `(kept, work(*arguments))`, in order. Large data belongs in `work`, which
    leaves this machine once. `kept` stays on this machine. Jobs are read only a few ahead of the results. `advance(0)`
    is called during a wait, to show that the work goes on.
    """
    if not scheduler():
        yield from ((kept, work(*arguments)) for kept, arguments in jobs)
        return
    with _connect() as client:
        from cloudpickle import dumps

        # The scheduler keeps a task, and can run it again. Scattered data, which Dask's warning advises, would die
        # with the worker that held it.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(pickle.loads, pickle.dumps(_Work(code_digest(), dumps(work))), pure=False)
        executor = client.get_executor(pure=False)
        warned = set[str]()
        pending: deque[tuple[Kept, Future[bytes]]] = deque()

        def next_result() -> tuple[Kept, Result]:
            kept, future = pending.popleft()
            result, messages = pickle.loads(_await(client, future, advance))
            for message in messages:
                if message not in warned:
                    warned.add(message)
                    warnings.warn(message, ShoalWarning, stacklevel=2)
            return kept, result

        for kept, arguments in jobs:
            _require_workers(client, SECONDS_TO_REJOIN)  # The scheduler may have stopped while the job was drawn.
            pending.append((kept, executor.submit(operator.call, shared, dumps(arguments))))
            while pending and len(pending) >= TASKS_PER_WORKER * _worker_count(client):
                yield next_result()
        while pending:
            yield next_result()


@cache
def code_digest() -> str:
    """A digest of Shoal's source, to check that a worker runs the same code as this machine.

    The stages and flows are left out, as they lie inside the package only if it was installed from a wheel.
    """
    package, digest = Path(__file__).parent, hashlib.sha256()
    for name in sorted(file.relative_to(package).as_posix() for file in package.rglob("*.py")):
        if not name.startswith(("stages/", "flows/")):
            digest.update(f"{name}\0{(package / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()


class _Work:
    """A pickled function that a worker holds and calls. It is unpickled only if the worker has the same Shoal code."""

    def __init__(self, digest: str, packed: bytes) -> None:
        self.digest, self.packed = digest, packed
        self.work: Callable[..., Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Work, (self.digest, self.packed)

    def __call__(self, arguments: bytes) -> bytes:
        if code_digest() != self.digest:
            raise ShoalError(f"A worker that joined from {socket.gethostname()} has other Shoal code. {INSTALL_HINT}")
        with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ShoalWarning)
            self.work = self.work or pickle.loads(self.packed)
            _task.running = True
            try:
                result = self.work(*pickle.loads(arguments))
            except ShoalError as error:
                raise type(error)(f"On a worker on {socket.gethostname()}: {error}") from None
            finally:
                _task.running = False
        return pickle.dumps((result, [str(warning.message) for warning in caught if warning.category is ShoalWarning]))


@contextmanager
def _connect() -> Iterator[Any]:
    """Yield a Dask client, once the scheduler answers and its workers are known to have this Shoal's code."""
    address = scheduler()
    assert address, "given no address, Dask would start a cluster of its own"
    try:
        from distributed import Client
    except ImportError:
        raise ShoalError(f"A scheduler needs Dask. Install it: pip install 'shoal[dask]'. {LOCAL_HINT}") from None
    try:
        with ThreadPool(1) as pool:  # This thread may already run an event loop, as a notebook's does.
            pool.apply(asyncio.run, [_probe(address)])
        client = Client(address, timeout=SECONDS_TO_ANSWER, set_as_default=False)
    except Exception as error:  # A malformed address, no connection, or an answer that is not Dask's.
        raise ShoalError(
            f"No Dask scheduler answers at {address} ({str(error) or 'timed out'}). Check that it runs, and that "
            f"the address has the form tcp://HOST:PORT. {LOCAL_HINT}"
        ) from None
    try:
        _require_workers(client, SECONDS_TO_ANSWER)
        for worker, digest in client.run(code_digest, on_error="return").items():
            # A worker that cannot be reached has just died, and will get no task.
            if digest != code_digest() and not isinstance(digest, OSError):
                fault = "has other Shoal code" if isinstance(digest, str) else f"cannot load Shoal ({digest})"
                raise ShoalError(f"The worker at {worker} {fault}. {INSTALL_HINT}")
        yield client
    finally:
        client.close()


async def _probe(address: str) -> None:
    """Check that a scheduler answers. A Client's timeout does not cover a port that accepts and then stays silent."""
    from distributed import Security
    from distributed.comm import connect

    async with asyncio.timeout(SECONDS_TO_ANSWER):
        connection = await connect(address, **Security().get_connection_args("client"))
        await connection.close()


def _await(client: Any, future: Future[bytes], advance: Advance) -> bytes:
    """Wait for a task's result, and turn Dask's failures into errors that say what to do."""
    from distributed import KilledWorker

    while not wait([future], timeout=1).done:
        advance(0)
        _require_workers(client, SECONDS_TO_REJOIN)
    try:
        return future.result()
    except KilledWorker:
        raise ShoalError(
            "The same task ended several workers in turn, most likely for want of memory. See their logs, and raise "
            f"their --memory-limit. {LOCAL_HINT}"
        ) from None
    except ImportError as error:
        raise ShoalError(f"A worker lacks a package ({error}). {INSTALL_HINT}") from None
    except CancelledError:
        raise _scheduler_lost_error() from None


def _require_workers(client: Any, seconds: float) -> None:
    """Wait a while for the scheduler to have a worker, then raise an error. Dask itself would wait for ever."""
    deadline = time.monotonic() + seconds
    while not _worker_count(client):
        if time.monotonic() > deadline:
            raise ShoalError(
                f"The scheduler at {scheduler()} has no workers. Start some: dask worker {scheduler()}. {LOCAL_HINT}"
            )
        time.sleep(0.1)


def _worker_count(client: Any) -> int:
    try:
        return len(client.nthreads())
    except (OSError, RuntimeError, AttributeError, CancelledError):  # Which depends on how far the client has closed.
        raise _scheduler_lost_error() from None


def _scheduler_lost_error() -> ShoalError:
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # It would log a traceback as it closes.
    return ShoalError(f"The scheduler at {scheduler()} stopped or restarted during the work. Run the command again.")
