import socket
import subprocess
import sys
from pathlib import Path

import pytest

from projects import CHECKOUT, fresh_clone
from shoal.errors import ShoalError
from shoal.flows.names import project_name
from shoal.flows.server import choose_port
from shoal.project.schedule import Schedule


@pytest.mark.parametrize("cron", ["0 2 * * *", "*/15 9-17 * * MON-FRI", "0 0 L * *", "59 23 * * * 30"])
def test_cron_may_have_five_fields_or_end_in_the_second(cron):
    assert Schedule.parse({"cron": cron, "timezone": "Asia/Kolkata"}).cron == cron


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"cron": "nightly"}, "cron: .*wrong number of fields"),
        ({"cron": "0 25 * * *"}, "cron: .*bad hour"),
        ({"cron": "0 2 30 2 *"}, "cron: .*bad day-of-month"),
        ({"timezone": "Europe/Pariss"}, 'timezone: .*Did you mean "Europe/Paris"'),
        ({"timezone": "Europe"}, "timezone: there is no time zone"),
        ({"timezone": ""}, "timezone: there is no time zone"),
        ({"jobs": 0}, "jobs: "),
        ({"sweep": {"setting": "runs.texts.k", "values": []}}, "sweep.values: "),
    ],
)
def test_a_bad_schedule_is_refused_by_name(fault, message):
    with pytest.raises(ShoalError, match=f"schedules.nightly.{message}"):
        Schedule.parse({"cron": "0 2 * * *", **fault}, "schedules.nightly")


def test_reading_the_settings_does_not_import_prefect():
    code = "import sys, shoal.project.settings, shoal.flows.serve; assert 'prefect' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_new_projects_get_the_checkouts_prefect_yaml():
    assert (CHECKOUT / "prefect.yaml").read_text() == (CHECKOUT / "src/shoal/project/deployments.yaml").read_text()


def test_projects_in_folders_of_one_name_have_different_names():
    first, second = project_name(Path("/north/My tickets")), project_name(Path("/south/My tickets"))
    assert first != second
    assert first.startswith("my-tickets-")


def test_a_taken_port_is_refused_if_asked_for_and_otherwise_avoided(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr("shoal.flows.server.USUAL_PORT", port)
        assert choose_port(None) != port
        with pytest.raises(ShoalError, match="Choose another --port"):
            choose_port(port)


def test_serve_needs_a_schedule(tmp_path):
    project = fresh_clone(tmp_path)
    project.set(schedules={})
    assert "params.yaml has no schedules" in project.run("shoal", "serve", code=2)


def test_serve_says_when_the_named_server_does_not_answer(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/api"
        project = fresh_clone(tmp_path, PREFECT_API_URL=url, PREFECT_HOME=str(tmp_path / "home"))
        output = project.run("shoal", "serve", code=2)
    assert f"No Prefect server answers at PREFECT_API_URL, {url}" in output
    assert "uncommitted edits" in output
    assert "Traceback" not in output


def test_words_from_texts_stay_text_in_markdown():
    from markdown_it import MarkdownIt

    from shoal.flows.artifacts import as_text

    words = "# <b>*big*</b> [link](page) `code` &amp; a\\_b"
    (inline,) = [token for token in MarkdownIt().parse(as_text(words + "\n- more")) if token.children]
    assert [(token.type, token.content) for token in inline.children] == [("text", words + " - more")]
