"""Write format-N.tar.xz: a model of each method, a result folder and a project, as this Shoal stores them.

PYTHONPATH=tests python tests/released/store.py

Run it once for each new format. An archive that has been released is never made again.
"""

import json
import os
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import shoal
from planted import TOPICS, planted
from projects import ENV, shoal_
from shoal.formats import FORMAT
from shoal.methods.registry import METHODS, get_method

TEXTS, LABELS = planted(30)
NEW_TEXTS = ["Refunds for these invoices!", "my password was reset", "Delayed parcels", "", *planted(3, seed=1)[0]]
TINY = {"word2vec.dimensions": 8}
NARROW = {
    **{name: {"hidden": [16], "dimensions": 4} for name in ("dec", "vade", "stc")},
    "clustergan": {"hidden": [16], "noise_dimensions": 4},
    "attention": {"hidden": 4},
}
OPTIONS = ["-k", 3, "--id", "Id", "--label", "Topic", "--time", "Day", "--by", "Region"]
OPTIONS += ["--set", "encoder=none", "--set", "word2vec.dimensions=8"]
EDITS = "format: 1\nrename_clusters: {1: Mine}\nset_aside_texts: [Sent from my phone]\n"
LOCAL = (".shoal", "tmp", "hooks", "logs", "index")  # These hold this machine's paths and times.


def own_vectors(texts):
    """How many words of each topic a text has."""
    return np.array(
        [[sum(word in text.lower() for word in words.split()) for words in TOPICS.values()] for text in texts]
    )


def store_model(name, model, **fitting):
    model.fit(TEXTS, **fitting).save(f"models/{name}")
    if not get_method(model.method).assigns:
        return {"clusters": None}
    vectors = own_vectors(NEW_TEXTS) if "vectors" in fitting else None
    return {
        "vectors": None if vectors is None else vectors.tolist(),
        "clusters": model.predict(NEW_TEXTS, vectors).tolist(),
        "scores": model.transform(NEW_TEXTS, vectors).tolist(),
    }


def store_models():
    expected = {}
    for name in METHODS:
        model = shoal.Clusterer(3, method=name, settings=TINY | NARROW.get(name, {}))
        expected[name] = store_model(name, model, y=LABELS)
    expected["blend-none"] = store_model("blend-none", shoal.Clusterer(3, settings=TINY | {"encoder": "none"}))
    expected["blend-own"] = store_model("blend-own", shoal.Clusterer(3), vectors=own_vectors(TEXTS))
    Path("expected.json").write_text(json.dumps({"texts": NEW_TEXTS, "models": expected}))


def store_result_and_project():
    table = pd.DataFrame({"Subject": [*TEXTS, "n/a", "Sent from my phone"], "Topic": [*LABELS, None, None]})
    table = table.assign(Id=table.index, Region=np.resize(["north", "south"], len(table)))
    table["Day"] = pd.Timestamp("2026-01-05") + pd.to_timedelta(table.index // 23 * 7, "D")
    table[:70].to_csv("first.csv", index=False)
    table[70:].to_csv("second.csv", index=False)

    shoal_("cluster", "first.csv", "--out", "result", *OPTIONS)
    Path("result/edits.yaml").write_text(EDITS)
    shoal_("cluster", "first.csv", "second.csv", "--out", "result", "--previous", "result")

    shoal_("init", "project", "first.csv", *OPTIONS)
    with chdir("project"):
        shoal_("run")
        table[70:].to_csv("data/raw/texts/second.csv", index=False)
        Path("edits.yaml").write_text(EDITS)
        shoal_("run")


def portable(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name in LOCAL else member


if __name__ == "__main__":
    os.environ.update(ENV)
    archive = Path(__file__).resolve().with_name(f"format-{FORMAT}.tar.xz")
    with TemporaryDirectory() as folder, chdir(folder):
        store_models()
        store_result_and_project()
        with tarfile.open(archive, "x:xz") as tar:
            tar.add(".", filter=portable)
