"""`shoal forget` with a team: the remotes, the other clones, and plain DVC afterwards."""

import signal

import dvc.api
import pandas as pd
import pytest

import shoal
from erasing import SECRET, says_erased, start, subjects, tickets, traces
from projects import clone, give_remotes, protect_tags, shared_tags
from services import http_server

BLEND = ["--language", "en", "--set", "encoder=none", "--set", "word2vec.dimensions=16", "--set", "word2vec.epochs=10"]
BLEND += ["--set", "describe.map_texts=0", "--set", "preprocess.min_count=1"]
BLEND += ["--set", "describe.examples=40", "--set", "describe.keywords=50"]  # Every text and word is quoted.
ROWED = ("texts", "columns", "tokens", "encodings", "raw_assignments", "assignments", "mentions")


def tables(project, rev):
    return {name: shoal.read(name, rev=rev, folder=project.root) for name in ROWED}


def without_the_text(tables, name):
    return tables[name][tables[name]["row"] != tables["texts"].query("id == '15'")["row"].item()]


def add(project, start):
    tickets(6, start).to_csv(project.raw / f"{start}.csv", index=False)


def test_an_erased_text_is_nowhere_and_stays_away_and_every_other_row_is_intact(tmp_path):
    a, remotes = start(tmp_path / "a", "--id", "Id", "--by", "Email", *BLEND), [tmp_path / "origin", tmp_path / "store"]
    a.set(refresh__share=True)
    give_remotes(a)
    protect_tags(a)
    a.run("git", "-C", remotes[0], "config", "receive.advertiseAtomic", "false")  # as on some hosts
    a.refresh()
    add(a, 100)
    a.refresh()
    before, tags = {rev: tables(a, rev) for rev in ("v1", "v2")}, shared_tags(a)
    (b := clone(a, "b")).set(refresh__share=False)
    b.shoal("pull")
    add(b, 200)
    b.refresh()
    theirs = tables(b, "v3")
    assert {trace.relative_to(tmp_path).parts[0] for trace in traces(a.root, b.root, *remotes)} == {"store", "a", "b"}
    for name in ("slices", "vocabulary", "clusters"):
        assert "quillfeather" in (text := shoal.read(name, folder=a.root).to_json().lower()) or "zq.marsh" in text

    with pytest.raises(shoal.ShoalError, match="the id 9999"):
        a.shoal("forget", "--id", 15, 9999, "--yes")
    shown = a.shoal("forget", "--id", 15)
    assert all(words in shown for words in ("Quillfeather", "v1, v2", "monday.csv", "people's clones", "Nothing was"))
    assert SECRET in subjects(a, "v1")

    assert says_erased(a.shoal("forget", "--id", 15, "--yes"))
    assert traces(a.root, *remotes) == []
    assert tags.items() <= shared_tags(a).items()
    assert tickets()["Subject"][0] in (a.root / "reports/latest.html").read_text()

    (c := clone(a, "c")).run("dvc", "gc", "--all-tags", "--cloud", "--force")
    for project in (a, c):
        for rev, old in before.items():
            for name, table in tables(project, rev).items():
                pd.testing.assert_frame_equal(table, without_the_text(old, name))
    assert len(shoal.load(c.root, rev="v1").predict(["my invoice"])) == 1
    assert tickets()["Subject"][0] in shoal.load(c.root, rev="v1").report(tmp_path / "v1.html").read_text()
    for path in ("reports/metrics.json", "data/raw/texts/100.csv", "data/runs/texts/raw_assignments.parquet"):
        assert dvc.api.read(path, repo=str(c.root), rev="v2", mode="rb")
    with pytest.raises(Exception, match=r"index\.html"):
        dvc.api.read("reports/index.html", repo=str(c.root), rev="v2")

    assert "Checking that this clone has none" in b.shoal("push")
    for name, table in tables(b, "v3").items():
        pd.testing.assert_frame_equal(table, without_the_text(theirs, name))
    tickets(3, 14).to_csv(a.raw / "again.csv", index=False)
    assert "Recorded v4" in a.refresh()
    assert set(tables(a, "v4")["texts"]["id"]) == set(theirs["texts"]["id"]) - {"15"}
    assert traces(a.root, b.root, c.root, *remotes) == []


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = start(tmp_path_factory.mktemp("forget") / "project", "--id", "Id")
    project.refresh()
    return project


@pytest.fixture
def a(first, tmp_path):
    give_remotes(a := first.copy(tmp_path / "a"))
    a.shoal("push")
    return a


@pytest.mark.slow
def test_an_unmounted_drive_is_not_taken_for_a_clean_one_and_the_erasure_is_finished_later(a, tmp_path):
    (store := tmp_path / "store").rename(tmp_path / "unmounted")
    store.mkdir()
    for command in (["forget", "--id", 15, "--yes"], ["run"]):
        with pytest.raises(shoal.ShoalError, match="has none of the project's files"):
            a.shoal(*command)
    assert (traces(a.root), list(store.iterdir())) == ([], [])
    (tmp_path / "unmounted").replace(store)
    assert traces(store)
    a.refresh()
    assert traces(store) == []
    assert says_erased(a.shoal("forget", "--id", 15, "--yes"))


@pytest.mark.slow
def test_a_web_server_with_no_listing_is_asked_by_hash_and_a_refusal_is_no_erasure(a, tmp_path, monkeypatch):
    def place(request):
        return tmp_path / "store" / request.path.strip("/")

    def answer(request, code, content=b""):
        request.send_response(code)
        request.send_header("Content-Length", str(len(content)))
        request.end_headers()
        request.wfile.write(content * (request.command == "GET"))

    def get(request):
        answer(request, 200, place(request).read_bytes()) if place(request).is_file() else answer(request, 404)

    def post(request):
        place(request).parent.mkdir(exist_ok=True)
        place(request).write_bytes(b"".join(chunks(request.rfile)))
        answer(request, 201)

    def chunks(stream):
        while size := int(stream.readline(), 16):
            yield stream.read(size + 2)[:-2]

    def delete(request):
        if may_delete:
            place(request).unlink()
        answer(request, 204 if may_delete else 405)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http_server(do_GET=get, do_HEAD=get, do_POST=post, do_DELETE=delete) as host:
        a.run("dvc", "remote", "modify", "--local", "team", "url", f"http://{host}/")
        may_delete = False
        with pytest.raises(shoal.ShoalError, match=r"a remote may still have them.*did not delete"):
            a.shoal("forget", "--id", 15, "--yes")
        listed = (a.root / ".shoal/to-delete.txt").read_text()
        assert all(file.name in listed for file in traces(tmp_path / "store"))
        assert "an erasure is unfinished" in a.refresh()
        may_delete = True
        assert says_erased(a.shoal("forget", "--id", 15, "--yes"))
    assert traces(tmp_path / "store") == []


def test_a_clone_that_cannot_ask_the_git_remote_does_not_send_erased_files_back(a, tmp_path):
    (b := clone(a, "b")).shoal("pull")
    a.shoal("forget", "--id", 15, "--yes")
    b.run("git", "remote", "set-url", "origin", tmp_path / "gone")
    add(b, 100)
    with pytest.raises(shoal.ShoalError, match=r"v2 is recorded here.*only the git remote can say"):
        b.refresh()
    assert traces(tmp_path / "store") == []


@pytest.mark.slow
def test_two_people_who_erase_at_once_both_succeed(a, tmp_path):
    (b := clone(a, "b")).shoal("pull")
    (origin := tmp_path / "origin").rename(tmp_path / "down")
    for project, its_id in ((a, 15), (b, 16)):
        with pytest.raises(shoal.ShoalError, match="a remote may still have them"):
            project.shoal("forget", "--id", its_id, "--yes")
    (tmp_path / "down").rename(origin)
    for project in (a, b, a):
        project.shoal("push")
    for project in (a, b, clone(a, "c")):
        assert subjects(project, "v1") == tickets()["Subject"].drop([5, 6]).tolist()
    assert traces(a.root, b.root, tmp_path / "store") == []
    assert not any(b"ticket16" in file.read_bytes() for file in tmp_path.glob("store/files/md5/*/*"))


@pytest.mark.parametrize(
    "ref",
    ["erased-here", *(pytest.param(f"{kind}/shoal-erasure", marks=pytest.mark.slow) for kind in ("tags", "shared"))],
)
def test_an_erasure_that_is_killed_is_finished_by_the_next_command(a, tmp_path, ref):
    hook = a.root / ".git/hooks/reference-transaction"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\n! grep -q {ref} || kill -KILL 0\n")
    hook.chmod(0o755)
    process = a.start("shoal", "forget", "--id", "15", "--yes")
    output = process.communicate()[0]
    assert process.returncode == -signal.SIGKILL, output
    hook.unlink()
    assert len(subjects(a)) == (36 if ref.startswith("tags") else 35)
    a.shoal(*["forget", "--id", 15, "--yes"] if ref.startswith("tags") else ["push"])
    assert traces(a.root, tmp_path / "store") == []
    assert len(subjects(clone(a, "b"))) == 35
