"""A corpus as one run clustered it, before any edit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from shoal.arrays import Int8s, Ints
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary
from shoal.topics.distinct import DistinctTexts, distinct_texts


@dataclass(frozen=True)
class Clustered:
    assignments: pa.Table  # row, id, text, cluster, confidence
    vocabulary: Vocabulary
    tokens: Tokens
    encodings: Int8s | None

    @cached_property
    def texts(self) -> list[str]:
        return list(self.assignments["text"].to_pylist())

    @cached_property
    def clusters(self) -> Ints:
        return np.asarray(self.assignments["cluster"])

    def distinct(self, clusters: Ints) -> DistinctTexts:
        """The distinct texts, given a cluster or -1 for each row."""
        return distinct_texts(self.texts, self.tokens, clusters, self.encodings)
