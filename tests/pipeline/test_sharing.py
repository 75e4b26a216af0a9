"""Two people share a project through a bare git remote, and an S3 server or a folder."""

import os
import random
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

import shoal
from planted import planted
from projects import clone, damage, give_remotes, new_project, shared_tags, stages_here, write_tickets
from shoal.project.gate import HeldBackError
from shoal.project.refresh import refresh
from shoal.run.storage import Storage
from shoal.run.versions import list_versions


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("sharing") / "project")
    project.set(refresh__gate__max_score_drop=None)
    project.commit()
    project.refresh()
    return project


@pytest.fixture
def a(first, request, tmp_path):
    """It has pushed one version: to the bucket if the test has one, and otherwise to a folder, in half the time."""
    a = first.copy(tmp_path / "a")
    give_remotes(a, request.getfixturevalue("bucket") if "bucket" in request.fixturenames else None)
    assert "Pushed v1 to origin" in a.shoal("push")
    return a


@pytest.fixture
def b(a):
    return clone(a, "b")


def add(project, number, name=None):
    """16 texts, whose ids are returned."""
    write_tickets(
        project.raw / f"{name or number}.csv", planted(8, ("billing", "login"), seed=number)[0], number * 1000
    )
    return {f"{number * 1000 + row:04}" for row in range(16)}


def ids(project, rev="latest"):
    return set(shoal.read("assignments", rev=rev, folder=project.root)["id"])


def tags(project):
    return {version.name: version.commit for version in list_versions(project.root, side=True)}


def shared_versions(a):
    return {name: commit for name, commit in shared_tags(a).items() if name.startswith("v")}


def test_a_clone_refreshes_at_once_and_git_pull_makes_dvc_gc_safe(a, b, bucket):
    old, new = ids(a), add(b, 1)
    assert "Recorded v2" in b.refresh()
    assert ids(b) == old | new
    before, after = (shoal.read("assignments", rev=rev, folder=b.root).set_index("id")["cluster"] for rev in tags(b))
    assert after[before.index].equals(before)
    b.shoal("push")

    a.run("git", "pull")
    stored = {each.key for each in bucket.objects.all()}
    a.run("dvc", "gc", "--all-tags", "--cloud", "--force")
    assert {each.key for each in bucket.objects.all()} == stored
    assert "Nothing changed since v2" in a.refresh()
    assert (a.raw / "1.csv").exists()

    bucket.objects.all().delete()
    assert "Pushed v1, v2 to the DVC remote" in b.refresh()
    assert {each.key for each in bucket.objects.all()} == stored


@pytest.mark.usefixtures("bucket")
@pytest.mark.slow
def test_a_clone_works_with_plain_dvc(a, b):
    new = add(b, 1)
    b.run("dvc", "pull")
    b.repro_here("cluster@texts")
    assert set(shoal.read("raw_assignments", rev="workspace", folder=b.root)["id"]) == ids(a) | new


def test_a_shallow_clone_is_told_how_to_get_the_versions_and_a_refresh_gets_them(a):
    shallow = clone(a, "shallow", "--depth", "1")
    assert "`shoal pull`" in shallow.shoal("versions")
    assert "Nothing changed since v1" in shallow.refresh()
    assert ids(shallow) == ids(a)


def fork_and_join(a, b, habit):
    """Both record a v2. B shares theirs first, and A then follows `habit`."""
    everything = ids(a) | add(a, 1, "new") | add(b, 2, "new")
    for each in (a, b):
        assert "Recorded v2" in each.refresh()
    ours, theirs = tags(a)["v2"], tags(b)["v2"]
    b.shoal("push")
    habit()
    a.refresh()
    a.shoal("push")
    assert "The latest version is v3" in b.shoal("pull")
    assert tags(a) == tags(b) == shared_versions(a)
    assert list(tags(b).items())[1:3] == [("v2", theirs), (f"v2-{ours[:7]}", ours)]
    assert len(ids(b, f"v2-{ours[:7]}")) == 196
    return everything


@pytest.mark.parametrize("command", [pytest.param("pull", marks=pytest.mark.slow), "push"])
def test_two_next_versions_become_one_line_with_both_sets_of_texts(a, b, command):
    assert fork_and_join(a, b, lambda: a.shoal(command)) == ids(b)


@pytest.mark.slow
def test_a_forced_fetch_of_the_other_next_version_loses_no_text(a, b):
    assert fork_and_join(a, b, lambda: a.run("git", "fetch", "--tags", "--force")) == ids(b)
    assert "Nothing changed since v3" in b.refresh()


def test_scheduled_refreshes_share_by_a_setting_and_join_what_both_added_to_one_file(a, b):
    a.set(refresh__share=True)
    a.commit()
    a.run("git", "push")
    b.run("git", "pull")
    b.shoal("pull")
    for each, row in ((a, "9001,my invoice from a,north\n"), (b, "9002,my invoice from b,north\n")):
        with (each.raw / "monday.csv").open("a") as file:
            file.write(row)
    with stages_here():
        assert [refresh(each.root, scheduled=True).latest for each in (a, b)] == ["v2", "v3"]
    assert shared_versions(a) == tags(b)
    assert [file.name for file in b.raw.iterdir()] == ["monday.csv"]
    assert ids(b) - ids(b, "v1") == {"9001", "9002"}


def test_a_schedule_takes_the_teams_corrections_and_never_undoes_their_changes(a, b):
    def scheduled():
        with stages_here():
            return refresh(a.root, scheduled=True).latest

    def share_commit(project):
        project.run("git", "commit", "--all", "--message", "Change it")
        project.run("git", "push")

    a.set(refresh__share=True)
    share_commit(a)
    b.run("git", "pull")
    (b.root / "edits.yaml").write_text("format: 1\nrename_clusters: {0: Ben's name}\n")
    assert "Recorded v2" in b.refresh()
    with pytest.raises(HeldBackError, match=r"v2 was made with changes to edits\.yaml that this folder lacks"):
        scheduled()

    share_commit(b)
    latest = scheduled()
    assert "Ben's name" in set(shoal.read("clusters", rev=latest, folder=a.root)["name"])

    b.set(report__title="Ben's title")
    share_commit(b)
    b.refresh()
    with pytest.raises(HeldBackError, match=r"changes to params\.yaml that this folder lacks\. Run `git pull`"):
        scheduled()
    assert "Ben's title" not in (a.root / "params.yaml").read_text()

    a.run("git", "pull")
    (a.root / "edits.yaml").write_text("format: 1\n")  # Having had Ben's correction, A may take it back.
    assert "Ben's name" not in set(shoal.read("clusters", rev=scheduled(), folder=a.root)["name"])
    with pytest.raises(HeldBackError, match=r"changes to edits\.yaml"):
        b.refresh()


@pytest.mark.slow
def test_texts_that_one_drops_on_purpose_go_for_the_other_too(a, b):
    b.shoal("pull")
    (a.raw / "monday.csv").unlink()
    kept = add(a, 1)
    a.refresh("--force")
    a.shoal("push")
    kept |= add(b, 2)
    assert "Removed data/raw/texts/monday.csv" in b.shoal("pull")
    b.refresh()
    assert ids(b) == kept
    assert len(ids(b, "v1")) == 180


@pytest.mark.slow
def test_a_damaged_cache_is_mended_from_the_folder_and_the_remote(a):
    storage, text = Storage(a.root), (a.raw / "monday.csv").read_text()
    for folder in (".shoal/refresh", "data/runs"):
        shutil.rmtree(a.root / folder)
    damage(storage.place(*storage.files_under(Path("data/raw/texts"), "v1").values()))
    table = storage.place(*storage.files_under(Path("data/runs/texts/raw_assignments.parquet"), "v1").values())
    table.chmod(0o644)
    table.write_bytes(table.read_bytes()[:100])
    add(a, 1)
    assert a.refresh().count("was damaged") == 2
    a.run("dvc", "get", ".", "data/raw/texts/monday.csv", "--rev", "v2", "--out", "../monday.csv")
    assert a.root.with_name("monday.csv").read_text() == text


def test_no_name_is_shared_before_its_data(a, bucket):
    add(a, 1)
    bucket.objects.all().delete()
    bucket.delete()
    for command in ("run", "push"):
        with pytest.raises(shoal.ShoalError, match="v2 is recorded here"):
            a.shoal(command)
    assert list(shared_versions(a)) == ["v1"]
    bucket.create()
    a.shoal("push")
    assert len(ids(clone(a, "b"))) == 196


def test_a_project_without_remotes_is_told_what_to_add(first):
    with pytest.raises(shoal.ShoalError, match="git remote add"):
        first.shoal("push")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("SHOAL_SHARING_SEEDS", "1"))))
def test_whatever_two_people_do_and_whenever_they_are_killed_no_text_is_lost_and_no_shared_name_changes(a, b, seed):
    chance, added, names = random.Random(seed), ids(a), {}
    steps = [(each, command) for each in (a, b) for command in ("run", "run", "push", "pull")]
    for number, (each, command) in enumerate(chance.sample(steps, len(steps)), start=1):
        if command == "run" or chance.random() < 0.3:
            added |= add(each, number, chance.choice([None, f"day{number // 2}{each.root.name * (number % 2)}"]))
        if chance.random() < 0.6:
            process = each.start("shoal", command)
            time.sleep(chance.uniform(0.5, 6 if command == "run" else 2.5))
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            output = process.communicate()[0]
            assert process.returncode in (0, -signal.SIGKILL), output
        else:
            each.shoal(command)
        assert names.items() <= (names := shared_versions(a)).items()

    recorded = {commit: ids(each, name) for each in (a, b) for name, commit in tags(each).items()}
    for each in (a, b):
        each.refresh()
        each.shoal("push")
    assert names.items() <= shared_versions(a).items()
    third = clone(a, "third")
    assert recorded.items() <= {commit: ids(third, name) for name, commit in tags(third).items()}.items()
    assert ids(third) == added
