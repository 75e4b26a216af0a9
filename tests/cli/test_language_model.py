"""Names from a language model: a scripted server on this machine, and a real one if the environment names it."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pandas as pd
import pytest

import shoal
from planted import TOPICS, planted
from projects import CHEAP, Project, new_project, shoal_, write_tickets
from shoal.briefing.written_names import read_notice, read_written
from shoal.store.layout import result_layout
from shoal.topics.llm.endpoint import Endpoint
from shoal.topics.llm.names import Group, is_much_the_same, sketch, write_names
from shoal.topics.llm.settings import LanguageModel

KEY = "made-up-key-0123456789"
THREE = ("billing", "login", "delivery")
NAMES = {"All about billing", "All about login", "All about delivery"}


def completion(content):
    return json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})


def says(content):
    return lambda handler: handler.reply(200, completion(content))


def names(name, summary="People write about it."):
    return says(json.dumps({"name": name, "summary": summary}))


def fails(status, **headers):
    """With the key in the body, as some providers have it."""
    return lambda handler: handler.reply(status, f"Bad: {handler.headers['Authorization']}", headers)


def stalls(handler):
    handler.rfile.read(1)  # until the client hangs up


def trickles(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    for _ in range(200):
        handler.wfile.write(b" ")
        time.sleep(0.02)


def answers_well(handler):
    """By the planted topic of the texts that are listed."""
    listed = " ".join(re.findall(r"(?m)^- (.*)", handler.request_body["messages"][-1]["content"]))
    topic = max(TOPICS, key=lambda topic: sum(map(listed.count, TOPICS[topic].split())))
    if "reworded" in handler.request_body["messages"][0]["content"]:
        names(f"They say {handler.request_body['messages'][-1]['content'].rpartition(': ')[2]}")(handler)
    else:
        names("The whole shop" if "All about" in listed else f"All about {topic}")(handler)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.request_body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], **self.request_body})
        with suppress(ConnectionError):
            (self.server.script.pop(0) if self.server.script else answers_well)(self)

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """It follows its `script`, and then answers well."""
    monkeypatch.setenv("SHOAL_LLM_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script, server.url = [], [], f"http://127.0.0.1:{server.server_port}/v1"
        server.options = ["--set", f"describe.llm.url={server.url}", "--set", "describe.llm.model=tiny"]
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ask(url, topics=THREE, earlier=(), **settings):
    """The answers and the notice, for clusters that are each a theme."""
    clusters = [
        Group(number, number, 10, f"quoted {topic}", sketch([topic]), texts=[TOPICS[topic]])
        for number, topic in enumerate(topics)
    ]
    with closing(Endpoint(LanguageModel(**{"url": url, "model": "tiny", **settings}))) as endpoint:
        return write_names(clusters, {}, earlier, endpoint)


@pytest.fixture
def cluster(tmp_path):
    def run(texts, *options, out="out", k=3):
        tickets = write_tickets(tmp_path / "tickets.csv", texts)
        return shoal_("cluster", tickets, "--out", tmp_path / out, "-k", k, *CHEAP, *options).output

    return run


def names_in(folder, table="clusters"):
    return set(shoal.read(table, folder=folder)["name"])


def test_written_names_reach_the_tables_and_assign_and_a_rename_wins(server, cluster, tmp_path):
    out = tmp_path / "out"
    cluster(planted()[0], *server.options, "--set", "describe.themes=1")
    assert (names_in(out), names_in(out, "themes")) == (NAMES, {"The whole shop"})
    assert {(one["path"], one["key"]) for one in server.requests} == {("/v1/chat/completions", f"Bearer {KEY}")}
    written, asked = read_written(result_layout(out), "texts"), len(server.requests)
    assert [row["summary"] for row in written if row["kind"] != "point"] == ["People write about it."] * 4
    reworded, points = (
        {row["id"]: row["name"] for row in written if row["kind"] == "point"},
        shoal.read("points", folder=out),
    )
    assert points.set_index("point")["wording"][list(reworded)].tolist() == list(reworded.values()) != []
    assert (
        points.set_index("point")["count"].to_dict()
        == shoal.read("raw_point_texts", folder=out)["point"].value_counts().to_dict()
    )
    assert read_notice(result_layout(out), "texts") is None

    billing = shoal.read("clusters", folder=out).set_index("name")["cluster"]["All about billing"]
    (out / "edits.yaml").write_text(f"format: 1\nrename_clusters:\n  {billing}: Money\nrename_themes:\n  0: Ours\n")
    shoal_("assign", out, tmp_path / "tickets.csv", "--out", tmp_path / "new.csv")
    shoal_("report", out)
    renamed = NAMES - {"All about billing"} | {"Money"}
    assert names_in(out) == set(pd.read_csv(tmp_path / "new.csv")["cluster_name"]) == renamed
    assert names_in(out, "themes") == {"Ours"}
    assert len(server.requests) == asked


def test_what_is_sent_is_masked_though_the_report_is_not(server, cluster, tmp_path):
    contact = "or zelda.quill@example.org on 555 867 5309"
    cluster([f"{text} {contact}" if "invoice" in text else text for text in planted()[0]], *server.options, "--no-mask")
    sent = json.dumps([one["messages"] for one in server.requests])
    assert "zelda.quill" in (tmp_path / "out/report.html").read_text()
    assert "[e-mail] on [number]" in sent
    assert not re.search("zelda|quill|example|867|5309", sent, re.IGNORECASE)


def test_with_previous_only_a_new_cluster_is_asked_for(server, cluster, tmp_path):
    cluster(planted()[0], *server.options)
    texts = planted()[0] + planted(5, seed=1)[0] + planted(60, ("garden",))[0]
    cluster(texts, "--previous", tmp_path / "out", "--set", "describe.llm.timeout=30", out="next", k=4)
    assert names_in(tmp_path / "next") == NAMES | {"All about garden"}
    assert sum("reworded" not in str(one["messages"][0]) for one in server.requests) == 4
    asked = len(server.requests)

    cluster(texts, "--previous", tmp_path / "next", "--set", "describe.llm.url=", out="off", k=4)
    assert read_written(result_layout(tmp_path / "off"), "texts") == []
    assert len(server.requests) == asked


def test_a_refused_key_leaves_the_quoted_names_and_is_written_nowhere(server, cluster, tmp_path):
    server.script, out = [fails(401)], tmp_path / "out"
    printed = cluster(planted()[0], *server.options)
    notice = read_notice(result_layout(out), "texts")
    assert re.search(r"left (\d+) of \1 .* HTTP 401 .check SHOAL_LLM_KEY", notice)
    assert notice in printed
    assert names_in(out) == names_in(out, "raw_clusters")
    assert KEY not in printed
    assert not [file for file in out.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


@pytest.mark.slow
def test_a_team_mate_gets_the_answers_from_the_last_version(server, tmp_path):
    a = new_project(tmp_path / "a", *server.options)
    a.run("git", "init", "--bare", "--initial-branch=main", "../origin")
    a.run("git", "remote", "add", "origin", "../origin")
    (a.root / ".dvc/config").write_text(f"[core]\nremote = store\n['remote \"store\"']\nurl = {tmp_path}/store\n")
    a.commit()
    a.run("git", "push", "--set-upstream", "origin", "main")
    a.refresh()
    a.shoal("push")
    a.run("git", "clone", "../origin", "../b")

    b = Project(tmp_path / "b")
    write_tickets(b.raw / "tuesday.csv", planted(5, seed=1)[0], start=1000)
    assert "Recorded v2" in b.refresh()
    assert names_in(b.root) == NAMES
    working_names = [one["messages"][-1]["content"].splitlines()[-1] for one in server.requests]
    assert len(working_names) == len(set(working_names))  # The new texts may bring a new point.
    assert sum("reworded" not in str(one["messages"][0]) for one in server.requests) == 3


def test_when_off_the_stage_imports_no_client_and_no_pandas(tmp_path):
    root = new_project(tmp_path / "project").root
    command = [sys.executable, "-X", "importtime", "-m", "shoal.stages", "name"]
    imported = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"\b(httpx|pandas|scipy)\b", imported)
    assert pd.read_parquet(root / "data/names/texts/written_names.parquet").empty


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (says(""), "not JSON"),
        (says(None), "not JSON"),
        (says("Sure! I would call it Login."), "not JSON"),
        (says('{"name": "Login", "summary": "They'), "not JSON"),
        (names("..."), "no readable name"),
        (names(["Login"]), "no readable name"),
        (names("Log\ud800in"), "no readable name"),
        (names("Login", ""), "no readable summary"),
        (names("word " * 20), "name was too long"),
        (names("Login", "I need help with it. " * 3), "repeated itself"),
        (names("Login", "and on " * 50), "summary was too long"),
        (names("all about BILLING."), "taken"),
        (names("Quoted delivery"), "taken"),
        (names("Login", f"Your key is {KEY}."), "repeated the key"),
        (lambda handler: handler.reply(200, "<html>Welcome</html>"), "no chat completion"),
        (lambda handler: handler.reply(200, " " * 2**21), "far too long"),
        (lambda handler: None, "connection broke"),
    ],
)
def test_nonsense_costs_one_name_which_alone_is_asked_for_next_time(server, reply, cause):
    server.script = [answers_well, reply]
    written, notice = ask(server.url)
    assert [one.id for one in written] == [0, 2]
    assert re.search(f"1 of 3 .*{cause}", notice)
    assert {one.name for one in ask(server.url, earlier=written)[0]} == NAMES
    assert len(server.requests) == 4


def test_a_summary_that_runs_on_is_cut_to_its_first_sentence(server):
    server.script = [names("Billing", "Invoices are late. " + "So they say. " * 30)]
    assert ask(server.url, ["billing"])[0][0].summary == "Invoices are late."


def test_an_answer_is_found_among_thoughts_and_fences_and_stays_text(server):
    server.script = [says('<think>{hm}</think>Here:\n```json\n{"name": "007", "summary": "请求\\n退款"}\n```')]
    assert [(one.name, one.summary) for one in ask(server.url, ["billing"])[0]] == [("007", "请求 退款")]


@pytest.mark.parametrize(
    ("reply", "requests", "cause"),
    [
        (stalls, 2, "no answer came in 0.3 s"),
        (trickles, 2, "no answer came in 0.3 s"),
        (fails(503, Retry_After="0"), 6, "HTTP 503"),
        (fails(429, Retry_After="3600"), 1, "rate limit"),
        (fails(404), 1, "describe.llm.model"),
        (fails(307, Location="/elsewhere"), 1, "redirects"),
    ],
)
def test_an_endpoint_that_is_down_is_soon_given_up(server, reply, requests, cause):
    server.script = [reply] * 20
    written, notice = ask(server.url, TOPICS, timeout=0.3 if "0.3" in cause else 30)
    assert (written, len(server.requests)) == ([], requests)
    assert re.search(f"5 of 5 .*{cause}", notice)


def test_a_closed_port_is_a_notice():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert "could not be reached" in ask(f"http://127.0.0.1:{reserved.getsockname()[1]}/v1")[1]


def test_a_short_rate_limit_is_waited_out(server):
    server.script, start = [fails(429, Retry_After="1")], time.monotonic()
    assert {one.name for one in ask(server.url)[0]} == NAMES
    assert time.monotonic() - start >= 1


def test_a_rate_limit_that_names_no_time_is_waited_out_for_a_minute(server, monkeypatch):
    monkeypatch.setattr("tenacity.nap.time.sleep", (waits := []).append)
    server.script = [fails(429)] * 6
    assert (ask(server.url)[1], waits) == (None, [1, 2, 4, 8, 16, 32])


def test_filtered_replies_cost_their_own_names_and_one_that_is_cut_off_is_asked_again(server):
    def ends(reason, **message):
        return lambda handler: handler.reply(
            200, json.dumps({"choices": [{"message": message, "finish_reason": reason}]})
        )

    server.script = [ends("content_filter"), ends("content_filter"), ends("length", content='{"name": "Del')]
    written, notice = ask(server.url)
    assert [one.id for one in written] == [2]
    assert "for 2, the endpoint's filter" in notice


def test_options_that_are_refused_are_left_out_from_then_on(server):
    server.script = [fails(400)]
    assert ask(server.url)[1] is None
    assert ["response_format" in one for one in server.requests] == [True, False, False, False]


def test_a_reasoning_model_gets_room_to_think_and_may_answer_in_blocks(server):
    cut_short = {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}
    blocks = [{"type": "thinking", "thinking": "{hm}"}, {"type": "text", "text": '{"name": "Bills"}'}]
    server.script = [lambda handler: handler.reply(200, json.dumps(cut_short)), says(blocks)]
    with closing(Endpoint(LanguageModel(url=server.url, model="tiny"))) as endpoint:
        assert endpoint.ask("Name it.", "- invoice", {}) == {"name": "Bills"}
    assert ["max_tokens" in request for request in server.requests] == [True, False]


def test_a_proxy_that_cannot_be_used_is_a_notice(server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://127.0.0.1:{server.server_port}")
    assert "a proxy variable" in ask(server.url.replace("127.0.0.1", "127.1"))[1]  # so spelt, it is not exempt


def test_a_key_that_no_header_can_hold_is_not_sent_or_shown(server, monkeypatch):
    monkeypatch.setenv("SHOAL_LLM_KEY", "first-half\nsecond-half")
    notice = ask(server.url)[1]
    assert ("SHOAL_LLM_KEY" in notice, "half" in notice, server.requests) == (True, False, [])


def test_another_model_or_other_texts_under_the_same_id_are_asked_for_again(server):
    earlier = ask(server.url)[0]
    assert ask(server.url, ("billing", "garden"), earlier)[0][1].name == "All about garden"
    assert len(server.requests) == 4
    ask(server.url, THREE, earlier, model="larger")
    assert len(server.requests) == 7


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(
    ("start", "end", "expected"), [(0, 10, True), (0, 14, True), (3, 13, True), (7, 17, False), (0, 30, False)]
)
def test_much_the_same_means_most_of_the_old_texts_and_most_of_the_new(start, end, expected, scale):
    before, now = (sketch(map(str, range(a * scale, b * scale))) for a, b in [(0, 10), (start, end)])
    assert is_much_the_same(before, now) is is_much_the_same(now, before) is expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": "http://me:secret@127.0.0.1/v1", "model": "tiny"}, "SHOAL_LLM_KEY"),
        ({"url": "http://127.0.0.1/v1?key=secret", "model": "tiny"}, "SHOAL_LLM_KEY"),
        ({"url": "secret", "model": "tiny"}, "an address such as"),
        ({"url": "http://127.0.0.1/v1"}, "describe.llm.model"),
        ({"key": "secret"}, 'no setting "key"'),
    ],
)
def test_bad_settings_are_refused_and_not_repeated(settings, message):
    with pytest.raises(shoal.ShoalError, match=message) as refusal:
        LanguageModel.parse(settings)
    assert "secret" not in str(refusal.value)


@pytest.mark.skipif("SHOAL_TEST_LLM_URL" not in os.environ, reason="set SHOAL_TEST_LLM_URL and SHOAL_TEST_LLM_MODEL")
def test_a_real_model_names_some_clusters(cluster, tmp_path):
    options = [f"--set=describe.llm.{key}={os.environ[f'SHOAL_TEST_LLM_{key.upper()}']}" for key in ("url", "model")]
    cluster(planted()[0], *options)
    written = {row["name"] for row in read_written(result_layout(tmp_path / "out"), "texts")}
    assert written
    assert written <= names_in(tmp_path / "out")
