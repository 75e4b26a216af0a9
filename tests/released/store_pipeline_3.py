"""Write pipeline-3.tar.xz: what a Shoal whose dvc.yaml has format 3 stores, beyond what the earlier archives hold.

PYTHONPATH=tests:tests/released python tests/released/store_pipeline_3.py

That is a model with cleaning rules of version 2; a result with points, tones, drivers, the newer edits, a coded text
and a closed month; and a project with shards, params.yaml of format 2 and an erasure of format 2.
A released archive is never made again.
"""

import json
import os
import tarfile
from contextlib import chdir
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from store import portable

import shoal
from projects import ENV, Project, shoal_
from reviewing import Tab, reviewing
from shoal.corpora.public.hotel_reviews import write_reviews

SETTINGS = {"encoder": "none", "word2vec.dimensions": 8, "describe.map_texts": 20}
OPTIONS = ["-k", 6, "--id", "Id", "--time", "Date", "--by", "Hotel", "--rating", "Stars", "--period", "2026-05"]
OPTIONS += [word for key, value in SETTINGS.items() for word in ("--set", f"{key}={value}")]
NEW_TEXTS = ["The wifi didnâ€™t work", "Lovely breakfast", "We were charged twice"]
SECRET = "A parcel for Zebulon Quaver never came."
TABLES = ("texts", "assignments", "clusters", "themes", "mentions", "points", "point_texts", "counts", "drivers")


def store_tables(name, **where):
    Path("expected", name).mkdir(parents=True)
    for table in TABLES:
        shoal.read(table, **where).to_parquet(f"expected/{name}/{table}.parquet")


def store_model(reviews):
    model = shoal.Clusterer(6, settings=SETTINGS).fit(reviews["Review"])
    model.save("model")
    Path("expected.json").write_text(json.dumps({"texts": NEW_TEXTS, "clusters": model.predict(NEW_TEXTS).tolist()}))


def store_result():
    shoal_("cluster", "reviews.csv", "--out", "result", "--tone", *OPTIONS)
    edits = Path("result/edits.yaml")
    edits.write_text(
        "".join(line for line in edits.read_text().splitlines(True) if line.startswith(("format:", "ids:")))
        + "rename_points: {0: Reworded}\nset_aside_points: [1]\npoint_tones: {2: neutral}\n"
        + "new_clusters: {10000: Coffee}\nmove_texts: [{to: 10000, text: The coffee was cold.}]\n"
        + "tones: [{tone: neutral, text: The view was beautiful.}]\n"
    )
    with reviewing(Path("result").resolve()) as address:
        tab = Tab(address)
        tab.do("make_code", name="Wifi").raise_for_status()
        tab.code(tab.offer("check"), ["Wifi"], is_drawn=True).raise_for_status()
    shoal_("report", "result")
    shoal_("close", "2026-05", "result")
    store_tables("result", folder="result")
    params = Path("result/details/params.yaml")  # It must not name this machine's folders.
    params.write_text(params.read_text().replace(f"{Path.cwd()}/result/", ""))


def store_project():
    shoal_("init", "project", "reviews.csv", *OPTIONS)
    project = Project(Path("project").resolve())
    project.set(refresh__settle_seconds=0, refresh__gate__max_score_drop=None)
    project.commit()
    project.refresh()
    write_reviews(project.raw / "june.csv", [date(2026, 6, 1)])
    project.refresh()
    project.shoal("forget", "--id", "R2604-008", "--yes")
    for version in ("v1", "v2"):
        store_tables(version, folder=project.root, rev=version)


if __name__ == "__main__":
    os.environ.update(ENV)
    archive = Path(__file__).resolve().with_name("pipeline-3.tar.xz")
    with TemporaryDirectory() as folder, chdir(folder):
        write_reviews(Path("reviews.csv"), [date(2026, 4, 1), date(2026, 5, 1)])
        reviews = pd.read_csv("reviews.csv", keep_default_na=False)
        reviews.loc[7, "Review"] = SECRET
        reviews.to_csv("reviews.csv", index=False)
        store_model(reviews)
        store_result()
        store_project()
        with tarfile.open(archive, "x:xz") as tar:
            tar.add(".", filter=portable)
