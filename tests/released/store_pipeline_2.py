"""Write pipeline-2.tar.xz: what a Shoal whose dvc.yaml has format 2 stores, beyond what format-1.tar.xz holds.

PYTHONPATH=tests:tests/released python tests/released/store_pipeline_2.py

That is a coder, a model with a cleaner and an overview, a result with codes, mentions and bursts, and a project with
a source, coded.yaml, an erasure, and packed and thinned versions. A released archive is never made again.
"""

import json
import os
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from store import NEW_TEXTS, portable

import shoal
from planted import TOPICS, planted
from projects import ENV, Project, shoal_

TEXTS, LABELS = planted(40)
SIGNATURE = "\nThis message was sent by the Northfield Timber help desk, and may be confidential to its reader."
CODEBOOK = "name,description\n" + "".join(f"{name},{TOPICS[name]}\n" for name in ("billing", "login", "delivery"))
SETTINGS = {"encoder": "none", "word2vec.dimensions": 8, "describe.map_texts": 20}
OPTIONS = ["-k", 3, "--id", "Id", "--time", "Day", "--codebook", "codes.csv", "--coded", "Codes"]
OPTIONS += [word for key, value in SETTINGS.items() for word in ("--set", f"{key}={value}")]
SECRET = "parcel for Zebulon Quaver"
TABLES = ("assignments", "clusters", "themes", "mentions", "codes", "code_counts", "bursts")


def store_models():
    texts = [text + SIGNATURE for text in NEW_TEXTS]
    model = shoal.Clusterer(3, settings=SETTINGS).fit(text + SIGNATURE for text in TEXTS)
    coder = shoal.Coder("codes.csv", settings={"encoder": "none", "word2vec.dimensions": 8}).fit(
        TEXTS, [[label] for label in LABELS]
    )
    model.save("model")
    coder.save("coder")
    found = {"clusters": model.predict(texts).tolist(), "names": model.clusters_["name"].tolist()}
    found |= {"codes": list(coder.predict(texts)), "chances": coder.predict_proba(texts).tolist()}
    Path("expected.json").write_text(json.dumps({"texts": texts, **found}))


def store_result_and_project():
    table = pd.DataFrame({"Subject": TEXTS, "Codes": LABELS}).rename_axis("Id").reset_index()
    table["Day"] = pd.Timestamp("2026-01-05") + pd.to_timedelta(7 * (table.index % 6), "D")
    table.loc[table["Codes"] == "login", "Day"] = pd.Timestamp("2026-01-19")
    table.loc[40:, "Codes"], table.loc[7, "Subject"] = None, SECRET
    Path("feed").mkdir()
    table[:90].to_csv("feed/0.csv", index=False)
    table.drop(7).to_csv("all.csv", index=False)
    shoal_("cluster", "all.csv", "--out", "result", *OPTIONS)
    params = Path("result/details/params.yaml")  # It names the codebook by this machine's path.
    params.write_text(params.read_text().replace(str(Path.cwd()), "/elsewhere"))

    os.environ["FEED"] = Path("feed").resolve().as_uri()
    shoal_("init", "project", "env:FEED", *OPTIONS)
    project = Project(Path("project").resolve())
    project.set(refresh__settle_seconds=0, refresh__pack_above=0, refresh__keep=2)
    entry = {"text": TEXTS[50], "codes": [LABELS[50]], "id": "50"}
    (project.root / "coded.yaml").write_text(f"format: 1\ncoded:\n  - {json.dumps(entry)}\n")
    project.commit()
    project.refresh()
    for start in (90, 100, 110):
        table[start : start + 10].to_csv(f"feed/{start}.csv", index=False)
        project.refresh()
    project.shoal("forget", "--id", 7, "--yes")
    for version in ("v1", "v3", "v4"):
        Path("expected", version).mkdir(parents=True)
        for name in TABLES:
            shoal.read(name, rev=version, folder=project.root).to_parquet(f"expected/{version}/{name}.parquet")


if __name__ == "__main__":
    os.environ.update(ENV)
    archive = Path(__file__).resolve().with_name("pipeline-2.tar.xz")
    with TemporaryDirectory() as folder, chdir(folder):
        Path("codes.csv").write_text(CODEBOOK)
        store_models()
        store_result_and_project()
        with tarfile.open(archive, "x:xz") as tar:
            tar.add(".", filter=portable)
