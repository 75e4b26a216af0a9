"""What every reader yields."""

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

ERASED = "(erased)"  # the id of a text that `shoal forget` has emptied. It keeps its row, so that no other moves.
