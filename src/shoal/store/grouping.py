"""Store a run's themes as they are before any edit."""

from pathlib import Path

from shoal.store.tables import read_about, read_table, write_table
from shoal.topics.theme_ids import Grouping


def write_grouping(grouping: Grouping, path: Path) -> None:
    about = {
        "max_themes": grouping.max_themes,
        "next_theme": grouping.next_theme,
        "cluster_mark": grouping.cluster_numbering,
        "theme_mark": grouping.theme_numbering,
    }
    write_table({"cluster": list(grouping.themes), "theme": list(grouping.themes.values())}, path, about)


def read_grouping(path: Path) -> Grouping:
    themes = {row["cluster"]: row["theme"] for row in read_table(path).to_pylist()}
    about = read_about(path)
    return Grouping(themes, about["max_themes"], about["next_theme"], about["cluster_mark"], about["theme_mark"])
