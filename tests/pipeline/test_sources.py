"""Texts from buckets and databases, a rolling window, and what people are told."""

import json
import re
import socket
import sqlite3
import time
from contextlib import chdir, closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from apprise.plugins.custom_json import NotifyJSON
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import NullPool, create_engine

import shoal
from planted import planted
from projects import CHEAP, Project, shoal_
from services import http_server
from shoal import ShoalError
from shoal.corpora.notes import Notes
from shoal.corpora.origins.fetch import fetch
from shoal.corpora.origins.origin import Origin, without_secrets
from shoal.corpora.source import Source
from shoal.corpora.window import window_start
from shoal.project import news
from shoal.project.alerts import Finding, attempt, escape_for_chat, no_events


def fetched(origin, folder, id_column="id", **options):
    fetch(origin := Origin(url=origin, **options), folder, id_column)
    return sorted(file for file in (folder / origin.folder).rglob("*") if file.is_file() and file.name[0] != ".")


@pytest.mark.parametrize("updated", [None, "changed"])
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_folder_holds_what_the_query_gives_now(tmp_path, monkeypatch, request, kind, updated):
    def after(*statements, query="SELECT * FROM seen WHERE body != ':x;'; -- don't mind"):
        with engine.begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)
        files[:] = fetched("env:DB", tmp_path, query=query, updated=updated)
        return sorted(pd.concat(map(pd.read_parquet, files))[["id", "body"]].sum(axis=1))

    monkeypatch.setenv(
        "DB", url := request.getfixturevalue(kind).url if kind == "postgres" else f"sqlite:///{tmp_path}/db"
    )
    engine, files = create_engine(url, poolclass=NullPool), []
    table = "DROP TABLE IF EXISTS seen", "CREATE TABLE seen (id bigint, body text, changed timestamp)"
    add = "INSERT INTO seen VALUES ({}, '{}', '{}')".format
    assert after(*table, add(5, "a", "2026-01-05"), add(7, "b", "infinity")) == after() == ["5a", "7b"]
    first = files[0]
    assert after(add(2, "c", "2025-01-01"), add(5_000_000_000, "d", "2026-02-01")) == ["2c", "5000000000d", "5a", "7b"]
    changes = "UPDATE seen SET body = 'e', changed = '2026-03-01' WHERE id = 2", "DELETE FROM seen WHERE id > 7"
    assert (after(*changes), files[0]) == (["2e", "5a", "7b"], first)
    assert after(query="SELECT id, upper(body) AS body, changed FROM seen WHERE id < 7") == ["2E", "5A"]
    with pytest.raises(ShoalError, match=r'could not be read: A row has nothing in "id"'):
        after(add(9, "f", "2026-04-01"), add("NULL", "g", "2026-04-01"))
    assert sorted(tmp_path.rglob("*.parquet")) == files


def test_an_sqlite_file_is_found_from_the_project_and_a_missing_one_is_not_made(tmp_path):
    options = ["sqlite:///t.db", "--query", "SELECT * FROM t", "--id", "index"]
    with chdir(tmp_path):
        with pytest.raises(ShoalError, match=r"there is no file .*t\.db"):
            shoal_("init", "project", *options)
        assert not (tmp_path / "t.db").exists()
        with closing(sqlite3.connect("t.db")) as database:
            pd.DataFrame({"body": ["my card is late", "where is my refund"]}).to_sql("t", database)
        shoal_("init", "project", *options)
    assert f"sqlite:///{tmp_path}/t.db" in (tmp_path / "project/params.yaml").read_text()


def test_a_sheets_export_comes_through_a_proxy_and_only_when_it_has_changed(tmp_path, monkeypatch):
    def answer(request):
        asked.append(request.path)
        request.send_response(200)
        request.send_header("Content-Type", "text/csv")
        request.send_header("ETag", "1")
        request.end_headers()
        request.wfile.write(b"text\nrequest %d\n" % len(asked))

    asked, url = [], "http://127.0.0.1:{}/d/export?format=csv&author=jo&keyword=late"
    with http_server(do_GET=answer) as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://{proxy}")
        monkeypatch.setenv("no_proxy", "")
        for _ in range(2):
            (file,) = fetched(url := url.format(closed.getsockname()[1]), tmp_path)
    assert (asked, file.name, file.read_text()) == ([url] * 2, "export.csv", "text\nrequest 1\n")


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "password"), (403, "forbidden"), (404, "nothing is at"), (429, "too many"), (503, "busy"), (200, "sign in")],
)
def test_each_refusal_has_its_cause(tmp_path, status, cause):
    def answer(request):
        request.send_response(status)
        request.end_headers()
        request.wfile.write(b"<!DOCTYPE html><p>Who are you?")

    with http_server(do_GET=answer) as host, pytest.raises(ShoalError, match=cause):
        fetched(f"http://{host}/feed.csv", tmp_path)


def test_a_steady_download_outlasts_the_timeout(tmp_path):
    def trickle(request):
        request.send_response(200)
        request.end_headers()
        for _ in range(8):
            request.wfile.write(b"a line\n")
            time.sleep(0.2)

    with http_server(do_GET=trickle) as host:
        assert fetched(f"http://{host}/feed.txt", tmp_path, timeout=1)[0].read_text() == "a line\n" * 8


def test_a_linked_subfolder_is_fetched(tmp_path):
    for folder in ("feed", "elsewhere"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_text(folder)
    (tmp_path / "feed/link").symlink_to(tmp_path / "elsewhere")
    assert [file.read_text() for file in fetched((tmp_path / "feed").as_uri(), tmp_path)] == ["feed", "elsewhere"]


def test_a_key_keeps_its_question_mark_and_an_archived_object_is_named(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.meta.client.meta.endpoint_url)
    bucket.put_object(Key="in/Why? May.txt", Body=b"red apple\n")
    assert [file.name for file in fetched(f"s3://{bucket.name}/in", tmp_path)] == ["Why? May.txt"]
    bucket.put_object(Key="in/old.txt", Body=b"red grape\n", StorageClass="GLACIER")
    with pytest.raises(ShoalError, match=r"old\.txt: it is archived"):
        fetched(f"s3://{bucket.name}/in", tmp_path)


def test_long_news_is_split_for_its_service_and_is_sent_again_after_a_refusal(tmp_path, alerts, monkeypatch):
    found = [Finding("burst", f"{number} " + "word " * 60) for number in range(11)]
    monkeypatch.setattr(news, "news_of", lambda _, version: found)
    monkeypatch.setattr(NotifyJSON, "body_maxlen", 2000)  # Discord's
    with monkeypatch.context() as down, http_server() as refusing:
        down.setenv("SHOAL_NOTIFY", f"json://{refusing}/hook")
        with attempt(tmp_path, no_events, ["v2"]):
            pass
    for _ in range(2):
        with attempt(tmp_path, no_events, []):
            pass
    assert [len(alert["message"]) <= 2000 for alert in alerts] == [True, True]
    assert "".join(alert["message"] for alert in alerts).count("word") == 660


def test_the_same_source_is_given_the_same_name_each_time(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        pd.DataFrame({"body": ["my card is late", "where is my refund"]}).to_sql("t", database)
    said = [
        shoal_("init", tmp_path / name, f"sqlite:///{tmp_path}/db", "--query", "SELECT * FROM t", "--id", "index")
        for name in "ab"
    ]
    first, second = (re.search(r"Took the texts of (\S+)", each.output)[1] for each in said)
    assert first == second
    assert first.startswith("from-")


def test_binary_ids_stay_distinct(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as database, database:
        database.execute("CREATE TABLE t (id, body)")
        database.executemany("INSERT INTO t VALUES (?, ?)", [(b"\xfe\x01", "é".encode()), (b"\xff\x01", "two")])
    for _ in range(2):
        (file,) = fetched(f"sqlite:///{tmp_path}/db", tmp_path, query="SELECT * FROM t")
    assert pd.read_parquet(file).to_dict("list") == {"id": ["fe01", "ff01"], "body": ["é", "two"]}


def test_two_queries_on_one_url_are_refused():
    with pytest.raises(ValueError, match="UNION"):
        Source(reader="files", origins=[{"url": "env:DB", "query": f"SELECT * FROM {name}"} for name in "ab"])


def test_a_large_file_comes_from_a_server_that_gives_no_ranges(tmp_path):
    body = b"a line of text\n" * 800_000

    def begin(request):
        request.send_response(200)
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()

    with http_server(do_HEAD=begin, do_GET=lambda request: begin(request) or request.wfile.write(body)) as host:
        (file,) = fetched(f"http://{host}/feed.txt", tmp_path)
    assert file.read_bytes() == body


def test_an_error_loses_each_part_of_a_password_and_keeps_its_paths(monkeypatch):
    monkeypatch.setenv("OLDPWD", "/home/ana")
    error = 'no host "zqxj-word@127.0.0.1", see /home/ana/log'
    assert without_secrets(error, "postgresql://ana:P@zqxj-word@127.0.0.1/db") == error.replace("zqxj-word", "***")


def test_a_bucket_gives_what_is_new_or_changed_and_what_it_loses_stays(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.meta.client.meta.endpoint_url)
    url = f"s3://{bucket.name}/in"
    for name in ("in/a.txt", "in/b.txt", "in/old/c.txt", "inbox/d.txt"):
        bucket.put_object(Key=name, Body=b"red apple\ngreen apple\n")
    a = fetched(url, tmp_path)[0].stat()
    bucket.put_object(Key="in/b.txt", Body=b"red grape\ngreen grape\n")
    bucket.Object("in/old/c.txt").delete()
    files = fetched(url, tmp_path)
    assert [file.read_text()[4:9] for file in files] == ["apple", "grape", "apple"]
    assert files[0].stat().st_ino == a.st_ino
    shoal_("cluster", url, "-k", 2, *CHEAP, "--out", tmp_path / "out/result")
    assert len(shoal.read("assignments", folder=tmp_path / "out/result")) == 4
    assert [entry.name for entry in (tmp_path / "out").iterdir()] == ["result"]


@pytest.mark.parametrize(("pause", "cause"), [(0, ""), (3, "sent nothing for 1 seconds")], ids=["cut", "slow"])
def test_a_source_that_is_cut_off_or_slow_fails_by_name_and_leaves_nothing(tmp_path, monkeypatch, pause, cause):
    def begin(request):
        request.send_response(200)
        request.send_header("Content-Length", "1000")
        request.end_headers()

    def half(request):
        begin(request)
        request.wfile.write(b"text\nhalf of it\n")
        time.sleep(pause)

    with http_server(do_HEAD=begin, do_GET=half) as host:
        monkeypatch.setenv("FEED", f"http://{host}/feed.csv?token=zqxj-7319")
        with pytest.raises(ShoalError, match=f"The source env:FEED could not be read: .*{cause}") as error:
            fetched("env:FEED", tmp_path, timeout=pause // 3 or 30)
    assert "zqxj" not in str(error.value)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://jo:zq/xj@127.0.0.1/db",
        "s3://key:zqxj@bucket/a",
        "https://127.0.0.1/a.csv?X-Amz-Signature=zqxj",
        "https://127.0.0.1/api/export?code=zqxj",
        "mssql+pyodbc://?odbc_connect=SERVER%3D127.0.0.1%3BPWD%3Dzqxj",
    ],
)
def test_a_url_with_a_secret_is_refused_and_not_repeated(tmp_path, url):
    with pytest.raises(ShoalError, match="env:NAME") as error:
        shoal_("init", tmp_path / "project", url)
    assert "zq" not in str(error.value)


@pytest.mark.parametrize(
    ("step", "each", "ahead", "window"),
    [(1, 1, [365], 30), (7, 2, [210], 30), (7, 2, [210], 240), (1, 3, [5, 90, 210, 400_000], 7), (30, 9, [210], 90)],
)
def test_a_few_wrong_dates_do_not_move_the_window_but_a_new_batch_does(step, each, ahead, window):
    def start(days):
        batch = pa.record_batch({"time": (last + np.array(days)).astype("M8[s]")})
        return (window_start([batch], window, Notes()) - last).astype(int)

    last, days = np.datetime64("2024-10-31"), np.repeat(np.arange(0, -300, -step), each).tolist()
    assert start(days) == start([*days, *ahead]) == 1 - window
    assert start([*days, *[210] * 40]) == 211 - window


@given(st.text() | st.sampled_from(["@here <!channel> <at>Jo</at>", "*a* _b_ [c](http://example.com) www.example.com"]))
def test_no_text_can_ping_format_or_link(text):
    assert not re.search(r"[@<>*_~`\[\]\n\\]|://|\w\.com", escape_for_chat(text))


def test_a_project_follows_a_feed_through_a_window_and_says_what_happened(tmp_path, alerts, monkeypatch):
    def arrives(name, texts, first_id, day):
        table = pd.DataFrame({"Id": range(first_id, first_id + len(texts)), "Subject": texts})
        table.assign(Sent=pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D")).to_csv(feed / name, index=False)

    (feed := tmp_path / "feed").mkdir()
    arrives("1.csv", planted(100)[0], 0, np.arange(300) // 10)
    options = ["--id", "Id", "--time", "Sent", "--window", 30, "-k", 3, "--mask", *CHEAP]
    shoal_("init", root := tmp_path / "project", feed.as_uri(), *options)
    (project := Project(root)).set(refresh__settle_seconds=0, refresh__gate__max_score_drop=None)
    assert "Recorded v1" in project.refresh()
    assert "Nothing changed" in project.refresh()

    kitchen = [f"{text} @channel jo@example.com" for text in planted(40, ("kitchen",))[0]]
    arrives("2.csv", kitchen + planted(5, seed=1)[0], 300, 31)
    assert "Recorded v2" in project.refresh()
    before, after = (shoal.read("assignments", rev=rev, folder=root).set_index("id")["cluster"] for rev in ("v1", "v2"))
    assert after.index.tolist() == [str(one) for one in range(20, 355)]
    assert after[:280].equals(before[20:])
    (alert,) = alerts
    assert alert["title"] == "Shoal, project: a new topic, and a burst"
    assert ": 40 texts, such as " in alert["message"]
    assert not re.search("channel|jo.example", alert["message"])
    changes = json.loads(project.shoal("diff", "v1", "v2", "--json"))
    assert changes["texts"] == {"texts": {"came": 55, "went": 20}}
    assert [(one["kind"], one["after"]) for one in changes["runs"]["texts"]["clusters"]] == [("appeared", 40)]

    arrives("1.csv", planted(50)[0], 0, 29)  # Texts from inside the window are missing.
    for _ in range(2):
        with pytest.raises(ShoalError, match="held this refresh back"):
            project.refresh()
    assert [alert["title"] for alert in alerts[1:]] == ["Shoal, project: the refresh was held back"]
    listed = json.loads(project.shoal("versions", "--json"))
    assert ([one["name"] for one in listed["versions"]], listed["last_failure"]["outcome"]) == (
        ["v1", "v2"],
        "held-back",
    )
    assert "held this refresh back" in project.shoal("versions")

    monkeypatch.setenv("SHOAL_NOTIFY", "no-such-service://zqxj")
    arrives("3.csv", planted(30, ("garden",))[0], 400, 32)
    output = project.refresh("--force")
    assert ("Recorded v3" in output, "did not reach address 1" in output, "zqxj" in output) == (True, True, False)
    assert json.loads(project.shoal("versions", "--json"))["last_failure"] is None

    arrives("4.csv", planted(10, seed=2)[0], 500, 240)  # They are too many to be strays, and have the wrong year.
    with pytest.raises(ShoalError, match="the window of texts moved, and now holds 30 texts"):
        project.refresh()
    arrives("4.csv", ["a last invoice"], 500, 240)
    assert "ingest@texts" in project.repro_here()
    with chdir(root):
        ids = shoal.read("texts", rev="workspace")["id"]
        assert ids.tolist() == [*shoal.read("texts")["id"], "500"]
