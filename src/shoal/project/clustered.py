"""Read what the cluster stage left, in order to describe it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.artefacts.encodings import read_encodings
from shoal.artefacts.tables import read_table
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.project.settings import Run
from shoal.topics.clustered import Clustered


def read_clustered(run: Run, paths: Callable[[str, str], Path], name: str) -> Clustered:
    return Clustered(
        read_table(paths("raw_assignments", name)),
        read_vocabulary(paths("vocabulary", run.corpus)),
        read_tokens(paths("tokens", run.corpus)),
        read_encodings(paths("encodings", run.encoding)) if run.encoding else None,
    )


def read_sample(text_vectors: Path, mapped: int) -> tuple[Ints, Ints, Floats | None]:
    """The rows of a run's sample, the first `mapped` of them, and the method's vectors for those if it has any."""
    sample = read_table(text_vectors)
    rows, vectors = sample["row"].to_numpy(), sample["vector"][:mapped]
    return rows, rows[:mapped], None if vectors.null_count else np.array(vectors.to_pylist())
