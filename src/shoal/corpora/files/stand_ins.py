"""Write and read stand-ins, which replace an input that erased rows cannot be cut out of, such as a workbook.

A stand-in holds the input's other rows, as a zip with a Parquet file for each chunk. Versions hold it in place of the
input.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from shoal.corpora.files.chunk import Chunk

_METADATA_KEY = b"shoal.chunk"
_FIELDS = ("aliases", "text", "time", "date_order")  # the fields of a chunk that are kept in the Parquet metadata


def stand_in_content(chunks: Iterable[Chunk]) -> bytes:
    """The bytes of a stand-in for these chunks. The same rows always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, chunk in enumerate(chunks, start=1):
            metadata = json.dumps({"format": 1} | {field: getattr(chunk, field) for field in _FIELDS})
            member = io.BytesIO()
            pq.write_table(pa.table(chunk.columns, metadata={_METADATA_KEY: metadata}), member, compression="zstd")
            archive.writestr(zipfile.ZipInfo(f"{number:06}.parquet"), member.getvalue())
    return content.getvalue()


def with_stand_in_metadata(chunk: Chunk, schema: pa.Schema) -> Chunk:
    """Restore the fields that a stand-in keeps in its metadata. A chunk of any other Parquet file is unchanged."""
    metadata = json.loads((schema.metadata or {}).get(_METADATA_KEY, "{}"))
    return replace(chunk, **{field: metadata[field] for field in _FIELDS if field in metadata})
