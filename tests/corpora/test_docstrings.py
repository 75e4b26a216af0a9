from collections import Counter

import pytest

from shoal.corpora.public.docstrings import write_docstrings
from shoal.corpora.public.download import download
from shoal.corpora.source import Source
from shoal.errors import ShoalError


def functions(count):
    return 'def f():\n    """Turn the handle\n    twice.\n\n    More detail."""\n' * count


def test_only_first_paragraphs_of_large_standard_modules_are_taken(read, write, tmp_path):
    write("lib/json/b.py", functions(25))
    write("lib/json/a.py", functions(25))
    write("lib/json/tests/c.py", functions(50))
    write("lib/site-packages/other.py", functions(50))
    write("lib/csv.py", functions(49))
    write_docstrings(tmp_path / "docstrings.jsonl", tmp_path / "lib")
    assert read("docstrings", tmp_path) == [
        (f"json/{file}.py:{2 + 5 * i}", "Turn the handle twice.", "json") for file in "ab" for i in range(25)
    ]


def test_a_library_without_source_is_an_error(tmp_path):
    with pytest.raises(ShoalError, match="full installation"):
        write_docstrings(tmp_path / "docstrings.jsonl", tmp_path)


def test_the_running_python_gives_thousands_of_texts_in_tens_of_modules(read, tmp_path):
    download("docstrings", Source(reader="docstrings"), tmp_path)
    sizes = Counter(label for _, _, label in read("docstrings", tmp_path))
    assert 3000 < sizes.total() < 6000
    assert 20 < len(sizes) < 45
    assert min(sizes.values()) >= 50
