"""`shoal serve` with a real Prefect server, reading PostgreSQL, pushing to S3 and calling a webhook."""

import base64
import json
import os
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import shoal
from planted import planted
from projects import CHEAP, Project, clone, give_remotes, shoal_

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

    @property
    def password(self):
        return Path(re.search("Its password is in (.*)", self.log.read_text())[1]).read_text().strip()

    def find(self, kind, password=None, **filters):
        url, body = f"{self.api}/{kind}/filter", json.dumps(filters).encode()
        token = base64.b64encode((password or self.password).encode()).decode()
        headers = {"Content-Type": "application/json", "Authorization": f"Basic {token}"}
        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as answer:
            return json.load(answer)

    def runs(self, *states):
        return self.find("flow_runs", flow_runs={"state": {"type": {"any_": states}}})

    def until(self, condition, seconds=300, seconds_between=0.3):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(seconds_between)
        return found

    def run_that_ended(self, message, state="COMPLETED"):
        def ended():
            assert self.process.poll() is None, self.log.read_text()
            runs = self.runs("COMPLETED", "FAILED", "CRASHED")
            unexpected = [run for run in runs if not re.match("Recorded|Nothing|The source", run["state"]["message"])]
            assert not unexpected, self.log.read_text()
            return [run for run in runs if run["state_type"] == state and run["state"]["message"].startswith(message)]

        return self.until(ended, seconds_between=1)[0]["id"]  # Each question costs the server time.

    def events(self):
        wanted = {"event": {"prefix": ["shoal."]}}
        return sorted(event["event"] for event in self.find("events", filter=wanted)["events"])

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


def insert(postgres, texts, start):
    table = pd.DataFrame({"id": range(start, start + len(texts)), "subject": texts, "sent": pd.Timestamp("2025-01-02")})
    table.to_sql("tickets", postgres.engine, if_exists="append", index=False)


@pytest.fixture
def project(tmp_path_factory, postgres, bucket, alerts, monkeypatch):
    root = tmp_path_factory.mktemp("serve") / "tickets"
    insert(postgres, planted()[0], 0)
    monkeypatch.setenv("TICKETS", postgres.url)
    query = "SELECT id, subject, sent::date FROM tickets WHERE subject NOT LIKE '%:test%';"
    shoal_("init", root, "env:TICKETS", "--query", query, "--id", "id", "--time", "sent", "-k", "3", *CHEAP)
    project = Project(root, **QUICK, **{name: os.environ[name] for name in ("TICKETS", "SHOAL_NOTIFY", "no_proxy")})
    project.env.pop("PREFECT_API_URL", None)
    often = {"cron": "* * * * * */3", "timezone": "Europe/Paris", "jobs": 2}
    project.set(
        refresh__settle_seconds=0,
        refresh__share=True,
        report__period="latest",
        schedules={"often": often, "leap": {"cron": "0 0 29 2 *"}},
    )
    give_remotes(project, bucket)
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


def test_a_served_project_records_a_version_each_time_its_input_grows_until_it_is_stopped(
    served, project, postgres, alerts, tmp_path
):
    """One test, as a server takes long to start."""
    it_prints_the_address_and_the_next_runs(served)
    it_says_once_that_the_database_is_down_and_then_catches_up(served, postgres, alerts)
    it_records_and_pushes_each_version(served, project)
    only_downloads_are_retried_and_a_bad_input_has_no_traceback(served, tmp_path)
    stopping_in_mid_run_leaves_no_process(served, project, postgres)
    files = (file for file in project.root.parent.rglob("*") if file.is_file() and not file.is_symlink())
    assert [file for file in files if b"zqxj" in file.read_bytes()] == []


def it_prints_the_address_and_the_next_runs(served):
    output = served.log.read_text()
    assert f"The Prefect UI is at http://127.0.0.1:{served.port}" in output
    assert re.search(r"leap: next run at \d{4}-02-29 00:00:00 UTC", output)
    assert "uncommitted edits" in output
    assert served.password not in output
    with pytest.raises(urllib.error.HTTPError, match="401"):
        served.find("flow_runs", password="shoal:wrong")


def it_says_once_that_the_database_is_down_and_then_catches_up(served, postgres, alerts):
    served.until(lambda: served.find("task_runs") or served.runs("FAILED", "CRASHED"))  # The first run has its rows.
    insert(postgres, planted(30, ("kitchen",), seed=1)[0], 180)
    postgres.stop()
    served.run_that_ended("The source env:TICKETS could not be read", "FAILED")
    postgres.start()
    served.run_that_ended("Recorded v2")
    failure, news = (f"{alert['title']}: {alert['message']}" for alert in alerts)
    assert "tickets: the refresh failed: The source env:TICKETS could not be read: connection failed" in failure
    assert re.search(
        r"v2 has a new topic, “.*(oven|recipe|butter|flour|garlic|simmer|pepper|skillet|dough|roast).*”: 30 texts", news
    )
    served.until(lambda: served.events() == ["shoal.refresh.failed", "shoal.refresh.new-topic"], seconds=30)
    assert "such as" in news
    assert "such as" not in json.dumps(served.find("events", filter={"event": {"prefix": ["shoal."]}}))
    assert "Traceback" not in served.log.read_text()


def it_records_and_pushes_each_version(served, project):
    first, second = served.run_that_ended("Recorded v1"), served.run_that_ended("Recorded v2")
    theirs = clone(project, "theirs").root
    v1, v2 = (shoal.read("assignments", rev=rev, folder=theirs).set_index("id") for rev in ("v1", "v2"))
    assert (len(v1), len(v2)) == (180, 210)
    assert v1["cluster"].nunique() == 3
    summary = pd.read_excel(project.root / "reports/latest/report.xlsx", header=None, engine="calamine").set_index(0)[1]
    assert (summary.index[1], summary["Responses"]) == ("January 2025", 210)
    assert v2["cluster"][v1.index].equals(v1["cluster"])
    assert [len(pd.read_parquet(file)) for file in sorted(project.raw.rglob("*.parquet"))] == [180, 30]
    assert users_state(project) == served.state_before

    stages = {"ingest@texts", "preprocess@texts", "cluster@texts", "describe@texts", "brief", "report"}
    served.until(lambda: stages <= served.tasks(first).keys() & served.tasks(second).keys(), seconds=30)
    logs = served.find("logs", logs={"task_run_id": {"any_": [served.tasks(second)["ingest@texts"]]}})
    assert any("210" in log["message"] for log in logs), logs
    assert served.artifacts(first).keys() == {"scores"}
    assert json.loads(served.artifacts(second)["scores"])[0]["clusters"] == 4
    assert r"180 \-\> 210" in served.artifacts(second)["changes"]
    assert served.runs("CANCELLED"), "Runs that fell due during another should have been dropped."


def only_downloads_are_retried_and_a_bad_input_has_no_traceback(served, tmp_path):
    client = Project(tmp_path, PREFECT_API_URL=served.api, PREFECT_HOME=str(tmp_path), DO_NOT_TRACK="1")
    client.env["PREFECT_API_AUTH_STRING"] = served.password
    (tmp_path / "flaky.py").write_text(FLAKY_STAGES)
    output = client.run("python", "flaky.py")
    assert "ingest@tickets failed [('download@news', 3), ('ingest@tickets', 1)]" in output
    assert "Traceback" not in output.partition("ingest@tickets")[2]


def stopping_in_mid_run_leaves_no_process(served, project, postgres):
    insert(postgres, planted(per_topic=10, seed=2)[0], 210)
    served.until(lambda: any("shoal.pipeline.processes" in command for command in at_work_in(project.root)))
    served.process.terminate()
    assert served.process.wait(60) == 0
    served.until(lambda: not at_work_in(project.root), seconds=3)
