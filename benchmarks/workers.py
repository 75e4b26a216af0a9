"""A project's first version with two Dask workers on this machine, against the same with none.

    python benchmarks/workers.py titles.parquet WORK [--texts 20000]

Each is timed under `dvc repro`, and under `shoal serve` from its start to the version. WORK must be new.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

from distributed import LocalCluster

import shoal
from process import run, run_shoal
from titles import OPTIONS, export_titles


def repro(scheduler: str) -> None:
    run(sys.executable, "-m", "dvc", "repro", SHOAL_SCHEDULER=scheduler)


def serve(scheduler: str) -> None:
    command = [sys.executable, "-c", "from shoal.cli import main; main()", "serve"]
    with subprocess.Popen(command, env=os.environ | {"SHOAL_SCHEDULER": scheduler}, stdout=sys.stderr) as server:
        try:
            while not subprocess.check_output(["git", "tag", "--list", "v1"]):
                if server.poll() is not None:
                    sys.exit("`shoal serve` ended with no version.")
                time.sleep(0.5)
        finally:
            server.terminate()


def start(project: str) -> None:
    run_shoal("init", project, "titles.csv", *OPTIONS)
    params = Path(project, "params.yaml")
    params.write_text(params.read_text().replace("0 2 * * *", "* * * * * */5"))
    run("git", "-C", project, "-c", "user.name=B", "-c", "user.email=b@localhost", "commit", "-qam", "Set up")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("titles", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--texts", type=int, default=20_000)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True)
    export_titles(arguments.titles, arguments.texts).to_csv(arguments.work / "titles.csv", index=False)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, chdir(arguments.work):
        for command in (repro, serve):
            seconds, tables = [], []
            for name, scheduler in {"alone": "", "dask": cluster.scheduler_address}.items():
                start(project := f"{command.__name__}-{name}")
                with chdir(project):
                    started = time.perf_counter()
                    command(scheduler)
                    seconds.append(time.perf_counter() - started)
                    tables.append(shoal.read("assignments"))
            print(
                f"{command.__name__}: {seconds[0]:.0f} s alone, {seconds[1]:.0f} s with the workers "
                f"({seconds[1] / seconds[0]:.2f}). Equal assignments: {tables[0].equals(tables[1])}",
                flush=True,
            )


if __name__ == "__main__":
    main()
