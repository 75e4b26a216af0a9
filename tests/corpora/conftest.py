import pyarrow as pa
import pytest

from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def read(notes):
    """Read paths with a reader, as (id, text, label) tuples."""

    def read(reader, *paths):
        table = pa.Table.from_batches(read_corpus(Source(reader=reader), paths, notes))
        return [(row["id"], row["text"], row["label"]) for row in table.to_pylist()]

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
