"""The gate, and the snapshot of a folder that files arrive in."""

import pytest

from shoal import ShoalError
from shoal.project import inputs
from shoal.project.gate import objections
from shoal.project.settings import Gate


def metrics(texts, **scores):
    return {"corpora": {"a": {"texts": texts}}, "runs": {"r": scores}}


@pytest.mark.parametrize(
    ("after", "gate", "expected"),
    [
        (metrics(100, nmi=0.75), Gate(), []),
        (metrics(99, nmi=0.65), Gate(), ["a shrank from 100 to 99", "nmi of r fell from 0.800 to 0.650"]),
        (metrics(91, coherence=-1), Gate(max_input_drop=0.1), []),
        (metrics(1, nmi=0), Gate(max_input_drop=None, max_score_drop=None), []),
    ],
)
def test_the_gate(after, gate, expected):
    found = list(objections(metrics(100, nmi=0.8), after, gate))
    assert [reason[: len(start)] for reason, start in zip(found, expected, strict=True)] == expected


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
