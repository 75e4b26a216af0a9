"""Random Stack Exchange titles as a user's export: with an id, a site, and a made-up time, five minutes apart."""

from pathlib import Path

import pandas as pd

OPTIONS = ["--text", "title", "--id", "id", "--time", "date", "--by", "site"]


def export_titles(titles: Path, count: int) -> pd.DataFrame:
    table = pd.read_parquet(titles).sample(count, random_state=0, ignore_index=True)
    times = pd.Timestamp("2025-01-01") + pd.to_timedelta(table.index * 5, "min")
    return table.assign(id=table.index, date=times.strftime("%Y-%m-%d %H:%M"))
