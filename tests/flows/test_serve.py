"""`shoal serve` with a real Prefect server."""

import json
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import psutil
import pytest

import shoal
from planted import planted
from projects import CHEAP, Project, shoal_, write_tickets

QUICK = {"PREFECT_RUNNER_POLL_FREQUENCY": "1", "PREFECT_LOGGING_TO_API_BATCH_INTERVAL": "0.5"}
FLAKY_STAGES = """
from collections import Counter

from prefect import flow

from shoal.errors import ShoalError
from shoal.flows import tasks
from shoal.pipeline.definition import Stage

tasks.DOWNLOAD_DELAYS = [0.1, 0.1]
tries = Counter()

def fail_twice(stage, log):
    tries[stage] += 1
    if tries[stage] < 3:
        raise ShoalError(f"{stage} failed")

@flow
def flaky():
    try:
        for name in ("download@news", "ingest@tickets"):
            tasks.as_task(Stage(name, ()), lambda log: fail_twice(name, log))
    except ShoalError as error:
        print(error, sorted(tries.items()))

flaky()
"""


class Served:
    def __init__(self, project, log):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.api = f"http://127.0.0.1:{self.port}/api"
        self.log, self.state_before = log, users_state(project)
        with log.open("w") as output:
            command = ["shoal", "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(command, cwd=project.root, env=project.env, stdout=output, stderr=output)

    def find(self, kind, **filters):
        url, body = f"{self.api}/{kind}/filter", json.dumps(filters).encode()
        with urllib.request.urlopen(urllib.request.Request(url, body, {"Content-Type": "application/json"})) as answer:
            return json.load(answer)

    def runs(self, *states):
        return self.find("flow_runs", flow_runs={"state": {"type": {"any_": states}}})

    def until(self, condition, seconds=300, seconds_between=0.3):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(seconds_between)
        return found

    def run_that_ended(self, message):
        def ended():
            assert self.process.poll() is None, self.log.read_text()
            runs = self.runs("COMPLETED", "FAILED", "CRASHED")
            assert {run["state_type"] for run in runs} <= {"COMPLETED"}, self.log.read_text()
            return [run for run in runs if run["state"]["message"].startswith(message)]

        return self.until(ended, seconds_between=1)[0]["id"]  # Each question costs the server time.

    def tasks(self, run):
        tasks = self.find("task_runs", flow_runs={"id": {"any_": [run]}})
        return {task["name"]: task["id"] for task in tasks if task["state_type"] == "COMPLETED"}

    def artifacts(self, run):
        artifacts = self.find("artifacts", flow_runs={"id": {"any_": [run]}})
        return {artifact["key"].rpartition("-")[2]: artifact["data"] for artifact in artifacts}


def at_work_in(folder):
    """The command lines of the living processes in a folder, including any that have lost their parent."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(str(folder)):
                found.append(" ".join(process.cmdline()))
    return found


def users_state(project):
    files = [(project.root / name).read_bytes() for name in (".git/HEAD", ".git/index", "params.yaml")]
    return project.run("git", "rev-parse", "HEAD"), files


@pytest.fixture
def project(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("serve")
    tickets = write_tickets(tmp_path / "monday.csv", planted()[0])
    options = ["--text", "Subject", "--id", "Id", "-k", "3"]
    shoal_("init", tmp_path / "tickets", tickets, *options, *CHEAP)
    project = Project(tmp_path / "tickets", **QUICK)
    project.env.pop("PREFECT_API_URL", None)
    often = {"cron": "* * * * * */3", "timezone": "Europe/Paris", "jobs": 2}
    project.set(refresh__settle_seconds=0, schedules={"often": often, "leap": {"cron": "0 0 29 2 *"}})
    project.commit()
    return project


@pytest.fixture
def served(project):
    project.set(runs__texts__k=7)  # An uncommitted edit.
    served = Served(project, project.root.with_name("serve.log"))
    try:
        served.until(lambda: "leap: next run" in served.log.read_text() or served.process.poll() is not None)
        yield served
    finally:
        served.process.terminate()
        served.process.wait(60)


def test_a_served_project_records_a_version_each_time_its_input_grows_until_it_is_stopped(served, project, tmp_path):
    """One test, as a server takes long to start."""
    it_prints_the_address_and_the_next_runs(served)
    it_records_each_version(served, project, tmp_path)
    only_downloads_are_retried(served, tmp_path)
    stopping_in_mid_run_leaves_no_process(served, project, tmp_path)


def it_prints_the_address_and_the_next_runs(served):
    output = served.log.read_text()
    assert f"The Prefect UI is at http://127.0.0.1:{served.port}" in output
    assert re.search(r"leap: next run at \d{4}-02-29 00:00:00 UTC", output)
    assert "uncommitted edits" in output


def it_records_each_version(served, project, tmp_path):
    # The file comes after the first run has taken its inputs, and in time for the second.
    served.until(lambda: served.find("task_runs") or served.runs("FAILED", "CRASHED"))
    tuesday = write_tickets(tmp_path / "tuesday.csv", planted(per_topic=10, seed=1)[0], start=180)
    tuesday.rename(project.root / "data/raw/texts/tuesday.csv")
    first, second = served.run_that_ended("Recorded v1"), served.run_that_ended("Recorded v2")

    v1, v2 = (shoal.read("assignments", rev=rev, folder=project.root).set_index("id") for rev in ("v1", "v2"))
    assert (len(v1), len(v2)) == (180, 210)
    assert v1["cluster"].nunique() == 3
    assert v2["cluster"][v1.index].equals(v1["cluster"])
    assert users_state(project) == served.state_before

    stages = {"ingest@texts", "preprocess@texts", "cluster@texts", "describe@texts", "brief", "report"}
    served.until(lambda: stages <= served.tasks(first).keys() & served.tasks(second).keys(), seconds=30)
    logs = served.find("logs", logs={"task_run_id": {"any_": [served.tasks(second)["ingest@texts"]]}})
    assert any("210" in log["message"] for log in logs), logs
    assert served.artifacts(first).keys() == {"scores"}
    assert json.loads(served.artifacts(second)["scores"])[0]["clusters"] == 3
    assert r"180 \-\> 210" in served.artifacts(second)["changes"]
    assert served.runs("CANCELLED"), "Runs that fell due during another should have been dropped."


def only_downloads_are_retried(served, tmp_path):
    client = Project(tmp_path, PREFECT_API_URL=served.api, PREFECT_HOME=str(tmp_path), DO_NOT_TRACK="1")
    (tmp_path / "flaky.py").write_text(FLAKY_STAGES)
    output = client.run("python", "flaky.py")
    assert "ingest@tickets failed [('download@news', 3), ('ingest@tickets', 1)]" in output


def stopping_in_mid_run_leaves_no_process(served, project, tmp_path):
    write_tickets(tmp_path / "wednesday.csv", planted(per_topic=10, seed=2)[0], start=210).rename(project.raw / "w.csv")
    served.until(lambda: any("shoal.pipeline.processes" in command for command in at_work_in(project.root)))
    served.process.terminate()
    assert served.process.wait(60) == 0
    served.until(lambda: not at_work_in(project.root), seconds=3)
