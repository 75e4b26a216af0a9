"""`shoal forget`, checked by reading everything that the project and its remotes hold."""

import io
import json
import re
import subprocess
import zipfile
from unittest.mock import patch

import pandas as pd
import pyarrow.parquet as pq
import pytest

import shoal
from planted import planted
from projects import Project, clone, give_remotes, new_project, shoal_, write_tickets
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.project import packing
from shoal.project.erasure import erase
from shoal.project.erasure.inputs import keep_out
from shoal.project.erasure.records import Marks, mark
from shoal.run.shelf import unpack

SECRET = 'My "invoice" & refund,\nsays Zoë Quillfeather of 9 Marsh Lane: price tax receipt overdue'
TRACE = re.compile(r"quillfeather.{0,12}of.{0,3}9", re.IGNORECASE)
OPTIONS = ["--id", "Id", "--text", "Subject", "-k", 3, "--language", "none", "--set", "encoder=none"]
OPTIONS += ["--set", "word2vec.dimensions=16", "--set", "word2vec.epochs=10", "--set", "describe.map_texts=0"]
OPTIONS += ["--set", "describe.examples=40"]  # Every text is quoted.
ROWED = ("texts", "columns", "tokens", "encodings", "raw_assignments", "assignments", "mentions")


def unpacked(content):
    if content.startswith(b"PAR1"):
        table = pq.ParquetFile(io.BytesIO(content)).read()
        return str([table.to_pylist(), table.schema.metadata])
    if content.startswith(b"PK\x03\x04"):
        return "".join(map(unpacked, map((archive := zipfile.ZipFile(io.BytesIO(content))).read, archive.namelist())))
    return content.decode(errors="replace")


def traces(*folders):
    """Each file, packed file and git object that holds the text. A packed file that cannot be unpacked counts."""
    found = []
    for folder in folders:
        for file in (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink()):
            content = from_its_differences(file) if file.parent.name == "packed-1" else file.read_bytes()
            found += [file] * bool(TRACE.search(unpacked(content)))
        if (folder / ".git").exists() or (folder / "HEAD").exists():
            objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=folder)
            found += [folder / "git's objects"] * bool(TRACE.search(objects.decode(errors="replace")))
    return found


def from_its_differences(file):
    base = file.name[33:]
    whole = file.parents[2] / "files/md5" / base[:2] / base[2:]
    content = unpack(
        file.read_bytes(),
        whole.read_bytes() if whole.exists() else from_its_differences(next(file.parent.glob(f"{base}-*"))),
    )
    assert content, file
    return content


def tables(project, rev):
    return {name: shoal.read(name, rev=rev, folder=project.root) for name in ROWED}


def test_an_erased_text_is_nowhere_and_stays_away_and_every_other_row_is_intact(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "SMALLEST", 4000)
    texts = planted(20)[0]
    export = write_tickets(tmp_path / "export/monday.csv", [*texts[:7], SECRET, *texts[7:]])
    shoal_("init", tmp_path / "a", export, *OPTIONS)
    a, remotes = Project(tmp_path / "a"), [tmp_path / "origin", tmp_path / "store"]
    a.set(refresh__settle_seconds=0, refresh__gate__max_score_drop=None, refresh__pack_above=0, refresh__share=True)
    moves = f"move_texts:\n  - {{to: 0, text: {json.dumps(SECRET)}}}  # Jo's\n  - {{to: 0, text: {texts[0]}}}\n"
    (a.root / "edits.yaml").write_text(f"format: 1\n{moves}")
    give_remotes(a)
    a.run("git", "-C", remotes[0], "config", "receive.advertiseAtomic", "false")  # as on some hosts
    a.refresh()
    pd.read_csv(export, dtype=str)[5:9].assign(Id=["0100", "0101", "0007", "0102"]).to_excel(
        a.raw / "tuesday.xlsx", index=False
    )
    a.refresh()
    (b := clone(a, "b")).set(refresh__share=False)
    before = {rev: tables(a, rev) for rev in ("v1", "v2")}
    b.shoal("pull")
    write_tickets(b.raw / "wednesday.csv", planted(1, seed=2)[0], 200)
    b.refresh()
    assert {"origin", "store", "a", "b"} == {
        trace.relative_to(tmp_path).parts[0] for trace in traces(a.root, b.root, *remotes)
    }

    with pytest.raises(shoal.ShoalError, match="the id 9999"):
        a.shoal("forget", "--id", "0007", "9999", "--yes")
    shown = a.shoal("forget", "--id", "0007")
    assert all(
        words in shown for words in ("Quillfeather", "v1, v2", "tuesday.xlsx", "other people's clones", "Nothing was")
    )
    assert len(tables(a, "v1")["texts"]) == 61

    for step in ("History.move_refs", "push_rewritten"):
        with patch(f"{erase.__name__}.{step}", side_effect=ZeroDivisionError), pytest.raises(ZeroDivisionError):
            a.shoal("forget", "--id", "0007", "--yes")
    assert "cut short" in a.shoal("push")
    assert traces(a.root) == traces(remotes[0]) == traces(remotes[1]) == []
    assert (a.root / "edits.yaml").read_text().count("{to: 0") == 1
    assert a.run("git", "status", "--porcelain", "edits.yaml") == ""
    for project in (a, clone(a, "c")):
        for rev, old in before.items():
            for name, table in tables(project, rev).items():
                pd.testing.assert_frame_equal(table, old[name][old[name]["row"] != 7])
    assert texts[1] in (a.root / "reports/latest.html").read_text()

    assert "Another clone has erased" in b.shoal("push")
    write_tickets(a.raw / "again.csv", [texts[6], SECRET], 6)
    assert "Recorded v4" in a.refresh()
    assert set(tables(a, "v4")["texts"]["id"]) == {*before["v2"]["texts"]["id"], "0200", "0201", "0202"} - {"0007"}
    assert traces(a.root, b.root, *remotes) == []


def test_a_clone_that_catches_up_on_an_erasure_spares_the_packed_versions_that_it_has_not_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "SMALLEST", 4000)
    a = new_project(tmp_path / "a")
    a.set(refresh__gate__max_score_drop=None, refresh__share=True, refresh__pack_above=0)
    give_remotes(a)
    a.refresh()
    (b := clone(a, "b")).shoal("pull")
    a.shoal("forget", "--id", "0007", "--yes")
    for number in (1, 2):
        write_tickets(a.raw / f"new-{number}.csv", planted(2, seed=number)[0], 1000 * number)
        a.refresh()
    assert "Another clone has erased" in b.shoal("pull")
    for name in ("texts", "tokens", "assignments", "clusters"):
        pd.testing.assert_frame_equal(*(shoal.read(name, rev="v2", folder=one.root) for one in (a, b)))


@pytest.mark.parametrize("name", ["in.csv", "in.txt", "in.jsonl", "in.json", "in.csv.gz", "in.zip", "in.parquet"])
def test_a_row_is_taken_out_of_any_kind_of_input_and_the_others_stay(tmp_path, name):
    rows = [
        "Première ligne du fichier",
        " ".join(SECRET.split()) if name == "in.txt" else SECRET,
        "Dernière ligne du fichier",
    ]
    table, path = pd.DataFrame({"text": rows, "n": ["007", "8", "9"]}), tmp_path / "data/raw/texts" / name
    path.parent.mkdir(parents=True)
    writers = {
        ".txt": lambda path: path.write_text("\r\n".join(rows), "utf-16", newline=""),
        ".jsonl": lambda path: table.to_json(path, orient="records", lines=True),
        ".json": lambda path: table.to_json(path, orient="records"),
        ".parquet": table.to_parquet,
    }
    writers.get(path.suffix, lambda path: table.to_csv(path, index=False))(path)

    def read():
        return [
            row | {"id": None} for batch in read_corpus(source, [path.parent], Notes()) for row in batch.to_pylist()
        ]

    source = Source(reader="files")
    first, _, last = read()
    assert keep_out(tmp_path, "texts", source, Marks(texts=frozenset([mark(SECRET)])))
    assert read() == [first, last]
    assert path.exists() == (name in ("in.csv", "in.txt", "in.jsonl", "in.parquet"))
