"""Compare what Shoal reads today with the tables that an archive in tests/released kept."""

import pandas as pd

import shoal


def assert_holds(file, **where):
    """Later releases may add columns."""
    then = pd.read_parquet(file)
    pd.testing.assert_frame_equal(shoal.read(file.stem, **where)[then.columns], then)
