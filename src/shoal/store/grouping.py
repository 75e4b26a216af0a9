"""Store a run's themes as they are before any edit."""

from pathlib import Path

from shoal.store.tables import read_about, read_table, write_table
from shoal.topics.themes import Grouping


def write_grouping(grouping: Grouping, path: Path) -> None:
    about = {key: value for key, value in vars(grouping).items() if key != "themes"}
    write_table({"cluster": list(grouping.themes), "theme": list(grouping.themes.values())}, path, about)


def read_grouping(path: Path) -> Grouping:
    return Grouping({row["cluster"]: row["theme"] for row in read_table(path).to_pylist()}, **read_about(path))
