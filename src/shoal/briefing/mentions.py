"""Make, store and read back a run's mentions. The pipeline and `shoal assign` share this way to them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.device import Device, on_device
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.store.tables import read_about, read_table
from shoal.store.weights import read_arrays, write_arrays
from shoal.text.parts import spans_as_typed
from shoal.text.vocabulary import Vocabulary
from shoal.topics.mentions import Subjects, find_mentions
from shoal.topics.tone import judge, load_tone_model, passage_of
from shoal.vectors.geometry import Embed
from shoal.vectors.known import text_keys


@dataclass(frozen=True)
class ToneReader:
    """Reads a passage once."""

    model: str
    device: Device
    known: dict[int, float] = field(default_factory=dict)  # the lean of each passage, by its key

    @property
    def fingerprint(self) -> str:
        return on_device(self.device, lambda device: load_tone_model(self.model, device).classifier.fingerprint)

    def recall(self, table: Path) -> None:
        with suppress(ShoalError):  # What a missing or damaged table held is read again.
            if (read_about(table) or {}).get("fingerprint") == self.fingerprint:
                earlier = read_table(table, ["key", "lean"])
                self.known.update(zip(earlier["key"].to_pylist(), earlier["lean"].to_pylist(), strict=True))

    def read(self, passages: Sequence[str]) -> tuple[Ints, Floats]:
        keys = text_keys(passages)
        new = {key: passage for key, passage in zip(keys.tolist(), passages, strict=True) if key not in self.known}
        with progress("Reading the tone", len(new)) as advance:
            leans = on_device(self.device, lambda on: load_tone_model(self.model, on).leans([*new.values()], advance))
        self.known.update(zip(new, leans.tolist(), strict=True))
        return keys, np.array([self.known[key] for key in keys.tolist()], np.float32)


@dataclass(frozen=True)
class MentionFinder:
    subjects: Subjects | None  # None gives each text its own cluster alone.
    vocabulary: Vocabulary
    embed: Embed | None
    tone: ToneReader | None

    def find(self, batch: pa.Table) -> dict[str, Any]:
        """The columns of raw_mentions, for texts as `with_questions` gives them."""
        rows, typed, cleaned, questions = (batch[name].to_pylist() for name in ("row", "text", "cleaned", "question"))
        clusters = np.asarray(batch["cluster"])
        found = find_mentions(cleaned, clusters, self.subjects, self.vocabulary, self.embed)
        spans = [spans_as_typed(typed[one.place], cleaned[one.place], [(one.start, one.end)])[0] for one in found]
        columns: dict[str, Any] = {
            "row": [rows[one.place] for one in found],
            "cluster": [one.cluster for one in found],
            "start": [start for start, _ in spans],
            "end": [end for _, end in spans],
            "cleaned_start": [one.start for one in found],
            "cleaned_end": [one.end for one in found],
            "likeness": [one.likeness for one in found],
            **dict.fromkeys(["tone", "key", "lean"], [None] * len(found)),
        }
        if self.tone:
            passages = [passage_of(cleaned[one.place], (one.start, one.end)) for one in found]
            keys, leans = self.tone.read(passages)
            tones = map(judge, passages, leans.tolist(), (questions[one.place] for one in found))
            columns |= {"tone": list(tones), "key": keys, "lean": leans}
        return columns


def write_subjects(subjects: Subjects, path: Path) -> None:
    words = {part: getattr(subjects.words, part) for part in ("data", "indices", "indptr")}
    words["indices"] = words["indices"].astype(np.int32)
    write_arrays({name: array for name, array in vars(subjects).items() if name != "words"} | words, path)


def read_subjects(path: Path) -> Subjects:
    arrays = read_arrays(path)
    parts = tuple(arrays.pop(part) for part in ("data", "indices", "indptr"))
    return Subjects(**arrays, words=sparse.csr_array(parts, (len(arrays["ids"]), len(arrays["idf"]))))
