"""Arrow cannot pick rows from over 2 GiB of strings, unless their offsets have 64 bits."""

import pyarrow as pa
import pyarrow.parquet as pq

from shoal.report.rows import sample_texts
from shoal.store.tables import read_table, write_table


def test_texts_are_read_with_wide_offsets_and_stored_as_declared(tmp_path):
    path = tmp_path / "texts.parquet"
    write_table({"row": range(4), "id": list("abcd"), "text": ["late", " ", "slow", "late"]}, path)
    table = read_table(path)
    assert table["text"].type == pa.large_string()
    sample = sample_texts(table.append_column("time", pa.nulls(4, pa.timestamp("s"))), first=[2, 0], most=2)
    assert (sample.rows.tolist(), sample.texts) == ([2, 0], ["slow", "late"])
    write_table({name: table[name] for name in table.column_names}, path)
    assert pq.read_schema(path).field("text").type == pa.string()
