"""The columns of the batches that every reader yields."""

import pyarrow as pa

SCHEMA = pa.schema(
    [
        pa.field("id", pa.string(), nullable=False),
        pa.field("text", pa.string(), nullable=False),
        pa.field("label", pa.string()),
        pa.field("time", pa.timestamp("s")),  # In UTC if the file gave a zone.
        pa.field("extra", pa.map_(pa.string(), pa.string())),  # The user's other columns, as typed.
    ]
)

# The id of a text that `shoal forget` has emptied. The text keeps its row, so that the other rows keep their numbers.
ERASED = "(erased)"
