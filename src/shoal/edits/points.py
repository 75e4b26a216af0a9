"""Apply the user's edits to points."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shoal.arrays import Ints
from shoal.edits.apply import Corrections


def edit_points(
    points: pd.DataFrame, texts: pd.DataFrame, corrections: Corrections, clusters: Ints, tones: Mapping[int, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Apply the edits to the raw tables, and return `points`, without its counts, and `point_texts`.

    `clusters` has each text's cluster, or -1 if the text does not count. `tones` has those that people gave, by row:
    such a text makes no point of another tone.
    """
    edits = corrections.edits
    points = points.dropna(subset="wording").astype({"tone": object}).set_index("point")

    def exists(point: int, outcome: str) -> bool:
        return corrections.has_point(f"Point {point} is not {outcome}", point in points.index)

    for point, tone in edits.point_tones.items():
        if exists(point, f"made {tone}"):
            points.loc[point, "tone"] = tone
    texts = texts[texts["point"].isin(points.index) & (clusters[texts["row"].to_numpy(int)] >= 0)]
    text_tones, point_tones = texts["row"].map(tones), texts["point"].map(points["tone"])
    texts = texts[text_tones.isna() | point_tones.isna() | (text_tones == point_tones)]
    merged_into: dict[int, int] = {}
    for group in edits.merge_points:
        present = [
            point for point in dict.fromkeys(merged_into.get(one, one) for one in group) if exists(point, "merged")
        ]
        for point in present[1:]:
            if {points["tone"][point], points["tone"][present[0]]} == {"negative", "positive"}:
                corrections.unapplied.append(
                    f"Point {point} is not merged into {present[0]}: their tones are opposite."
                )
                continue
            merged_into = {old: present[0] if new == point else new for old, new in merged_into.items()}
            merged_into[point] = present[0]
            points = points.drop(point)
    texts = texts.assign(point=texts["point"].replace(merged_into))
    for point, wording in edits.rename_points.items():
        if point not in merged_into and exists(point, f'reworded "{wording}"'):
            points.loc[point, "wording"] = wording
    aside = [point for point in edits.set_aside_points if point not in merged_into and exists(point, "set aside")]
    texts = texts[~texts["point"].isin(aside)].drop_duplicates()
    clusters_by_point = pd.Series(clusters[texts["row"].to_numpy(int)]).groupby(texts["point"].to_numpy())
    points = points.assign(cluster=clusters_by_point.agg(lambda ids: np.bincount(ids).argmax())).dropna(
        subset="cluster"
    )
    return points.astype({"cluster": int}).reset_index(), texts
