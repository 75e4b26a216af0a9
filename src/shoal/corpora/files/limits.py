"""Limits on the size of the inputs. Each is well above what real exports need."""

from shoal.errors import ShoalError

MAX_TEXT_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 10_000_000
MAX_FILE_BYTES = 20 << 30
MAX_LOADED_BYTES = 1 << 30  # For what cannot be streamed: a workbook, one JSON value, Parquet inside an archive.
MAX_SHEET_CELLS = 100_000_000  # From A1 to the last row and column in use.
MAX_SPARSE_SHEET_CELLS = 20_000_000  # The same, if fewer than one in twenty are filled.
MAX_NESTED_ARCHIVES = 3


def check_size(name: str, size: int, *, loaded_whole: bool = False) -> None:
    limit = MAX_LOADED_BYTES if loaded_whole else MAX_FILE_BYTES
    if size > limit:
        advice = " for a file that is loaded whole. Save it as CSV or JSON Lines, or split it"
        raise ShoalError(
            f"{name} holds more than {limit / 2**30:g} GiB once unpacked, which is the limit"
            f"{advice if loaded_whole else '. Split it'}."
        )
