"""What no edit changes about one run: its quality, its map, and the grouping of its clusters into themes."""

from shoal.artefacts.grouping import write_grouping
from shoal.artefacts.layout import Layout
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import write_rows, write_table
from shoal.results.edits import read_clustered, read_sample
from shoal.settings.models import Settings
from shoal.topics.map import map_texts
from shoal.topics.quality import measure_quality
from shoal.topics.themes import group_clusters


def main(settings: Settings, paths: Layout, name: str) -> None:
    clustered, previous = read_clustered(settings.runs[name], paths, name), read_previous(paths.previous(name))
    distinct = clustered.distinct(clustered.clusters)
    sample, mapped, vectors = read_sample(paths("text_vectors", name), settings.describe.map_texts)

    write_rows([measure_quality(distinct, clustered.clusters, sample)], paths("quality", name))
    x, y = map_texts(vectors, distinct.vectors_of(mapped)).T
    write_table({"row": mapped, "x": x, "y": y}, paths("map", name))
    grouping = group_clusters(clustered, distinct, settings.describe.themes, previous.grouping() if previous else None)
    write_grouping(grouping, paths("grouping", name))
