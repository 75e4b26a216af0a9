"""Score each fraction and algorithm of one protocol against the labels of the texts that it clustered."""

from shoal.evaluation.scores import measure
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_about, read_label_codes, stream_rows, write_rows


def main(settings: Settings, paths: Layout, name: str) -> None:
    labels, rows = read_label_codes(paths("labels", settings.protocols[name].corpus)), []
    splits = {split["fraction"]: split for split in stream_rows(paths("splits", name))}
    for trial in stream_rows(paths("trials", name)):
        split = splits[trial["fraction"]]
        sizes = {"trained": len(split["trained"]), "clustered": len(split["clustered"]), "k": split["k"]}
        scores = measure(labels[split["clustered"]], trial["clusters"], trial["silhouette"])
        rows.append({**trial, **sizes, "found": len(set(trial["clusters"]) - {-1}), **scores})
    write_rows(rows, paths("protocol_scores", name), read_about(paths("trials", name)))
