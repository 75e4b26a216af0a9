"""A private copy of a project, in which stages run while the user's own files stay as they are."""

import fcntl
import json
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import TopologicalSorter
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from shoal.artefacts.edits import ensure_edits
from shoal.artefacts.files import write_text
from shoal.artefacts.layout import Layout
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.inputs import snapshot
from shoal.project.links import PRIVATE, link_code
from shoal.project.tools import DVC, NO_DVC_TELEMETRY, dvc, environment, git, kill_children_in
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, PIPELINE

DEFINITION = (PARAMS, PIPELINE, ".dvcignore")
LOCK = Path("dvc.lock")

Log = Callable[[str], None]


def read_definition(root: Path, commit: str | None) -> dict[str, str]:
    """The files that say what runs: those of a commit, or of the folder."""
    if commit:
        return {name: git(root, "show", f"{commit}:{name}") + "\n" for name in DEFINITION}
    return {name: (root / name).read_text(encoding="utf-8") for name in DEFINITION}


@dataclass(frozen=True)
class Workspace:
    project: Path
    root: Path
    lock: int  # a file descriptor

    def fill(self, files: Mapping[str, str], settings: Settings) -> None:
        """Write the project's definition, and copy the inputs that no stage downloads."""
        for name, content in files.items():
            write_text(content, self.root / name)
        ensure_edits(Layout(self.root).edits)
        cache = dvc(self.project, "cache", "dir")
        config = f"{NO_DVC_TELEMETRY}no_scm = true\n[cache]\ndir = '''{cache}'''\n"
        write_text(config, self.root / ".dvc/config")
        link_code(self.root)
        for leftover in [*self.root.glob("data/*.dvc"), *self.root.glob("data/raw/*.dvc")]:
            leftover.unlink()
        shutil.rmtree(self.root / "data/previous", ignore_errors=True)
        # A killed DVC leaves its rwlock behind, and takes it for live if another process has since got its number.
        for stale in (LOCK, f"{PRIVATE}/checked", ".dvc/tmp/rwlock"):
            (self.root / stale).unlink(missing_ok=True)
        for corpus in settings.own_corpora:
            snapshot(Layout(self.project).raw(corpus), Layout(self.root).raw(corpus), settings.refresh.settle_seconds)

    def stale_stages(self) -> Iterator[dict[str, list[Any]]]:
        """Groups of stages that can run side by side, with DVC's reasons. Run each before asking for the next."""
        order: TopologicalSorter[str] = TopologicalSorter()
        for before, after in re.findall(r'"(.+)" -> "(.+)"', dvc(self.root, "dag", "--dot")):
            order.add(after, before)
        order.prepare()
        status, is_first = None, not (self.root / LOCK).exists()  # With no lock, every stage has to run.
        while ready := order.get_ready():
            status = json.loads(dvc(self.root, "status", "--json")) if status is None else status
            if stale := {stage: status[stage] for stage in sorted(ready) if stage in status}:
                yield stale
                status = status if is_first else None
            order.done(*ready)

    def run_stage(self, stage: str, log: Log) -> None:
        command = [*DVC, "--wait-for-lock", "repro", "--single-item", stage]
        lines: list[str] = []
        # DVC inherits the lock, so it is held for as long as any of this refresh is at work.
        with subprocess.Popen(
            command,
            cwd=self.root,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            pass_fds=[self.lock],
        ) as process:
            try:
                for line in map(str.rstrip, process.stdout or ()):
                    if line and not _DVC_CHATTER.match(line):
                        lines.append(line)
                        log(line)
            except BaseException:
                kill_children_in(self.root)
                raise
        if process.returncode:
            causes = [line.removeprefix("Error: ") for line in lines if line.startswith("Error: ")] or lines[-5:]
            raise ShoalError(f"The stage {stage} failed: " + "\n".join(causes))


_DVC_CHATTER = re.compile(
    r"> python|Running stage|\w+ing lock file|Use `dvc push`|WARNING: .* is empty|ERROR: .* exited with 2"
)


@contextmanager
def open_workspace(project: Path, name: str) -> Iterator[Workspace]:
    """Wait until nobody else uses it. The system frees the lock of a process that dies."""
    root = project.resolve() / PRIVATE / name
    root.mkdir(parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another {name} of this project to end.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield Workspace(project.resolve(), root, lock.fileno())


# Runs the named stages, which are independent. A flow has its own, which makes each stage a task.
Runner = Callable[[Workspace, Sequence[str]], None]


def threaded_runner(jobs: int) -> Runner:
    def run(workspace: Workspace, stages: Sequence[str]) -> None:
        def run_one(stage: str) -> None:
            say(stage)
            workspace.run_stage(stage, lambda line: say(f"  {stage}: {line}" if jobs > 1 else f"  {line}"))

        with ThreadPool(jobs) as pool:
            pool.map(run_one, stages, chunksize=1)

    return run
