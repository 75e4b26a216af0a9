"""What a refresh costs beside the first version, and whether that and the clusters stay level over many.

    python benchmarks/unattended.py growth titles.parquet WORK
    python benchmarks/unattended.py year MIRROR WORK

growth: 100,000 titles, and then 1% more, twice. Storage is the bytes in DVC's cache.
Nothing leaves the remote, which is a folder, so its growth is what was uploaded.
year: the three health-news feeds, a week at a time for 60 refreshes, with a window of 26 weeks and `keep: 10`.
Every tenth version is compared, by NMI, with a fresh fit of its texts; so is a fresh fit with another seed.
Each command runs as a schedule's would, with the settings that `shoal init` writes. WORK must be new.
"""

import subprocess
import sys
import time
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import pandas as pd

import shoal
from process import Cost, run_python, run_shoal
from shoal.evaluation.scores import score
from shoal.run.result import open_results
from shoal.settings.models import Refresh
from shoal.store.encodings import read_encodings
from titles import OPTIONS, export_titles

REFRESHES, WINDOW, KEEP = 60, 182, 10
SCHEDULED = "from pathlib import Path; from shoal.project.refresh import refresh; refresh(Path.cwd(), scheduled=True)"


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file() and not file.is_symlink()) / 1e6


def start(first: pd.DataFrame, options: list[str], keep: int | None = None) -> None:
    first.to_csv("000.csv", index=False)
    run_shoal("init", "project", "000.csv", *options)
    (params := Path("project/params.yaml")).write_text(
        params.read_text().replace("keep: null", f"keep: {keep or 'null'}")
    )
    with chdir("project"):
        subprocess.run(
            [sys.executable, "-m", "dvc", "remote", "add", "-q", "--default", "store", "../remote"], check=True
        )
        subprocess.run(
            ["git", "-c", "user.name=B", "-c", "user.email=b@localhost", "commit", "-qam", "Set up"], check=True
        )


def refresh(number: int, new: pd.DataFrame | None, settle: bool) -> Cost:
    if new is not None:
        new.to_csv(f"project/data/raw/texts/{number:03}.csv", index=False)
    time.sleep(Refresh().settle_seconds * settle)  # A refresh waits until the newest file is this old.
    with chdir("project"):
        return run_python("-c", SCHEDULED)


def growth(titles: Path) -> None:
    table, steps = export_titles(titles, 102_000), []
    start(table[:100_000], OPTIONS)
    for number, new in enumerate([None, table[100_000:101_000], table[101_000:]]):
        steps.append(
            (refresh(number, new, True).seconds, megabytes(Path("project/.dvc/cache")), megabytes(Path("remote")))
        )
        print(
            f"v{number + 1}: {steps[-1][0]:.0f} s; the cache has {steps[-1][1]:.1f} MB, the remote {steps[-1][2]:.1f}",
            flush=True,
        )
    for before, after in pairwise(steps):
        ratios = after[0] / steps[0][0], *((after[place] - before[place]) / steps[0][place] for place in (1, 2))
        print("A refresh over the first version: time {:.3f}, cache {:.3f}, remote {:.3f}".format(*ratios))


def read_feeds(mirror: Path) -> pd.DataFrame:
    lines = [
        line
        for file in sorted(mirror.glob("health-news/*.txt"))
        for line in file.read_text("utf-8", "replace").split("\n")
    ]
    table = pd.DataFrame([line.split("|", 2) for line in lines if line], columns=["id", "time", "text"])
    return table.assign(time=pd.to_datetime(table["time"], format="%a %b %d %H:%M:%S +0000 %Y")).sort_values("time")


def agreement() -> str:
    result = open_results(Path("project")).run()
    table, vectors = result.table("raw_assignments"), read_encodings(result.path("encodings"))
    fresh, other = (shoal.Clusterer(random_state=seed).fit_predict(table["text"], vectors=vectors) for seed in (0, 1))
    ours, theirs = (score(fresh + 1, clusters)["nmi"] for clusters in (table["cluster"].to_numpy(), other))
    counts = f"{len(table):,} texts, {table['cluster'].nunique()} clusters ({len(set(fresh))} afresh)"
    return f"{counts}, NMI {ours:.3f} (another seed {theirs:.3f})"


def year(mirror: Path) -> None:
    table = read_feeds(mirror)
    weeks = REFRESHES - (pd.Timestamp("2015-03-14") - table["time"]).dt.days // 7
    start(table[weeks <= 0], ["--text", "text", "--id", "id", "--time", "time", "--window", str(WINDOW)], KEEP)
    refresh(0, None, False)
    costs = []
    for week in range(1, REFRESHES + 1):
        costs.append(refresh(week, table[weeks == week], False))
        if week % 10 == 0 or week == 1:
            cost = Cost(*pd.DataFrame(costs[-10:]).median())
            disk = f"project {megabytes(Path('project')):.0f} MB, remote {megabytes(Path('remote')):.0f} MB"
            print(f"Refresh {week}: lately {cost}; {disk}; {agreement()}", flush=True)


if __name__ == "__main__":
    part, data, work = {"growth": growth, "year": year}[sys.argv[1]], Path(sys.argv[2]).resolve(), Path(sys.argv[3])
    work.mkdir(parents=True)
    with chdir(work):
        part(data)
