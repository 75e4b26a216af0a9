"""Read what the code stage stored, in any format."""

from typing import Any

import pandas as pd

from shoal.coding.tables import PICKED
from shoal.store.layout import Paths, path_if_stored
from shoal.store.tables import read_about, read_table


def read_raw_codes(paths: Paths, corpus: str) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]] | None:
    """The `raw_codes` and `code_fits` tables and their metadata, or None if the corpus was not coded."""
    if not (path := path_if_stored(paths, "raw_codes", corpus)):
        return None
    raw, fits = (read_table(table).to_pandas() for table in (path, paths("code_fits", corpus)))
    if "decided" not in raw:  # Format 1 counted rows as drawn at random if they only looked so.
        raw["decided"] = fits["coded"].notna().to_numpy()[raw["row"]]
        fits["coded"] = fits["coded"].mask(fits["coded"].notna() & (not read_about(path)["is_declared"]), PICKED)
    return raw, fits, read_coding(paths, corpus)


def read_coding(paths: Paths, corpus: str) -> dict[str, Any]:
    """The metadata of the raw codes. That of format 1 is converted to the current keys."""
    about: dict[str, Any] = read_about(paths("raw_codes", corpus))
    if "unused" in about:
        about |= {"unchecked": about.pop("unused"), "columns": list(filter(None, [about.pop("column")]))}
        about |= {"has_skips": False, "may_be_random": not about.pop("is_declared"), "question": None}
    return about
