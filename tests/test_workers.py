"""A real Dask scheduler and worker processes on loopback, in a folder of their own."""

import multiprocessing
import os
import shutil
import signal
import socket
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin

import shoal
from planted import planted
from projects import shoal_, write_tickets
from shoal import ShoalError, ShoalWarning, workers
from shoal.atomic import remove
from shoal.corpora.source import Source
from shoal.methods import fitting
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.methods.registry import get_method
from shoal.methods.resources import require_memory
from shoal.run import assign as assigning
from shoal.settings.models import Study
from shoal.settings.plan import OWN, plan_own_texts
from shoal.stages import encode, ingest, preprocess, study
from shoal.store.layout import Layout
from shoal.text import vocabulary
from shoal.text.settings import PreprocessSettings
from shoal.vectors import encoder
from shoal.workers import VARIABLE, count_workers, spread

TEXTS = [*planted()[0], "", "?!", *planted()[0][:20]]
LATER = planted(seed=1)[0]
UNSTEMMED = {"preprocess.stem": False}  # Importing the stemmer would take each worker seconds.
WORKER = """
import asyncio, os, sys
from distributed import Worker

os.chdir(folder)
os.environ["SHOAL_SCHEDULER"] = address  # Workers often inherit it, and must not pass work on.
if other_shoal:
    for name in [name for name in sys.modules if name.startswith("shoal")]:
        del sys.modules[name]
    exec(other_shoal)

async def main():
    options = {"host": "127.0.0.1", "nthreads": 1, "dashboard": False, "local_directory": folder, "silence_logs": 50}
    async with Worker(address, **options) as worker:
        await worker.finished()

asyncio.run(main())
"""
# Workers fork from one process that has done the imports, which would take each of them seconds.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["distributed", "shoal.methods.arl.method", "shoal.methods.blend.method"])


class TaskCounter(SchedulerPlugin):
    done = 0

    def transition(self, key, start, finish, *_, **__):
        self.done += finish == "memory" and key.startswith("call")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # Its HTTP server listens regardless.
        self.local = LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=no_dashboard)
        self.counter = TaskCounter()
        self.local.scheduler.add_plugin(self.counter)
        self.address = self.local.scheduler_address
        self.client = Client(self.local, set_as_default=False)
        self.client.amm.stop()  # At random moments, it would drop a worker's copy of the work between two jobs.

    def add_worker(self, other_shoal=""):
        names = {"address": self.address, "folder": str(self.folder), "other_shoal": other_shoal}
        self.processes.append(FORKS.Process(target=exec, args=(WORKER, names)))
        with chdir(self.folder):  # A test's own folder may be deleted before the new process has entered it.
            self.processes[-1].start()

    def wait_for(self, count):
        until(lambda: len(self.client.nthreads()) == count)

    def close(self):
        for process in self.processes:
            process.kill()
            process.join()
        self.client.close()
        self.local.close()


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("workers"))
    cluster.add_worker()
    cluster.add_worker()
    yield cluster
    cluster.close()


@pytest.fixture
def here_and_there(cluster, monkeypatch):
    """Call a function with no scheduler, then with one that must get at least so many tasks."""

    def both(function, tasks):
        monkeypatch.delenv(VARIABLE, raising=False)
        before, here = cluster.counter.done, function()
        assert cluster.counter.done == before
        cluster.wait_for(2)
        monkeypatch.setenv(VARIABLE, cluster.address)
        there = function()
        assert cluster.counter.done - before >= tasks
        return here, there

    return both


@pytest.fixture
def connected(cluster, monkeypatch):
    cluster.wait_for(2)
    monkeypatch.setenv(VARIABLE, cluster.address)


@pytest.fixture
def with_a_death(cluster, monkeypatch, tmp_path):
    """Call a function, and kill the first worker to start a task of it. Dask gave that one the shared arguments."""
    mark = tmp_path / "pid"

    def stall_once(work, *arguments):
        with suppress(FileExistsError):
            mark.symlink_to(str(os.getpid()))
            time.sleep(60)
        return work(*arguments)

    def kill():
        pid = int(until(lambda: mark.is_symlink() and str(mark.readlink())))
        (victim,) = [process for process in cluster.processes if process.pid == pid]
        victim.kill()
        victim.join()
        return victim.exitcode

    def call(function, module):
        with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
            patch.setattr(module, "spread", lambda work, *rest: spread(partial(stall_once, work), *rest))
            killed, result = pool.submit(kill), function()
        assert killed.result() == -signal.SIGKILL
        cluster.add_worker()
        return result

    return call


def staged(folder, method, changes):
    source = Source(reader="files", text=("Subject",))
    settings, paths = plan_own_texts("", source, method, 5, "en", 0, UNSTEMMED | changes), Layout(folder)
    ingest.main(settings, Layout(folder, files=[write_tickets(folder / "tickets.csv", TEXTS)]), OWN)
    preprocess.main(settings, paths, OWN)
    return settings, paths


def fit_seeds():
    method = get_method("arl_adv")
    tokens = vocabulary.preprocess(TEXTS, PreprocessSettings(language="en", stem=False))[1]
    word_vectors = np.random.default_rng(0).normal(size=(tokens.n_words, 16)).astype("f4")
    outcomes = fit_corpus(method, method.settings(epochs=2), Features(tokens), 7, range(4), word_vectors)
    return [
        (each.seed, each.clusters, each.confidence, each.clustering.model.to_arrays(), each.epochs[-1].clusters)
        for each in outcomes
    ]


def test_seeds_give_what_they_give_here(here_and_there, with_a_death):
    here, there = here_and_there(fit_seeds, tasks=4)
    np.testing.assert_equal(there, here)
    np.testing.assert_equal(with_a_death(fit_seeds, fitting), here)
    assert not np.array_equal(here[0][2], here[1][2])


def test_a_study_gives_what_it_gives_here(here_and_there, tmp_path):
    settings, paths = staged(tmp_path, "gsdmm", {})
    fields = settings.runs[OWN].model_dump() | {"seeds": 2, "variants": [{"k_ratio": 0.4}, {"beta": 0.02}]}
    settings = settings.model_copy(update={"studies": {OWN: Study.parse(fields)}})

    def run():
        study.main(settings, paths, OWN)
        return paths("variants", OWN).read_bytes()

    here, there = here_and_there(run, tasks=4)
    assert here == there
    assert pd.read_parquet(paths("variants", OWN))["seed"].tolist() == [0, 1, 0, 1]


def test_encoding_gives_what_it_gives_here(here_and_there, with_a_death, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "TEXTS_AT_ONCE", 45)  # The last block has only copies and empty texts.
    monkeypatch.setattr(encoder, "TEXTS_IN_TASK", 15)
    settings, paths = staged(tmp_path, "blend", {"encoder": "none", "word2vec.epochs": 1})

    def run():
        remove(paths("encodings", OWN))
        encode.main(settings, paths, OWN)
        return {file.name: file.read_bytes() for file in paths("encodings", OWN).iterdir()}

    here, there = here_and_there(run, tasks=13)
    assert here == there == with_a_death(run, encoder)


@pytest.mark.parametrize("own", [False, True])
def test_assigning_gives_what_it_gives_here(here_and_there, with_a_death, tmp_path, monkeypatch, own):
    monkeypatch.chdir(tmp_path)  # The workers can open none of these relative paths.
    vectors = np.random.default_rng(0).normal(size=(len(LATER), 8))
    pd.DataFrame({"text": LATER, "vector": list(vectors)}).to_parquet("vectors.parquet")
    settings = UNSTEMMED | {"drafts": 1} | ({} if own else {"encoder": "none", "word2vec.epochs": 1})
    shoal.Clusterer(3, language="en", settings=settings).fit(LATER, vectors=vectors if own else None).save("model")
    for start in range(0, len(LATER), 30):
        write_tickets(Path(f"new/{start:03}.csv"), LATER[start : start + 30], start)

    def run():
        option = ["--scheduler", os.environ.pop(VARIABLE)] if VARIABLE in os.environ else []
        shoal_("assign", "model", "new", "--out", "out.csv", *option, *["--vectors", "vectors.parquet"] * own)
        return Path("out.csv").read_text()

    here, there = here_and_there(run, tasks=6)
    assert here == there
    assert own or with_a_death(run, assigning) == here
    assert pd.read_csv("out.csv")["cluster"].nunique() == 3


def test_an_encoder_in_a_folder_stays_on_this_machine(connected, tmp_path):
    assert not encoder.SentenceEncoder(str(tmp_path), "", 8, "cpu").uses_workers()
    assert encoder.SentenceEncoder("on/the-hub", "", 8, "cpu").uses_workers()


def test_few_jobs_are_drawn_ahead_and_a_worker_unpacks_the_work_once(connected):
    drawn, calls = [], []

    def count_calls():
        calls.append(None)
        return os.getpid(), len(calls)

    results = []
    for kept, result in spread(count_calls, ((drawn.append(n) or n, ()) for n in range(12))):
        assert kept == len(results)
        assert len(drawn) <= kept + 4
        results.append(result)
    assert len(set(results)) == 12
    assert os.getpid() not in dict(results)


def test_a_workers_errors_and_warnings_reach_the_user(connected):
    with pytest.raises(ShoalError, match=r"On a worker on .*: A tree would need"):
        list(spread(require_memory, [(None, (2**60, "A tree"))]))
    with pytest.warns(ShoalWarning, match="Mind this") as caught:
        list(spread(partial(warnings.warn, "Mind this.", ShoalWarning), [(None, ())] * 3))
    assert len(caught) == 1


@pytest.fixture
def empty(tmp_path, monkeypatch):
    cluster = Cluster(tmp_path)
    monkeypatch.setenv(VARIABLE, cluster.address)
    yield cluster
    cluster.close()


def test_a_scheduler_without_workers_is_explained(empty, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_ANSWER", 1)
    with pytest.raises(ShoalError, match="has no workers"):
        count_workers()


def test_a_scheduler_that_stops_between_jobs_is_explained(empty, monkeypatch):
    clients = []
    monkeypatch.setattr("distributed.Client", lambda *a, **k: clients.append(Client(*a, **k)) or clients[-1])
    empty.add_worker()
    empty.wait_for(1)

    def jobs():
        yield None, (-1,)
        empty.local.close()
        until(lambda: clients[0].status == "closed")
        yield None, (-2,)

    monkeypatch.setattr(workers, "SECONDS_TO_ANSWER", 1)
    briefly = dask.config.set({"distributed.comm.timeouts.connect": 1})
    with briefly, pytest.raises(ShoalError, match="stopped or restarted"):
        list(spread(abs, jobs()))


def test_a_worker_without_shoal_is_explained(empty):
    empty.add_worker("sys.modules['shoal'] = None")
    empty.wait_for(1)
    with pytest.raises(ShoalError, match="cannot load Shoal"):
        count_workers()


def test_a_worker_with_other_code_is_explained(empty):
    copy = shutil.copytree(Path(shoal.__file__).parent, empty.folder / "shoal", ignore=lambda *_: ["__pycache__"])
    with (copy / "methods/fitting.py").open("a") as file:
        file.write("# An edit.\n")
    empty.add_worker("sys.path.insert(0, folder)")
    empty.wait_for(1)
    with pytest.raises(ShoalError, match="has other Shoal code"):
        count_workers()


def test_a_silent_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_ANSWER", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv(VARIABLE, f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(ShoalError, match="No Dask scheduler answers"):
            count_workers()


def test_only_a_scheduler_needs_dask(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delenv(VARIABLE, raising=False)
    assert list(spread(abs, [("kept", (-1,))])) == [("kept", 1)]
    monkeypatch.setenv(VARIABLE, cluster.address)
    with pytest.raises(ShoalError, match=r"pip install 'shoal\[dask\]'"):
        count_workers()
