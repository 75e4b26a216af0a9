"""Find a run's mentions, for the pipeline and `shoal assign` alike, and store the subjects that they need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from shoal.arrays import Floats, Int8s
from shoal.briefing.tones import ToneReader
from shoal.store.weights import read_arrays, write_arrays
from shoal.text.parts import spans_as_typed
from shoal.text.vocabulary import Vocabulary
from shoal.topics.mentions import Subjects, find_mentions
from shoal.topics.settings import TONES
from shoal.topics.tone.reading import passage_of
from shoal.vectors.encoder import PhraseEncoder
from shoal.vectors.geometry import Embed


@dataclass(frozen=True)
class MentionFinder:
    """Finds the clusters that each text mentions, and the tone of each mention."""

    subjects: Subjects | None  # With None, each text mentions only its own cluster.
    vocabulary: Vocabulary
    embed: PhraseEncoder | None
    tone: ToneReader | None
    texts: Sequence[str] = ()  # cleaned texts whose `vectors` are known, and so are not encoded again
    vectors: Int8s | None = None

    @cached_property
    def unrecorded_embed(self) -> Embed | None:
        """A function that embeds phrases whose vectors are not to be stored, or None without an encoder."""
        return self.embed.unrecorded_embed(self.texts, self.vectors) if self.embed else None

    def chances(self, passages: Sequence[str], questions: Sequence[str], rows: Sequence[int]) -> Floats:
        """The probability of each tone for each passage, as (passages, tones)."""
        assert self.tone
        embed = self.tone.embed_with(self.embed.encoder.name if self.embed else None, self.unrecorded_embed)
        return self.tone.chances(passages, questions, rows, embed)

    def find(self, batch: pa.Table) -> dict[str, Any]:
        """Find the mentions in a table of texts from `with_questions`, as the columns of `raw_mentions`."""
        rows, typed, cleaned, questions = (batch[name].to_pylist() for name in ("row", "text", "cleaned", "question"))
        clusters = np.asarray(batch["cluster"])
        mentions = find_mentions(cleaned, clusters, self.subjects, self.vocabulary, self.embed)
        spans = [
            spans_as_typed(typed[mention.place], cleaned[mention.place], [(mention.start, mention.end)])[0]
            for mention in mentions
        ]
        columns: dict[str, Any] = {
            "row": [rows[mention.place] for mention in mentions],
            "cluster": [mention.cluster for mention in mentions],
            "start": [start for start, _ in spans],
            "end": [end for _, end in spans],
            "cleaned_start": [mention.start for mention in mentions],
            "cleaned_end": [mention.end for mention in mentions],
            "likeness": [mention.likeness for mention in mentions],
            **dict.fromkeys(["tone", "lean", "neutral"], [None] * len(mentions)),
        }
        if self.tone:
            passages = [passage_of(cleaned[mention.place], (mention.start, mention.end)) for mention in mentions]
            asked = [questions[mention.place] for mention in mentions]
            probabilities = self.chances(passages, asked, columns["row"]).astype("f4")
            tones = [TONES[index] for index in probabilities.argmax(axis=1)]
            columns |= {
                "tone": tones,
                "lean": probabilities[:, 2] - probabilities[:, 0],
                "neutral": probabilities[:, 1],
            }
        return columns


def write_subjects(subjects: Subjects, path: Path) -> None:
    words = {part: getattr(subjects.words, part) for part in ("data", "indices", "indptr")}
    words["indices"] = words["indices"].astype(np.int32)
    write_arrays({name: array for name, array in vars(subjects).items() if name != "words"} | words, path)


def read_subjects(path: Path) -> Subjects:
    arrays = read_arrays(path)
    parts = tuple(arrays.pop(part) for part in ("data", "indices", "indptr"))
    return Subjects(**arrays, words=sparse.csr_array(parts, (len(arrays["ids"]), len(arrays["idf"]))))
