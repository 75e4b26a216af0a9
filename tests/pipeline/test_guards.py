"""What keeps a refresh safe: the gate, the snapshot of the inputs, the workspace, and the remote's copy."""

import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo

from shoal import ShoalError
from shoal.git import git, identity
from shoal.project import inputs
from shoal.project.gate import objections
from shoal.project.sweep import sweep
from shoal.project.versions import push_versions, record_version
from shoal.results.versions import Revision
from shoal.settings.models import Gate


def metrics(texts, **scores):
    return {"corpora": {"a": {"texts": texts}}, "runs": {"r": scores}}


@pytest.mark.parametrize(
    ("after", "gate", "expected"),
    [
        (metrics(100, nmi=0.75), Gate(), []),
        (metrics(99, nmi=0.65), Gate(), ["a shrank from 100 to 99", "nmi of r fell from 0.800 to 0.650"]),
        (metrics(91, coherence=-1), Gate(max_input_drop=0.1), []),
        (metrics(1, nmi=0), Gate(max_input_drop=None, max_score_drop=None), []),
    ],
)
def test_the_gate(after, gate, expected):
    found = list(objections(metrics(100, nmi=0.8), after, gate))
    assert [reason[: len(start)] for reason, start in zip(found, expected, strict=True)] == expected


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/a.txt").write_text("one\n")
    return tmp_path / "source"


def test_a_snapshot_waits_for_a_file_that_is_being_written(source, tmp_path, monkeypatch):
    rest = ["one\ntwo\nthree\n", "one\ntwo\n"]
    monkeypatch.setattr(inputs.time, "sleep", lambda _: rest and (source / "a.txt").write_text(rest.pop()))
    inputs.snapshot(source, tmp_path / "copy", 3)
    assert (tmp_path / "copy/a.txt").read_text() == "one\ntwo\nthree\n"


def test_a_file_that_cannot_be_read_is_named(source, tmp_path):
    (source / "b.txt").symlink_to(tmp_path / "unmounted")
    with pytest.raises(ShoalError, match=r"b\.txt cannot be read"):
        inputs.snapshot(source, tmp_path / "copy", 0)


@pytest.fixture
def root(tmp_path):
    """A project with one version, of one folder of two files."""
    root = tmp_path / "project"
    (root / "texts").mkdir(parents=True)
    for name in ("one", "two"):
        (root / "texts" / name).write_text(name)
    git(root, "init")
    with Repo.init(str(root)) as repo:
        repo.add(str(root / "texts"))
    git(root, *identity(root), "commit", "--message", "Start")
    record_version(root, "HEAD", {"texts.dvc": root / "texts.dvc"}, "two texts")
    return root


def add_remote(root, url="../../remote"):
    with (root / ".dvc/config").open("a") as config:
        config.write(f"[core]\nremote = store\n['remote \"store\"']\nurl = {url}\n")


def stored(folder):
    return {file.read_text(): file for file in folder.glob("files/md5/*/*") if file.suffix != ".dir"}


def test_a_version_older_than_the_remote_is_read_from_it(root, tmp_path):
    add_remote(root)
    assert push_versions(root, tmp_path / "pushed") == ["v1"]
    shutil.rmtree(root / ".dvc/cache")
    assert Revision(root, "v1").fetch(Path("texts/two")).read_text() == "two"


def test_a_version_is_read_from_a_moved_cache_without_the_remote(root, tmp_path):
    (tmp_path / "file").touch()
    add_remote(root, tmp_path / "file/unreachable")
    (root / ".dvc/cache").rename(tmp_path / "cache")
    with (root / ".dvc/config").open("a") as config:
        config.write("[cache]\ndir = ../../cache\n")
    assert (Revision(root, "v1").fetch(Path("texts")) / "two").read_text() == "two"


def test_half_a_folder_is_never_handed_out(root):
    stored(root / ".dvc/cache")["two"].unlink()
    revision = Revision(root, "v1")
    for _ in range(2):
        with pytest.raises(ShoalError, match="texts cannot be read at v1"):
            revision.fetch(Path("texts"))


def test_a_remote_that_dvc_cannot_use_is_a_clear_error(root):
    add_remote(root, "nonsense://store")
    with pytest.raises(ShoalError, match="DVC cannot open"):
        Revision(root, "v1")


def test_only_versions_are_pushed(root, tmp_path):
    add_remote(root)
    (root / "draft").write_text("draft")
    with Repo(str(root)) as repo:
        repo.add(str(root / "draft"))
    push_versions(root, tmp_path / "pushed")
    assert stored(tmp_path / "remote").keys() == {"one", "two"}


def test_a_version_that_dvc_cannot_collect_does_not_count_as_pushed(root, tmp_path):
    add_remote(root)
    (tmp_path / "broken").write_text("outs: 3")
    record_version(root, "HEAD", {"texts.dvc": tmp_path / "broken"}, "broken")
    with pytest.raises(ShoalError, match="v2 is recorded here"):
        push_versions(root, tmp_path / "pushed")


def test_a_version_whose_data_is_lost_does_not_hold_up_later_ones(root, tmp_path):
    shutil.rmtree(root / ".dvc/cache")
    (root / "texts/two").write_text("three")
    with Repo(str(root)) as repo:
        repo.add(str(root / "texts"))
    record_version(root, "HEAD", {"texts.dvc": root / "texts.dvc"}, "afresh")
    add_remote(root)
    assert "v2" in push_versions(root, tmp_path / "pushed")
    assert stored(tmp_path / "remote").keys() == {"one", "three"}


def test_a_sweep_needs_values(tmp_path):
    with pytest.raises(ShoalError, match="no values"):
        sweep(tmp_path, "runs.texts.k", [], 1, scheduled=True)
