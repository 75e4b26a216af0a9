import socket
import subprocess
import sys
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from projects import fresh_clone
from shoal.errors import ShoalError
from shoal.flows.serve import NO_TELEMETRY, choose_port, server_settings
from shoal.settings.models import Schedule

WORDED = ["@daily", "@hourly", "@weekly", "0 9 * * SAT-SUN", "0 9 * * FRI-MON", "0 9 * * 1#2", "0 0 1 jan-mar *"]


@pytest.mark.parametrize("cron", ["0 2 * * *", "*/15 9-17 * * MON-FRI", "0 0 L * *", "59 23 * * * 30", *WORDED])
def test_a_cron_line_that_prefect_can_schedule_is_accepted(cron):
    from shoal.flows.deployments import next_run

    assert next_run("nightly", Schedule(cron=cron)).year >= 2025
    assert Schedule.parse({"cron": cron, "timezone": "Asia/Kolkata"}).cron == cron


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"cron": "nightly"}, "cron: .*columns"),
        ({"cron": "0 25 * * *"}, "cron: .*out of range"),
        ({"cron": "0 2 30 2 *"}, "cron: .*failed to find next date"),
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
    code = "import sys, shoal.settings.models, shoal.flows.serve; assert 'prefect' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_projects_in_folders_of_one_name_have_different_names():
    from shoal.flows.tasks import project_name

    first, second = project_name(Path("/north/My tickets")), project_name(Path("/south/My tickets"))
    assert first != second
    assert first.startswith("my-tickets-")


def test_a_taken_port_is_refused_if_asked_for_and_otherwise_avoided(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr("shoal.flows.serve.USUAL_PORT", port)
        assert choose_port(None) != port
        with pytest.raises(ShoalError, match="Choose another --port"):
            choose_port(port)


def test_a_wish_for_no_proxy_at_all_is_kept(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "*")
    assert urllib.request.proxy_bypass_environment("example.com", {"no": server_settings(tmp_path, 1)["no_proxy"]})


def test_prefect_takes_the_servers_settings_over_the_users(monkeypatch, tmp_path):
    monkeypatch.setenv("PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS", "*")
    for name, value in (NO_TELEMETRY | server_settings(tmp_path, 1)).items():
        monkeypatch.setenv(name, value)
    from prefect.settings import Settings

    settings = Settings()
    assert settings.server.api.cors_allowed_origins == "http://127.0.0.1:1,http://localhost:1"
    assert Path(settings.server.ui.static_directory).is_relative_to(tmp_path)
    assert not settings.server.ui.show_promotional_content
    assert not settings.server.analytics_enabled
    assert not settings.cloud.enable_orchestration_telemetry


def test_a_server_that_fails_after_the_start_is_a_clear_error(monkeypatch, tmp_path):
    for name, value in (NO_TELEMETRY | {"PREFECT_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    from prefect.settings import temporary_settings

    from shoal.flows.deployments import open_deployments

    statuses = [400, 200]

    class AnswersOnce(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)  # The client asks for a CSRF token.

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(statuses.pop())
            self.end_headers()
            self.wfile.write(b"[]")

    with HTTPServer(("127.0.0.1", 0), AnswersOnce) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with (
            temporary_settings({"api.url": f"http://127.0.0.1:{server.server_port}/api"}),
            pytest.raises(ShoalError, match="again once it is back"),
            open_deployments(tmp_path) as deployments,
        ):
            deployments.pause()
        server.shutdown()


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

    from shoal.flows.tasks import as_text

    words = "# <b>*big*</b> [link](page) `code` &amp; a\\_b"
    (inline,) = [token for token in MarkdownIt().parse(as_text(words + "\n- more")) if token.children]
    assert [(token.type, token.content) for token in inline.children] == [("text", words + " - more")]
