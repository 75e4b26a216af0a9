"""Which rows are taken for erased ones, and how they are taken out of the user's files."""

import json
from pathlib import Path

import pandas as pd
import pytest

from erasing import SECRET
from shoal.corpora.erased import Response
from shoal.corpora.files.folders import stand_in_for
from shoal.corpora.fingerprints import Fingerprint, digest
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.project.erasure.inputs import read_inputs, remove_erased_rows
from shoal.project.erasure.traces import Traces
from shoal.text.vocabulary import Tokenizer

EXPORTS = Path(__file__).parents[1] / "exports"


def read(folder, source):
    return [row | {"id": None} for batch in read_corpus(source, [folder], Notes()) for row in batch.to_pylist()]


def of_texts(*texts, its_id=None):
    return Fingerprint(tuple(sorted(map(digest, texts))), its_id and digest(its_id), its_id and "Id")


@pytest.mark.parametrize(
    "name", ["in.csv", "in.txt", "in.jsonl", "in.parquet", "in.json", "in.csv.gz", "in.zip", "in.xlsx"]
)
def test_a_file_of_rows_loses_just_the_erased_one_and_any_other_is_left_and_gets_a_stand_in(tmp_path, name):
    secret = " ".join(SECRET.split()) if name == "in.txt" else SECRET
    rows = ["Première ligne du fichier", secret, "Dernière ligne du fichier"]
    table, path, source = (
        pd.DataFrame({"text": rows, "n": ["007", "8", "9"]}),
        tmp_path / "raw" / name,
        Source(reader="files"),
    )
    path.parent.mkdir()
    writers = {
        ".txt": lambda path: path.write_text("\r\n".join(rows), "utf-16", newline=""),
        ".jsonl": lambda path: table.to_json(path, orient="records", lines=True),
        ".json": lambda path: table.to_json(path, orient="records"),
        ".parquet": table.to_parquet,
        ".xlsx": lambda path: table.to_excel(path, index=False),
    }
    writers.get(path.suffix, lambda path: table.to_csv(path, index=False))(path)
    (first, _, last), before = read(path.parent, source), path.read_bytes()

    left = remove_erased_rows(path.parent, source, [of_texts(SECRET)], tmp_path, tmp_path / "scratch")
    assert left == ([] if name in ("in.csv", "in.txt", "in.jsonl", "in.parquet") else [path])
    if left:
        assert path.read_bytes() == before
        (file,) = read_inputs(path.parent, source)
        stand_in_for(path).write_bytes(file.stand_in(file.matching([of_texts(SECRET)])))
        assert len(read(path.parent, source)) == 3
        path.unlink()
    assert read(path.parent, source) == [first, last]


@pytest.mark.parametrize(
    "name", ["slack-export.zip", "twitter-archive-tweets.js", "whatsapp-android.txt", "qualtrics-three-header-rows.csv"]
)
def test_a_stand_in_is_read_as_its_original_is_with_its_times(tmp_path, name):
    (path := tmp_path / name.removeprefix("twitter-archive-")).write_bytes((EXPORTS / name).read_bytes())
    before, (file,) = read(tmp_path, Source(reader="files")), read_inputs(tmp_path, Source(reader="files"))
    stand_in_for(path).write_bytes(file.stand_in(file.matching([])))
    path.unlink()
    assert read(tmp_path, Source(reader="files")) == before


@pytest.mark.parametrize(
    ("erased", "expected"),
    [
        (of_texts("late", "n/a", its_id="1"), [1]),
        (of_texts("another ticket", its_id="1"), []),
        (of_texts("late", "n/a"), [1, 4]),
        (of_texts("n/a"), [3]),
    ],
    ids=["by id and text", "an id that is reused", "with no id, every copy", "but no row that only shares an answer"],
)
def test_no_other_persons_row_is_taken_for_the_erased_one(tmp_path, erased, expected):
    (tmp_path / "a.csv").write_text("Id,Bad,Good,Stars\n1,late,n/a,2\n2,rude,n/a,1\n3,,n/a,1\n4,late,n/a,1\n")
    (file,) = read_inputs(tmp_path, Source(reader="files", text=("Bad", "Good")))
    assert (file.matching([erased]).nonzero()[0] + 1).tolist() == expected


def test_only_what_no_other_text_has_is_a_trace_however_it_is_spelt():
    kept = ["my parcel runs late", "Great service today", "订单很慢"]
    erased = ["Parcel running late for Zoë Featherings", "great service", "王小明的订单"]
    traces = Traces(erased, kept, [Tokenizer("en", frozenset(), stem=True)])
    found = ["featherings", "feather", "ZOË", "running", "王小明的订单"]
    assert [word for word in [*found, "run", "parcel", "great service", "订单"] if traces.are_in(word)] == found
    for content in (
        json.dumps(erased[0]).encode(),
        erased[0].replace("ë", "&euml;").encode(),
        b"parcel running\nlate for zo\xc3\xab featherings",
    ):
        assert traces.quoted.are_in(content)
    assert not traces.quoted.are_in(b"Featherings, and great service")


def test_a_short_answer_under_a_renamed_id_column_is_erased_only_beside_its_id(tmp_path):
    (tmp_path / "a.csv").write_text("Ticket,Text\n1,No comment\n2,No comment\n")
    (file,) = read_inputs(tmp_path, Source(reader="files", text=("Text",), id="Ticket"))
    assert file.matching([of_texts("No comment", its_id="2")]).tolist() == [False, True]


def test_a_row_is_known_again_when_other_columns_are_its_texts():
    wide = Response(["late", "it took a week"], {"Stars": "2"})
    assert wide.is_same_row(Response(["late"], {"Body": "it took a week", "Stars": "2"}))
    assert not wide.is_same_row(Response(["late"], {"Body": "again", "Stars": "2"}))
