"""Store a corpus's texts, their other columns and their labels, and put the texts beside a run's clusters."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Ints
from shoal.progress import progress
from shoal.store.layout import Paths
from shoal.store.parquet import table_writer
from shoal.store.shards import shard_writer
from shoal.store.tables import read_table
from shoal.vectors.known import text_keys


def write_corpus(batches: Iterable[pa.RecordBatch], is_numbered: bool, paths: Paths, corpus: str) -> int:
    """Write the tables `texts`, `columns` and `labels`, and return the number of texts.

    A text's key is a hash of the text and its id. With `is_numbered` the ids are only positions, so the other columns
    are hashed instead. Two people who wrote the same then still have a record each, and one can be erased.
    """
    count = 0
    with (
        shard_writer(paths("texts", corpus)) as texts,
        shard_writer(paths("columns", corpus)) as columns,
        table_writer(paths("labels", corpus)) as labels,
        progress("Reading") as advance,
    ):
        for batch in batches:
            ids = pa.nulls(len(batch), pa.string()) if is_numbered else batch["id"]
            numbers = {"number": batch["id"].cast(pa.int64())} if is_numbered else {}
            time, extra = batch["time"], batch["extra"]
            row_keys = _keys(ids, batch["text"], time, _joined_extra(extra))
            keys = row_keys if is_numbered else _keys(ids, batch["text"])
            texts({"key": keys, "id": ids, "text": batch["text"], **numbers})
            columns({"key": row_keys, "time": time, "extra": extra})
            labels({"row": np.arange(count, count + len(batch)), "label": batch["label"]})
            count += len(batch)
            advance(len(batch))
    return count


def _keys(*columns: pa.Array) -> Ints:
    """Hash each row of the columns. The cells are joined with NUL, which no cell holds."""
    cells = (column.cast(pa.string()).fill_null("") for column in columns)
    return text_keys(pc.binary_join_element_wise(*cells, "\0").to_pylist())


def _joined_extra(extra: pa.MapArray) -> pa.Array:
    """Each row's other columns as one string, for hashing."""
    pairs = pc.binary_join_element_wise(extra.keys, extra.items.fill_null(""), "\0")
    return pc.binary_join(pa.ListArray.from_arrays(extra.offsets, pairs), "\0")


def read_raw_assignments(path: Path, texts: Path) -> pa.Table:
    """Read each text's row, id, text, cluster and confidence, by joining a run's table to the table `texts`."""
    table = read_table(path)
    if "text" in table.column_names:  # A table in format 1 holds the texts itself.
        return table
    ids_and_texts = read_table(texts, ["id", "text"])
    return table.add_column(1, "id", ids_and_texts["id"]).add_column(2, "text", ids_and_texts["text"])
