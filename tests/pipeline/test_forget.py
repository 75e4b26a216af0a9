"""`shoal forget` in one clone, checked by reading everything that the project holds."""

import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from openpyxl import load_workbook

import shoal
from erasing import ADDRESS, SECRET, TEXTS, says_erased, start, subjects, tickets, traces
from projects import CHEAP, Project, shoal_
from shoal.edits.keys import key_of


@pytest.mark.slow
def test_an_id_means_the_column_that_is_set_now_even_in_a_version_from_before(tmp_path):
    table = tickets()
    table.loc[table["Id"] == 30, "Subject"] = same = "my invoice is wrong"
    table.loc[table["Id"] == 31, "Subject"] = same
    project = start(tmp_path / "project", table=table)
    project.refresh()
    project.set(corpora__texts__source__id="Id")
    project.refresh()
    assert "The text 31 has the same words" in (output := project.shoal("forget", "--id", 15, 30, "--yes"))
    assert says_erased(output)
    for rev in ("v1", "v2"):
        assert subjects(project, rev) == table["Subject"][~table["Id"].isin([15, 30])].tolist()
    assert traces(project.root) == []


def test_a_workbook_outside_the_project_is_left_whole_and_is_shared_no_further(tmp_path):
    project = start(tmp_path / "project", "--id", "Id", "--sheet", "Tickets", table=tickets(start=100))
    (drive := tmp_path / "drive").mkdir()
    with pd.ExcelWriter(drive / "book.xlsx") as book:
        tickets(9).to_excel(book, sheet_name="Tickets", index=False)
        pd.DataFrame({"budget": [1, 2]}).to_excel(book, sheet_name="Budget")
    tickets(3, 14).to_csv(drive / "lines.csv", index=False)
    (project.raw / "drive").symlink_to(drive)
    originals = {file: file.read_bytes() for file in drive.iterdir()}
    project.refresh()

    output = project.shoal("forget", "--id", 15, "--yes")
    assert not says_erased(output)
    assert all(f"data/raw/texts/drive/{name} still has the row" in output for name in ("book.xlsx", "lines.csv"))
    assert "Recorded v2" in project.refresh()
    project.repro_here()
    assert [len(subjects(project, rev)) for rev in ("v1", "v2", "workspace")] == [44] * 3
    assert {file: file.read_bytes() for file in drive.iterdir()} == originals
    assert traces(project.root) == []


def test_a_cumulative_export_counts_each_text_once_and_does_not_bring_the_erased_one_back(tmp_path):
    project = start(tmp_path / "project", name="export.xlsx")
    project.refresh()
    assert "export.xlsx still has the row" in project.shoal("forget", "--id", 6, "--yes")
    assert load_workbook(project.raw / "export.xlsx").active.max_row == 37
    tickets(50).to_excel(project.raw / "export.xlsx", index=False)
    project.refresh()
    assert subjects(project) == [text for text in tickets(50)["Subject"] if text != SECRET]
    assert traces(project.root) == [project.raw / "export.xlsx"]

    (project.raw / "export.xlsx").unlink()
    project.shoal("pull")
    assert "Nothing changed since v2" in project.refresh()
    assert traces(project.root) == []


def test_an_erased_row_is_not_fetched_again_but_a_new_one_with_its_id_is(tmp_path):
    def execute(*statement):
        with closing(sqlite3.connect(tmp_path / "db")) as database, database:
            database.execute(*statement)

    execute("CREATE TABLE t (id INTEGER PRIMARY KEY, body)")
    for text in [*TEXTS[:14], SECRET]:
        execute("INSERT INTO t (body) VALUES (?)", [text])
    source = [f"sqlite:///{tmp_path}/db", "--query", "SELECT * FROM t", "--id", "id"]
    shoal_("init", tmp_path / "project", *source, "-k", 3, *CHEAP)
    (project := Project(tmp_path / "project")).set(refresh__settle_seconds=0, refresh__gate__max_score_drop=None)
    project.refresh()
    assert says_erased(project.shoal("forget", "--id", 15, "--yes"))
    assert "Fetched new rows" not in project.refresh()
    assert traces(project.root) == []

    execute("DELETE FROM t WHERE id = 15")
    execute("INSERT INTO t (body) VALUES ('a new ticket about my password')")
    assert "have the id of an erased text, but other words" in project.refresh()
    assert shoal.read("texts", folder=project.root).set_index("id")["text"]["15"] == "a new ticket about my password"


def test_a_text_in_git_is_named_with_the_command_and_no_commit_changes(tmp_path):
    project = start(tmp_path / "project", "--id", "Id")
    other = tickets()["Subject"][0]
    moves = f"move_texts:\n  - {{to: 0, text: {json.dumps(SECRET)}}}\n  - {{to: 0, text: {other}}}  # Jo's\n"
    (project.root / "edits.yaml").write_text(f"format: 1\n{moves}set_aside_texts: [{key_of(SECRET)}]\n")
    (project.root / "notes.txt").write_text(f"Ask {ADDRESS} about it.")
    project.run("git", "commit", "-m", "Move two texts", "edits.yaml")
    project.refresh()
    commits = project.run("git", "rev-parse", "HEAD", "v1")

    output = project.shoal("forget", "--id", 15, "--yes")
    assert not says_erased(output)
    assert "notes.txt still has the words" in output
    assert "Git's history has the words, in edits.yaml" in output
    assert "git filter-repo" in output
    assert project.run("git", "rev-parse", "HEAD", "v1") == commits
    edits = (project.root / "edits.yaml").read_text()
    assert (edits.count("{to: 0"), "# Jo's" in edits, "key-" in edits) == (1, True, False)
    assert traces(project.root) == [project.root / "notes.txt", project.root / "git's objects"]


@pytest.mark.slow
def test_what_is_in_no_version_is_erased_too(tmp_path):
    project = start(tmp_path / "project", "--id", "Id", table=tickets(start=100))
    project.refresh()
    tickets(9).to_csv(project.raw / "tuesday.csv", index=False)
    project.repro_here()
    project.commit()
    (project.raw / "monday.csv").unlink()
    with pytest.raises(shoal.ShoalError, match="held this refresh back"):
        project.refresh()
    assert says_erased(project.shoal("forget", "--id", 15, "--yes"))
    assert traces(project.root) == []
    assert [len(subjects(project, rev)) for rev in ("v1", "HEAD", "workspace")] == [36, 44, 44]
    assert project.run("dvc", "get", ".", "reports/index.html", "--rev", "v1", "-o", "../page.html") == ""


@pytest.mark.slow
def test_with_no_room_to_write_a_refresh_and_an_erasure_fail_plainly_and_lose_nothing(tmp_path):
    project = start(tmp_path / "project", "--id", "Id")
    project.refresh()
    tickets(6, 100).to_csv(project.raw / "tuesday.csv", index=False)
    for command in ("run", "forget --id 15 --yes"):
        output = project.run("sh", "-c", f"ulimit -f 6; exec shoal {command}", code=2)
        assert ("File too large" in output, "Traceback" in output, says_erased(output)) == (True, False, False)
        assert subjects(project) == tickets()["Subject"].tolist()
    assert says_erased(project.shoal("forget", "--id", 15, "--yes"))
    assert "Recorded v2" in project.refresh()
    assert (len(subjects(project)), traces(project.root)) == (41, [])


@pytest.mark.slow
def test_a_users_file_stays_for_one_shared_word_and_is_named_while_it_quotes_the_text(tmp_path):
    project = start(tmp_path / "project", "--id", "Id")
    (project.root / "walks.txt").write_text("A walk across the marsh.\n")
    project.run("dvc", "add", "walks.txt")
    project.commit()
    project.refresh()
    (notes := project.root / "Quillfeather.md").write_text(SECRET)
    assert "Quillfeather.md still has the words" in project.shoal("forget", "--id", 15, "--yes")
    notes.write_text(f"Edited since. {SECRET}")
    assert "Quillfeather.md still has the words" in project.shoal("forget")
    notes.unlink()
    assert says_erased(project.shoal("forget"))
    assert traces(project.root) == []
    project.run("dvc", "get", ".", "walks.txt", "--rev", "v1", "-o", "../walks.txt")
    assert (tmp_path / "walks.txt").read_text() == "A walk across the marsh.\n"


@pytest.mark.slow
def test_a_text_that_has_left_the_window_is_erased_from_what_a_version_started_from(tmp_path):
    first = tickets(36, 100).assign(When="2024-01-01")
    project = start(tmp_path / "project", "--id", "Id", "--time", "When", table=first)
    project.set(refresh__keep=2)
    project.refresh()
    tickets(10, 10).assign(When="2024-02-01").to_csv(project.raw / "february.csv", index=False)
    project.refresh()
    tickets(36, 200).assign(When="2024-06-01").to_csv(project.raw / "june.csv", index=False)
    project.set(corpora__texts__source__window=30)
    project.shoal("run", "--force")
    tickets(3, 300).assign(When="2024-06-02").to_csv(project.raw / "later.csv", index=False)
    project.refresh()
    assert says_erased(project.shoal("forget", "--id", 15, "--yes"))
    assert traces(project.root) == []
