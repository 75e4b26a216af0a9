"""Older versions are packed and thinned out, and all that is kept can still be read."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import shoal
from planted import planted
from projects import clone, damage, give_remotes, new_project, write_tickets
from shoal.project import packing
from shoal.project.retention import to_thin
from shoal.run.shelf import pack, unpack
from shoal.run.storage import Storage
from shoal.run.versions import Version, list_versions


@given(st.binary(), st.binary(), st.binary(min_size=1))
def test_a_file_comes_back_from_its_differences(start, end, new):
    assert unpack(pack(start + new + end, start + end), start + end) == start + new + end


def test_the_last_versions_stay_and_the_first_of_each_month():
    days = ["01-05", "01-20", "02-01", "02-02", "02-03", "03-01", "03-02", "03-03"]
    versions = [Version(f"v{number}", f"2025-{day} 02:00:00 +0000", "", "") for number, day in enumerate(days, start=1)]
    assert [one.name for one in to_thin(versions, 2)] == ["v2", "v4", "v5"]
    assert to_thin(versions, 8) == []


def stored(shelf):
    return {*shelf.wholes(), *(one for one, bases in shelf.bases.items() if bases)}


def test_a_team_keeps_just_what_its_kept_versions_need(tmp_path, monkeypatch):
    def tables(project, name):
        return [
            shoal.read(table, rev=name, folder=project.root).to_json() for table in ("assignments", "tokens", "texts")
        ]

    def names(project):
        return [version.name for version in list_versions(project.root)]

    monkeypatch.setattr(packing, "SMALLEST", 4000)
    a = new_project(tmp_path / "a")
    a.set(refresh__gate__max_score_drop=None, refresh__share=True, refresh__pack_above=0, refresh__keep=2)
    give_remotes(a)
    recorded = {}
    for number in range(1, 5):
        write_tickets(a.raw / f"new-{number}.csv", planted(2, seed=number)[0], 1000 * number)
        a.refresh()
        recorded[f"v{number}"] = tables(a, f"v{number}")
        if number == 2:
            (behind := clone(a, "behind")).shoal("pull")

    storage = Storage(a.root)
    plan = packing.Plan(storage, 0)
    page = storage.outputs(list_versions(a.root)[0].commit)[Path("reports/index.html")]
    for shelf in storage.shelves():
        assert stored(shelf) == plan.needed.keys()
        assert plan.latest <= shelf.wholes().keys()
        assert page not in shelf.wholes()
    behind.shoal("push")
    fresh = clone(a, "fresh")
    assert names(a) == names(behind) == names(fresh) == ["v1", "v3", "v4"]
    assert {name: tables(fresh, name) for name in names(a)} == {name: recorded[name] for name in names(a)}

    for file in (a.root / ".dvc/cache/shoal/packed-1").iterdir():
        damage(file)
    assert tables(a, "v1") == recorded["v1"]
    fresh.shoal("pull", "v1")
    fresh.run("git", "checkout", "v1")
    fresh.run("dvc", "checkout")
    assert (fresh.root / "reports/index.html").stat().st_size == storage.fetch(Path("page"), page).stat().st_size
