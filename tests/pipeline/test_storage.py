"""Each text is stored once, plain DVC reads every version, and what is thinned out frees its space."""

import socket
from pathlib import Path

import dvc.api
import pandas as pd
import pytest

import shoal
from planted import planted
from projects import clone, give_remotes, new_project, protect_tags, shared_tags, write_tickets
from shoal.project.retention import to_thin
from shoal.project.versions import files_needed_by
from shoal.run.storage import Storage
from shoal.run.versions import Version, list_versions

ASSIGNMENTS = "data/briefings/texts/assignments.parquet"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("storage") / "project")
    project.set(refresh__gate__max_score_drop=None)
    project.commit()
    project.refresh()
    return project


@pytest.fixture
def a(first, tmp_path):
    """Its v1 is from before it had any remote."""
    return first.copy(tmp_path / "a")


def add(project, number):
    write_tickets(project.raw / f"new-{number}.csv", planted(2, seed=number)[0], 1000 * number)
    return project.refresh()


def names(project):
    return [version.name for version in list_versions(project.root)]


def texts_by_dvc(project, rev):
    """v1 is older than the remote, so DVC must be told its name."""
    with dvc.api.open(
        ASSIGNMENTS, repo=str(project.root), rev=rev, mode="rb", remote="team" if rev == "v1" else None
    ) as file:
        return len(pd.read_parquet(file))


def test_a_refresh_stores_only_the_new_texts_even_if_their_file_comes_first(a):
    write_tickets(a.raw / "a-new-first.csv", ["my new invoice"], 1000)
    a.refresh()
    storage, folder = Storage(a.root), Path("data/corpus/texts/texts.parquet")
    old, new = (
        {path: md5 for path, md5 in storage.files_under(folder, rev).items() if path.name[0] != "_"} for rev in names(a)
    )
    assert old.items() < new.items()
    ((path, md5),) = new.items() - old.items()
    assert pd.read_parquet(storage.fetch(path, md5))["text"].tolist() == ["my new invoice"]
    assert shoal.read("texts", folder=a.root)["id"].tolist()[:2] == ["1000", "0000"]


def test_plain_dvc_reads_every_version_in_a_fresh_clone(tmp_path):
    give_remotes(a := new_project(tmp_path / "a"))
    a.refresh()
    add(a, 1)
    a.shoal("push")
    fresh, origin = clone(a, "fresh"), (tmp_path / "origin").as_uri()
    assert list(shared_tags(a)) == ["v1", "v2"]
    for rev, count in (("v1", 180), ("v2", 186)):
        with dvc.api.open(ASSIGNMENTS, repo=str(fresh.root), rev=rev, mode="rb") as file:
            assert len(pd.read_parquet(file)) == count
    fresh.run("dvc", "get", origin, "data/corpus/texts/texts.parquet", "--rev", "v1", "--out", "../texts.parquet")
    assert pd.read_parquet(tmp_path / "texts.parquet")["text"].tolist() == planted()[0]
    fresh.run("git", "checkout", "v1")
    fresh.run("dvc", "pull")
    assert len(shoal.read("texts", rev="workspace", folder=fresh.root)) == 180


@pytest.mark.parametrize("url", ["in full", "relative"])
@pytest.mark.slow
def test_dvc_gc_keeps_a_version_whose_own_config_does_not_lead_to_the_remote(a, tmp_path, url):
    give_remotes(a)
    if url == "relative":
        a.run("dvc", "remote", "modify", "team", "url", "../store")
        a.commit()
        a.run("git", "push")
    add(a, 1)
    a.shoal("push")
    stored = set(tmp_path.glob("store/files/md5/*/*"))
    clone(a, "tidy").run("dvc", "gc", "--all-tags", "--cloud", "--force")
    assert set(tmp_path.glob("store/files/md5/*/*")) == stored

    fresh = clone(a, "fresh")
    assert [texts_by_dvc(fresh, rev) for rev in ("v1", "v2")] == [180, 186]
    fresh.run("dvc", "get", ".", "reports/index.html", "--rev", "v1", "--remote", "team", "--out", "../v1.html")
    assert "password" in (tmp_path / "v1.html").read_text()
    fresh.run("dvc", "fetch", "--all-tags")
    fresh.run("git", "checkout", "v1")
    fresh.run("dvc", "checkout")
    assert len(shoal.read("texts", rev="workspace", folder=fresh.root)) == 180


@pytest.mark.slow
def test_a_teammates_unshared_version_leaves_the_shared_ones_as_they_are(a, tmp_path):
    a.set(refresh__keep=2)
    give_remotes(a)
    for number in (1, 2):
        add(a, number)
    a.shoal("push")
    b = clone(a, "b")
    assert "Thinned out: v2" in add(b, 3)
    (c := clone(a, "c")).run("dvc", "gc", "--all-tags", "--cloud", "--force")
    assert [texts_by_dvc(c, rev) for rev in names(c)] == [180, 186, 192]


def test_the_last_versions_stay_and_the_first_of_each_month():
    days = ["01-05", "01-20", "02-01", "02-02", "02-03", "03-01", "03-02", "03-03"]
    versions = [Version(f"v{number}", f"2025-{day} 02:00:00 +0000", "", "") for number, day in enumerate(days, start=1)]
    assert [one.name for one in to_thin(versions, 2)] == ["v2", "v4", "v5"]
    assert to_thin(versions, 8) == []


@pytest.mark.slow
def test_a_host_that_protects_its_tags_takes_later_versions_and_a_team_keeps_just_what_it_needs(a):
    a.set(refresh__share=True, refresh__keep=2)
    give_remotes(a)
    hook = protect_tags(a)
    add(a, 1)
    (behind := clone(a, "behind")).shoal("pull")
    add(a, 2)
    assert "origin did not delete the versions" in add(a, 3)
    assert [name for name in shared_tags(a) if name[0] == "v"] == ["v1", "v2", "v3", "v4"]
    assert texts_by_dvc(clone(a, "early"), "v2") == 186

    hook.unlink()
    a.shoal("push")
    storage = Storage(a.root)
    needed = {md5 for version in list_versions(a.root) for md5 in files_needed_by(storage, version.commit)[0]}
    assert set(storage.cache.hashes()) == set(storage.remote.hashes()) == needed
    behind.shoal("push")
    fresh = clone(a, "fresh")
    assert names(a) == names(behind) == names(fresh) == ["v1", "v3", "v4"]
    assert [texts_by_dvc(fresh, rev) for rev in names(fresh)] == [180, 192, 198]


def test_a_git_host_that_stalls_fails_the_refresh_with_an_alert_and_the_version_stands(a, alerts):
    give_remotes(a)
    a.shoal("push")
    a.set(refresh__share=True, refresh__git_timeout=1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        a.run("git", "remote", "set-url", "origin", f"http://127.0.0.1:{silent.getsockname()[1]}/team.git")
        with pytest.raises(shoal.ShoalError, match="took more than 1 seconds"):
            add(a, 1)
    assert names(a) == ["v1", "v2"]
    assert [alert["title"] for alert in alerts] == ["Shoal, a: the refresh failed"]
