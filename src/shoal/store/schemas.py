"""The columns of every table, and which of them are personal. docs/reference/tables.yaml explains them."""

from typing import Any, NamedTuple

import pyarrow as pa


class _Personal(NamedTuple):
    """The type of a column that can hold users' words, or from which they could be worked out. Erasure clears it."""

    type: pa.DataType


# The keys, in a table's metadata or in a JSON file, under which users' words can stand.
PERSONAL_KEYS = frozenset(["headings", "candidates", "unapplied_edits", "cleaner", "notes", "remarks", "examples"])

_TEXT = pa.string()  # never personal: one of Shoal's own words, or a code's name
_INT = pa.int32()
_REAL = pa.float64()
_PERSONAL_TEXT = _Personal(pa.string())
_PERSONAL_TEXT_LIST = _Personal(pa.list_(pa.string()))

# Types and groups of columns that several tables share.
_ROW = {"row": pa.int64()}
_ROWS = pa.list_(pa.int64())
_TEXTS = {**_ROW, "id": _PERSONAL_TEXT, "text": _PERSONAL_TEXT}
_ASSIGNED = {"cluster": _INT, "confidence": pa.float32()}
_PLACED = {**_TEXTS, **_ASSIGNED, "theme": _INT, "aside": _TEXT}
_RANGE = {"low": pa.int64(), "high": pa.int64(), "standing": _TEXT}
_FIGURES = {
    **dict.fromkeys(["count", "low", "high", "listed", "base"], pa.int64()),
    **dict.fromkeys(["share", "share_low", "share_high"], _REAL),
    "standing": _TEXT,
}
_MIX = {
    "mix_column": _TEXT,
    "mix_value": _PERSONAL_TEXT,
    "mix_before": _REAL,
    "mix_after": _REAL,
    "mix_is_all": pa.bool_(),
    "mix_people": pa.int64(),
}
_VECTORS = {**_ROW, "key": pa.int64(), "vector": _Personal(pa.binary())}
_MENTION = {"cluster": _INT, "start": _INT, "end": _INT, "tone": _TEXT}
_CODE = {"code": _TEXT, "probability": pa.float32(), "source": _TEXT}
_TRIAL = {"fraction": _REAL, "algorithm": _TEXT}
_SCORES = {"nmi": _REAL, "ari": _REAL, "acc": _REAL}
_EPOCH = {"seed": pa.int64(), "epoch": _INT, "loss": _REAL, "evidence": _REAL, "kept": pa.bool_()}

# The attention over one text: a list of sentences, each with a weight and a list of weighted pieces.
_PIECES = pa.list_(pa.struct({"text": _TEXT, "weight": pa.float32()}))
_SHADING = pa.list_(pa.struct({"weight": pa.float32(), "pieces": _PIECES}))
_DESCRIBED = {
    "cluster": _INT,
    "name": _PERSONAL_TEXT,
    "size": pa.int64(),
    **dict.fromkeys(["keywords", "examples", "borderline"], _PERSONAL_TEXT_LIST),
    "shading": _Personal(pa.list_(_SHADING)),
}

_COLUMNS: dict[str, dict[str, Any]] = {
    "texts": _TEXTS,
    "labels": {**_ROW, "label": _PERSONAL_TEXT},
    "training_labels": {**_ROW, "label": _PERSONAL_TEXT},
    "columns": {**_ROW, "time": _Personal(pa.timestamp("s")), "extra": _Personal(pa.map_(_TEXT, _TEXT))},
    "tokens": {**_ROW, "tokens": _Personal(pa.list_(_INT))},
    "cleaned": {**_ROW, "text": _PERSONAL_TEXT},
    "removed": {"kind": _TEXT, "passage": _PERSONAL_TEXT, "texts": pa.int64()},
    "vocabulary": {"term": _PERSONAL_TEXT, "spelling": _PERSONAL_TEXT},
    "encodings": _VECTORS,
    "parts": _VECTORS,
    "raw_assignments": {**_ROW, **_ASSIGNED},
    "assignments": {**_PLACED, "person": pa.int64(), "weight": _Personal(_REAL)},
    "grouping": {"cluster": _INT, "theme": _INT},
    "seeds": {"seed": pa.int64(), "seconds_per_epoch": _REAL, "clusters": pa.list_(_INT)},
    "epochs": {**_EPOCH, "clusters": pa.list_(_INT)},
    "text_vectors": {**_ROW, "vector": _Personal(pa.list_(pa.float32()))},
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
    "closest_words": {"cluster": _INT, "words": _PERSONAL_TEXT_LIST},
    "curves": {**_EPOCH, **_SCORES},
    "retrieval": {
        "system": _TEXT,
        "precision": _REAL,
        "depth": _INT,
        "mu": _REAL,
        "beta": _REAL,
        "queries": _INT,
    },
    "raw_clusters": _DESCRIBED,
    "traits": {
        **_ROW,
        "copy": pa.int64(),
        "wording": _INT,
        "non_answer": pa.bool_(),
        "remoteness": pa.float32(),
        "unusual": _REAL,
    },
    "clusters": {**_DESCRIBED, "theme": _INT, "aside": pa.bool_()},
    "themes": {"theme": _INT, "name": _PERSONAL_TEXT, "size": pa.int64(), "examples": _PERSONAL_TEXT_LIST},
    "counts": {
        "kind": _TEXT,
        "id": _INT,
        "measure": _TEXT,
        "column": _TEXT,
        "value": _PERSONAL_TEXT,
        "period": pa.timestamp("s"),
        **_FIGURES,
        **dict.fromkeys(["mean", "smallest", "largest"], _REAL),
    },
    "pack_lines": {
        "line": _INT,
        "kind": _TEXT,
        "id": _INT,
        "measure": _TEXT,
        "name": _PERSONAL_TEXT,
        "ranked_in": _TEXT,
        "quote": _PERSONAL_TEXT,
        **dict.fromkeys(["versus_before", "versus_year"], _INT),
        "is_told": pa.bool_(),
        **_MIX,
    },
    "pack_figures": {
        "line": _INT,
        **dict.fromkeys(["period", "column"], _TEXT),
        "value": _PERSONAL_TEXT,
        **_FIGURES,
        "rated": pa.int64(),
        **dict.fromkeys(["rating", "rating_error", "poor", "nps"], _REAL),
        "today": pa.int64(),
    },
    "drivers": {
        "kind": _TEXT,
        "id": _INT,
        "name": _PERSONAL_TEXT,
        "count": pa.int64(),
        **dict.fromkeys(["share", "effect", "low", "high", "impact", "nps_impact", "poor"], _REAL),
        **dict.fromkeys(["is_sure", "is_told"], pa.bool_()),
    },
    "slices": {
        "column": _TEXT,
        "value": _PERSONAL_TEXT,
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
        **dict.fromkeys(["latest_share", "baseline_share"], _REAL),
        **_RANGE,
        **_MIX,
    },
    "unusual": {**_ROW, "text": _PERSONAL_TEXT, "cluster": _INT, "score": pa.float32()},
    "map": {**_ROW, "x": pa.float32(), "y": pa.float32()},
    "quality": {"silhouette": _REAL, "coherence": _REAL},
    "changes": {
        "kind": _TEXT,
        "cluster": _INT,
        "name": _PERSONAL_TEXT,
        "before": pa.int64(),
        "after": pa.int64(),
        "other": _INT,
        **dict.fromkeys(["share_before", "share_after"], _REAL),
    },
    "raw_mentions": {
        **_ROW,
        **_MENTION,
        **dict.fromkeys(["cleaned_start", "cleaned_end"], _INT),
        **dict.fromkeys(["likeness", "lean", "neutral"], pa.float32()),
    },
    "leans": {**_ROW, "key": _Personal(pa.int64()), "lean": pa.float32()},
    "raw_points": {"point": _INT, "wording": _PERSONAL_TEXT, "tone": _TEXT, **_ROW},
    "raw_point_texts": {"point": _INT, **_ROW},
    "points": {"point": _INT, "cluster": _INT, "wording": _PERSONAL_TEXT, "tone": _TEXT, "count": pa.int64(), **_ROW},
    "point_texts": {"point": _INT, **_ROW},
    "mentions": {**_ROW, **_MENTION},
    "tallies": {
        "kind": _TEXT,
        "id": _INT,
        **dict.fromkeys(["mentions", "negative", "neutral", "positive"], pa.int64()),
        "quotations": _Personal(pa.list_(pa.struct(dict.fromkeys(["why", "before", "words", "after"], _TEXT)))),
    },
    "bursts": {
        "kind": _TEXT,
        "id": _INT,
        **dict.fromkeys(["start", "end"], pa.timestamp("s")),
        **dict.fromkeys(["count", "total"], pa.int64()),
        **dict.fromkeys(["expected", "p", "strength", "share", "usual_share"], _REAL),
        **_RANGE,
        **_MIX,
    },
    "raw_codes": {
        **_ROW,
        "id": _INT,
        "probability": pa.float32(),
        "predicted": pa.bool_(),
        "source": _TEXT,
        "decided": pa.bool_(),
    },
    "code_fits": {**_ROW, "nearest": _INT, "likeness": pa.float32(), "coded": _TEXT},
    "codes": {**_ROW, **_CODE, "tone": _TEXT},
    "code_counts": {
        "code": _TEXT,
        "count": pa.int64(),
        **dict.fromkeys(["low", "high", "precision", "recall"], _REAL),
        "given": pa.int64(),
        "id": _INT,
        "theme": _TEXT,
        "share": _REAL,
    },
    "code_timeline": {"period": pa.timestamp("s"), "id": _INT, "size": pa.int64()},
    "proposed_codes": {"cluster": _INT, "name": _PERSONAL_TEXT, "size": pa.int64(), "nearest": _INT},
    "written_names": {"kind": _TEXT, "id": _INT, "key": _TEXT, "name": _PERSONAL_TEXT, "summary": _PERSONAL_TEXT},
    "timeline": {"period": pa.timestamp("s"), "cluster": _INT, "size": pa.int64()},
}
SCHEMAS = {
    table: pa.schema({name: kind.type if isinstance(kind, _Personal) else kind for name, kind in columns.items()})
    for table, columns in _COLUMNS.items()
}
# The personal columns that only tables in format 1 have.
_PERSONAL_IN_FORMAT_1 = {"raw_assignments": ["id", "text"], "raw_mentions": ["key"], "raw_clusters": ["terms"]}
# The columns that an erasure clears, by table.
PERSONAL = {
    table: [name for name, kind in columns.items() if isinstance(kind, _Personal)]
    + _PERSONAL_IN_FORMAT_1.get(table, [])
    for table, columns in _COLUMNS.items()
}
# The schema of the table that `shoal assign` writes.
_LISTS = {"mentions": pa.list_(pa.struct(_MENTION)), "codes": pa.list_(pa.struct(_CODE))}
ASSIGN_OUTPUT_SCHEMA = pa.schema([*map(SCHEMAS["assignments"].field, _PLACED), *_LISTS.items()])
