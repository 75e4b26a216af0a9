"""The real corpora, against their published counts."""

import pytest

from shoal.corpora.public.download import download
from shoal.corpora.source import Source


@pytest.mark.parametrize(
    ("corpus", "rows_in_files", "texts", "labels"),
    [
        ("googlenews", 11_109, 11_109, 152),
        ("trec", 30_322, 30_322, 269),
        ("crisislex", 27_933, 24_581, 26),
        ("stackoverflow", 20_000, 20_000, 20),
        ("drugs", 14_997, 14_237, 490),
    ],
)
def test_counts(corpus, rows_in_files, texts, labels, mirror, read, notes, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOAL_MIRROR", str(mirror))
    monkeypatch.setattr("shoal.corpora.public.download.fetch", lambda entry, _: pytest.fail(f"no good {entry.name}"))
    download(corpus, Source(reader=corpus), tmp_path)
    rows = read(corpus, tmp_path)
    assert (len(rows), len({label for _, _, label in rows})) == (texts, labels)
    assert len(rows) + notes.skipped.total() == rows_in_files


@pytest.mark.parametrize("site", ["beer", "datascience-meta"])
def test_every_row_of_a_real_dump_is_taken_or_counted(site, mirror, read, notes):
    path = mirror / "stackexchange-dumps" / site / "Posts.xml"
    rows = read("stackexchange_dump", path)
    assert len(rows) + notes.skipped.total() == path.read_bytes().count(b"<row ")
    assert notes.skipped["several tags"] > 0
    assert all(set(label).isdisjoint("<>|") for _, _, label in rows)
