"""The columns of every table. docs/artefacts.md says what they mean."""

import pyarrow as pa

_TEXT, _INT, _REAL = pa.string(), pa.int32(), pa.float64()
_ROW = {"row": pa.int64()}
_ROWS = pa.list_(pa.int64())
_ASSIGNED = {**_ROW, "id": _TEXT, "text": _TEXT, "cluster": _INT, "confidence": pa.float32()}
_VECTORS = {**_ROW, "key": pa.int64(), "vector": pa.binary()}
_MENTION = {"cluster": _INT, "start": _INT, "end": _INT, "tone": _TEXT}
_CODE = {"code": _TEXT, "probability": pa.float32(), "source": _TEXT}
_TRIAL = {"fraction": _REAL, "algorithm": _TEXT}
_SCORES = {"nmi": _REAL, "ari": _REAL, "acc": _REAL}
_EPOCH = {"seed": pa.int64(), "epoch": _INT, "loss": _REAL, "evidence": _REAL, "kept": pa.bool_()}

# One text's sentences, each with its weight and its pieces, each with theirs.
_PIECES = pa.list_(pa.struct({"text": _TEXT, "weight": pa.float32()}))
_SHADING = pa.list_(pa.struct({"weight": pa.float32(), "pieces": _PIECES}))
_DESCRIBED = {
    "cluster": _INT,
    "name": _TEXT,
    "size": pa.int64(),
    **dict.fromkeys(["keywords", "examples", "borderline"], pa.list_(_TEXT)),
    "shading": pa.list_(_SHADING),
}

_COLUMNS = {
    "texts": {**_ROW, "id": _TEXT, "text": _TEXT},
    "labels": {**_ROW, "label": _TEXT},
    "training_labels": {**_ROW, "label": _TEXT},
    "columns": {**_ROW, "time": pa.timestamp("s"), "extra": pa.map_(_TEXT, _TEXT)},
    "tokens": {**_ROW, "tokens": pa.list_(_INT)},
    "cleaned": {**_ROW, "text": _TEXT},
    "removed": {"kind": _TEXT, "passage": _TEXT, "texts": pa.int64()},
    "vocabulary": {"term": _TEXT, "spelling": _TEXT},
    "encodings": _VECTORS,
    "parts": _VECTORS,
    "raw_assignments": _ASSIGNED,
    "assignments": {**_ASSIGNED, "theme": _INT, "aside": _TEXT},
    "grouping": {"cluster": _INT, "theme": _INT},
    "seeds": {"seed": pa.int64(), "seconds_per_epoch": _REAL, "clusters": pa.list_(_INT)},
    "epochs": {**_EPOCH, "clusters": pa.list_(_INT)},
    "text_vectors": {**_ROW, "vector": pa.list_(pa.float32())},
    "scores": {"seed": pa.int64(), "seconds_per_epoch": _REAL, **_SCORES},
    "variants": {"variant": _TEXT, "seed": pa.int64(), "clusters": pa.list_(_INT)},
    "variant_scores": {"variant": _TEXT, "seed": pa.int64(), **_SCORES},
    "splits": {"fraction": _REAL, "k": _INT, "trained": _ROWS, "labels": pa.list_(_INT), "clustered": _ROWS},
    "trials": {**_TRIAL, "clusters": pa.list_(_INT), "silhouette": _REAL},
    "protocol_scores": {
        **_TRIAL,
        **dict.fromkeys(["trained", "clustered", "k", "found"], _INT),
        **dict.fromkeys(["homogeneity", "completeness", "v_measure", "ari", "ami", "silhouette", "mean"], _REAL),
    },
    "closest_words": {"cluster": _INT, "words": pa.list_(_TEXT)},
    "curves": {**_EPOCH, **_SCORES},
    "retrieval": {
        "system": _TEXT,
        "precision": _REAL,
        "depth": _INT,
        "mu": _REAL,
        "beta": _REAL,
        "queries": _INT,
    },
    "raw_clusters": {**_DESCRIBED, "terms": pa.list_(_TEXT)},
    "traits": {
        **_ROW,
        "copy": pa.int64(),
        "wording": _INT,
        "non_answer": pa.bool_(),
        "remoteness": pa.float32(),
        "unusual": _REAL,
    },
    "clusters": {**_DESCRIBED, "theme": _INT, "aside": pa.bool_()},
    "themes": {"theme": _INT, "name": _TEXT, "size": pa.int64(), "examples": pa.list_(_TEXT)},
    "slices": {
        "column": _TEXT,
        "value": _TEXT,
        "kind": _TEXT,
        "id": _INT,
        "size": pa.int64(),
        **dict.fromkeys(["mean", "low", "high"], _REAL),
    },
    "shifts": {
        "kind": _TEXT,
        "id": _INT,
        "latest": pa.int64(),
        "baseline": pa.int64(),
        "p": _REAL,
        "flagged": pa.bool_(),
    },
    "unusual": {**_ROW, "text": _TEXT, "cluster": _INT, "score": pa.float32()},
    "map": {**_ROW, "x": pa.float32(), "y": pa.float32()},
    "quality": {"silhouette": _REAL, "coherence": _REAL},
    "changes": {
        "kind": _TEXT,
        "cluster": _INT,
        "name": _TEXT,
        "before": pa.int64(),
        "after": pa.int64(),
        "other": _INT,
    },
    "raw_mentions": {
        **_ROW,
        **_MENTION,
        **dict.fromkeys(["cleaned_start", "cleaned_end"], _INT),
        **dict.fromkeys(["likeness", "lean"], pa.float32()),
        "key": pa.int64(),
    },
    "mentions": {**_ROW, **_MENTION},
    "tallies": {
        "kind": _TEXT,
        "id": _INT,
        **dict.fromkeys(["mentions", "negative", "neutral", "positive"], pa.int64()),
        "quotations": pa.list_(pa.struct(dict.fromkeys(["why", "before", "words", "after"], _TEXT))),
    },
    "bursts": {
        "kind": _TEXT,
        "id": _INT,
        **dict.fromkeys(["start", "end"], pa.timestamp("s")),
        **dict.fromkeys(["count", "total"], pa.int64()),
        **dict.fromkeys(["expected", "p", "strength"], _REAL),
    },
    "raw_codes": {**_ROW, "id": _INT, "probability": pa.float32(), "predicted": pa.bool_(), "source": _TEXT},
    "code_fits": {**_ROW, "nearest": _INT, "likeness": pa.float32(), "coded": _TEXT},
    "codes": {**_ROW, **_CODE, "tone": _TEXT},
    "code_counts": {
        "code": _TEXT,
        "count": pa.int64(),
        **dict.fromkeys(["low", "high", "precision", "recall"], _REAL),
        "given": pa.int64(),
        "id": _INT,
        "theme": _TEXT,
    },
    "code_timeline": {"period": pa.timestamp("s"), "id": _INT, "size": pa.int64()},
    "proposed_codes": {"cluster": _INT, "name": _TEXT, "size": pa.int64(), "nearest": _INT},
    "written_names": {"kind": _TEXT, "id": _INT, "key": _TEXT, "name": _TEXT, "summary": _TEXT},
    "timeline": {"period": pa.timestamp("s"), "cluster": _INT, "size": pa.int64()},
}
SCHEMAS = {name: pa.schema(columns) for name, columns in _COLUMNS.items()}
# What `shoal assign` writes.
_LISTS = {"mentions": pa.list_(pa.struct(_MENTION)), "codes": pa.list_(pa.struct(_CODE))}
ASSIGNED = pa.schema(_COLUMNS["assignments"] | _LISTS)
