"""Texts that say nothing, and those repeated so often that they may be of that kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools

NON_ANSWERS = (
    "-", "n/a", "not applicable", "none", "nil", "null", "no", "nope", "nothing", "nothing else", "nothing to add",
    "no comment", "no comments", "no answer", "no response", "did not answer", "not answered", "no opinion",
    "don't know", "I don't know", "not sure", "blank",
    "keine", "nein", "nichts", "k. A.", "keine Angabe", "kein Kommentar", "weiß nicht",
    "non", "rien", "aucun", "aucune", "néant", "RAS", "rien à signaler", "sans objet", "pas de commentaire",
    "nada", "ninguno", "ninguna", "no aplica", "no sé", "sin comentarios", "não", "nenhum", "sem comentários",
    "niente", "nulla", "nessuno", "nessun commento", "geen", "niets", "n.v.t.", "нет", "ничего", "без комментариев",
    "لا يوجد", "لا شيء", "无", "没有", "なし", "特になし", "없음",
)  # fmt: skip

LARGE_SHARE, FEWEST_COPIES, MOST_CANDIDATES = 0.01, 10, 5


def is_non_answer(texts: pa.ChunkedArray, listed: Sequence[str]) -> Bools:
    """By the whole text, whatever its case, punctuation and spacing. So "-" stands for an empty text too."""
    return np.asarray(pc.is_in(_bare(texts), _bare(pa.array(listed, pa.string()))))


def find_candidates(texts: pa.ChunkedArray, counted: Bools) -> list[dict[str, Any]]:
    """The `text` and `size` of those that fill a large share of all rows, among the `counted`. Commonest first."""
    least, texts = max(LARGE_SHARE * len(texts), FEWEST_COPIES), texts.filter(counted)
    bare = _bare(texts)
    counts = pc.value_counts(bare)
    large = counts.filter(pc.greater_equal(counts.field("counts"), least)).to_pylist()
    return [
        {"text": texts[pc.index(bare, one["values"]).as_py()].as_py(), "size": one["counts"]}
        for one in sorted(large, key=lambda one: -one["counts"])[:MOST_CANDIDATES]
    ]


def _bare(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), r"[\pP\pZ\p{Cc}\p{Cf}]+", "")
