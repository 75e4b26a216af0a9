"""What keeps a refresh safe: the gate, the snapshot of the inputs, the workspace, and the remote's copy."""

import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pytest
from dvc.repo import Repo
from hypothesis import given
from hypothesis import strategies as st

from shoal import ShoalError
from shoal.counting.turnover import Turnover, find_turnover
from shoal.git import git, identity
from shoal.project import inputs
from shoal.project.gate import fallen_scores, lost_texts
from shoal.project.git_remote import GitRemote
from shoal.project.remotes import publish
from shoal.project.sweep import sweep
from shoal.project.versions import record_version
from shoal.run.versions import Revision, list_versions
from shoal.settings.models import Gate


@pytest.mark.parametrize(
    ("came", "went", "gate", "expected"),
    [
        (5, 0, Gate(), ""),
        (0, 1, Gate(), "a shrank from 100 to 99 texts: 0 came and 1 went (max_input_drop is 0.0)"),
        (16, 16, Gate(), "a lost some of its 100 texts: 16 came and 16 went (max_input_drop is 0.0)"),
        (0, 9, Gate(max_input_drop=0.1), ""),
        (0, 99, Gate(max_input_drop=None), ""),
    ],
)
def test_the_gate_minds_lost_texts(came, went, gate, expected):
    assert "".join(lost_texts("a", 100, Turnover(came, went), gate)) == expected


@pytest.mark.parametrize(
    ("scores", "gate", "expected"),
    [
        ({"nmi": 0.75}, Gate(), ""),
        ({"nmi": 0.65}, Gate(), "nmi of r fell from 0.800 to 0.650 (max_score_drop is 0.1)"),
        ({"coherence": -1}, Gate(), ""),
        ({"nmi": 0}, Gate(max_score_drop=None), ""),
    ],
)
def test_the_gate_minds_fallen_scores(scores, gate, expected):
    assert "".join(fallen_scores({"runs": {"r": {"nmi": 0.8}}}, {"runs": {"r": scores}}, gate)) == expected


def table(texts, ids=None):
    ids = ids or [str(row) for row in range(len(texts))]
    return pa.table({"id": pa.array(ids, pa.string()), "text": pa.array(texts, pa.string())})


@given(*[st.lists(st.sampled_from("abcde"))] * 2)
def test_texts_come_and_go_as_in_a_multiset(before, after):
    came, went = Counter(after) - Counter(before), Counter(before) - Counter(after)
    assert find_turnover(table(before), table(after)) == Turnover(came.total(), went.total())


def test_a_corrected_text_stays_and_another_under_its_id_does_not():
    before = table(["my pasword is lost", "the invoice is wrong"])
    assert find_turnover(before, table(["My password is lost", "no water for the roses"])) == Turnover(1, 1)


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
    record_version(root, "HEAD", {"texts.dvc": root / "texts.dvc"}, "two texts", [])
    return root


def add_remote(root, url="../../remote"):
    with (root / ".dvc/config").open("a") as config:
        config.write(f"[core]\nremote = store\n['remote \"store\"']\nurl = {url}\n")


def push_data(root):
    publish(GitRemote(root, 60), with_versions=False)


def stored(folder):
    return {file.read_text(): file for file in folder.glob("files/md5/*/*") if file.suffix != ".dir"}


def test_a_version_older_than_the_remote_is_read_from_it(root):
    add_remote(root)
    push_data(root)
    shutil.rmtree(root / "texts")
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
    shutil.rmtree(root / "texts")
    revision = Revision(root, "v1")
    for _ in range(2):
        with pytest.raises(ShoalError, match="texts cannot be read at v1"):
            revision.fetch(Path("texts"))


def test_a_remote_that_dvc_cannot_use_is_a_clear_error(root):
    add_remote(root, "nonsense://store")
    with pytest.raises(ShoalError, match="DVC cannot open"):
        Revision(root, "v1")


@pytest.mark.parametrize("damage", ["twi", "t"])
def test_a_damaged_file_on_the_remote_is_never_read_and_a_push_repairs_it(root, tmp_path, damage):
    add_remote(root)
    push_data(root)
    (file := stored(tmp_path / "remote")["two"]).write_text(damage)
    git(tmp_path, "clone", str(root), "clone")
    git(tmp_path / "clone", "checkout", "v1")
    add_remote(tmp_path / "clone")
    with pytest.raises(ShoalError, match="the remote has no sound copy"):
        Revision(tmp_path / "clone", "v1").fetch(Path("texts"))
    push_data(root)
    assert file.read_text() == "two"


def test_a_version_with_a_file_that_nobody_has_fails_every_push_until_it_is_found(root, tmp_path):
    add_remote(root)
    stored(root / ".dvc/cache")["two"].unlink()
    (root / "texts").rename(tmp_path / "away")
    for _ in range(2):
        with pytest.raises(ShoalError, match="does not hold all of v1: texts/two is missing"):
            push_data(root)
    assert not list(tmp_path.glob("remote/files/md5/*/*.dir"))
    (tmp_path / "away").rename(root / "texts")
    push_data(root)
    assert stored(tmp_path / "remote").keys() == {"one", "two"}


def test_only_versions_are_pushed(root, tmp_path):
    add_remote(root)
    (root / "draft").write_text("draft")
    with Repo(str(root)) as repo:
        repo.add(str(root / "draft"))
    push_data(root)
    assert stored(tmp_path / "remote").keys() == {"one", "two"}


def test_a_version_that_dvc_cannot_collect_does_not_count_as_pushed(root, tmp_path):
    add_remote(root)
    (tmp_path / "broken").write_text("outs: 3")
    record_version(root, "HEAD", {"texts.dvc": tmp_path / "broken"}, "broken", list_versions(root))
    with pytest.raises(ShoalError, match="v2 is recorded here"):
        push_data(root)


def test_a_version_whose_data_is_lost_does_not_hold_up_later_ones(root, tmp_path, capsys):
    shutil.rmtree(root / ".dvc/cache")
    (root / "texts/two").write_text("three")
    with Repo(str(root)) as repo:
        repo.add(str(root / "texts"))
    record_version(root, "HEAD", {"texts.dvc": root / "texts.dvc"}, "afresh", list_versions(root))
    add_remote(root)
    push_data(root)
    assert "Warning: The DVC remote does not hold all of v1:" in capsys.readouterr().err
    assert stored(tmp_path / "remote").keys() == {"one", "three"}


def test_a_sweep_needs_values(tmp_path):
    with pytest.raises(ShoalError, match="no values"):
        sweep(tmp_path, "runs.texts.k", [], 1, scheduled=True)
