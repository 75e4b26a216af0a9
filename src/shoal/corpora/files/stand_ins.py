"""A stand-in has the rows of an input from which erased rows could not be taken, such as a workbook, without those.

It is a zip of Parquet files, one for each chunk. Versions hold it in place of the input.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from shoal.corpora.files.chunk import Chunk

_KEY, _FIELDS = b"shoal.chunk", ("aliases", "text", "time", "date_order")  # what the input's own format said


def stand_in_content(chunks: Iterable[Chunk]) -> bytes:
    """The same rows always give the same bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for number, chunk in enumerate(chunks, start=1):
            about = json.dumps({"format": 1} | {field: getattr(chunk, field) for field in _FIELDS})
            pq.write_table(pa.table(chunk.columns, metadata={_KEY: about}), member := io.BytesIO(), compression="zstd")
            archive.writestr(zipfile.ZipInfo(f"{number:06}.parquet"), member.getvalue())
    return content.getvalue()


def as_in_the_original(chunk: Chunk, schema: pa.Schema) -> Chunk:
    """A chunk of a Parquet file, with what a stand-in's metadata adds to it."""
    about = json.loads((schema.metadata or {}).get(_KEY, "{}"))
    return replace(chunk, **{field: about[field] for field in _FIELDS if field in about})
