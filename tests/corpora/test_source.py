import subprocess
import sys

import pytest

from shoal.corpora.source import Source
from shoal.errors import ShoalError

URL = "http://127.0.0.1/News"


@pytest.mark.parametrize("name", ["", "..", "../News", "a/b", "a\\b", "/News", ".hidden"])
def test_file_names_must_be_plain(name):
    with pytest.raises(ShoalError, match="not a plain file name"):
        Source.parse({"reader": "trec", "files": {name: {"url": URL}}})


@pytest.mark.parametrize(
    ("file", "cause"), [({"url": "News"}, "http://"), ({"url": URL, "sha256": "abc"}, "64 hexadecimal")]
)
def test_a_bad_address_or_checksum_is_refused(file, cause):
    with pytest.raises(ShoalError, match=cause):
        Source.parse({"reader": "trec", "files": {"News": file}})


def test_importing_the_settings_loads_nothing_heavy():
    code = "import sys, shoal.corpora.source; print({'pyarrow', 'pooch', 'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
