"""Shoal's speed from a cold process, beside a peer in the same run.

    pip install bertopic py-cpuinfo
    python benchmarks/bertopic_speed.py MIRROR

On googlenews, the peer is BERTopic as it comes. On 2,000 patients' comments, `shoal cluster` (which also finds names,
mentions, tone and points, and writes a report) is set beside `Clusterer.fit`. All take turns, three times, and the
medians count. That leaves out what only a first run does: downloading the models, and compiling UMAP.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from coded import read_patients
from cpuinfo import get_cpu_info

from process import Cost, run_python

COMMENTS = 2000
INSTRUCTIONS = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")
SCRIPT = """
import sys
import pandas as pd
import {package}

texts = pd.read_csv(sys.argv[1])["text"].tolist()
pd.DataFrame(dict(text=texts, cluster={package}.{call})).to_csv(sys.argv[2])
"""
CLUSTERER = SCRIPT.format(package="shoal", call="Clusterer().fit_predict(texts)")
BERTOPIC = SCRIPT.format(package="bertopic", call="BERTopic().fit_transform(texts)[0]")
# `shoal cluster`, which also writes down the seconds that it spends in a transformer.
COMMAND = """
import sys, time
from shoal.cli import main
from shoal.vectors.transformer.quantised import QuantisedBert

pool, log = QuantisedBert.pool, open(sys.argv.pop(1), "w", buffering=1)

def timed(*arguments):
    started, vectors = time.perf_counter(), pool(*arguments)
    print(time.perf_counter() - started, file=log)
    return vectors

QuantisedBert.pool = timed
main()
"""


def take_turn(texts: pd.Series, with_peer: bool) -> pd.DataFrame:
    """Each program's cost, and the seconds of `shoal cluster` that are not encoding."""
    with TemporaryDirectory() as scratch:
        file, out, log, result = (Path(scratch, name) for name in ("texts.csv", "clusters.csv", "log", "result"))
        texts.rename("text").to_csv(file, index=False)
        costs = {
            "Clusterer": run_python("-c", CLUSTERER, file, out),
            "shoal cluster": run_python("-c", COMMAND, log, "cluster", file, "--out", result),
        }
        if with_peer:
            costs["BERTopic"] = run_python("-c", BERTOPIC, file, out)
        table = pd.DataFrame(costs.values(), index=costs, columns=Cost._fields)
        table.loc["shoal cluster", "not encoding"] = costs["shoal cluster"].seconds - np.loadtxt(log).sum()
        return table


def compare(title: str, texts: pd.Series, peer: str) -> None:
    table = pd.concat(take_turn(texts, peer == "BERTopic") for _ in range(3)).groupby(level=0, sort=False).median()
    seconds = table["seconds"]
    table[f"{peer} over this"], table[f"this over {peer}"] = seconds[peer] / seconds, seconds / seconds[peer]
    print(title, table.round(2).to_string(na_rep=""), sep="\n", flush=True)


if __name__ == "__main__":
    mirror, processor = Path(sys.argv[1]), get_cpu_info()
    print(processor["brand_raw"], "with", ", ".join(name for name in INSTRUCTIONS if name in processor["flags"]))
    compare("googlenews", pd.read_json(mirror / "googlenews/News", lines=True)["textCleaned"], "BERTopic")
    comments = read_patients(mirror)["feedback"].drop_duplicates().sample(COMMENTS, random_state=0)
    compare(f"{COMMENTS:,} comments", comments, "Clusterer")
