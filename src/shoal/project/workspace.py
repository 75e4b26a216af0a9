"""A private copy of a project, in which stages run while the user's own files stay as they are."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from shoal.atomic import remove
from shoal.edits.file import ensure_edits
from shoal.errors import ShoalError
from shoal.formats import write_text
from shoal.git import git
from shoal.pipeline.definition import Stage, read_pipeline, shoals_stages
from shoal.pipeline.links import link_code, prepare_inputs
from shoal.pipeline.processes import Log, Processes
from shoal.pipeline.record import DvcRecord
from shoal.pipeline.runner import Graph, run_stages
from shoal.pipeline.upgrade import upgraded
from shoal.progress import say
from shoal.project.inputs import Watch, copy, snapshot
from shoal.run.erasures import write_fingerprints
from shoal.run.storage import storage_config
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, PIPELINE, load_settings, parse_settings
from shoal.store.layout import CLOSED, CODED, EDITS, LOCK, PREVIOUS, PRIVATE, RAW, Layout

DEFINITION = (PARAMS, PIPELINE, ".dvcignore")

# Presents a stage while it runs: on the terminal, or as a Prefect task. It must call its second argument, which runs
# the stage, with the function that logs the stage's lines.
Show = Callable[[Stage, Callable[[Log], None]], None]


def print_stage(stage: Stage, run: Callable[[Log], None]) -> None:
    """Run a stage, and print its name and its output."""
    say(stage.name)
    run(lambda line: say(f"  {stage.name}: {line}"))


@dataclass(frozen=True)
class Definition:
    """The files that define the pipeline, and their settings: from a commit, or from the folder if `commit` is None."""

    commit: str | None
    files: dict[str, str]
    settings: Settings


def read_definition(root: Path, commit: str | None) -> Definition:
    """Read a project's definition, upgraded in memory to this release."""
    files = {
        name: git(root, "show", f"{commit}:{name}") + "\n" if commit else (root / name).read_text(encoding="utf-8")
        for name in DEFINITION
    }
    files = upgraded(files)
    return Definition(commit, files, parse_settings(files[PARAMS].encode(), PARAMS))


@dataclass(frozen=True)
class Workspace:
    """A locked folder under .shoal/, into which a project is copied so that its stages can run there."""

    project: Path
    root: Path
    lock: int  # a file descriptor
    watch: Watch = field(default_factory=Watch)  # of all that has been copied in

    def processes(self) -> Processes:
        return Processes(self.root, self.lock)

    def fill(self, definition: Definition) -> None:
        """Write the project's definition, and copy the inputs that no stage downloads."""
        for entry in self.root.iterdir():
            if entry.name not in (PRIVATE, ".dvc", "data", "reports"):
                remove(entry)
        pipeline = read_pipeline(definition.files[PIPELINE])
        if pipeline["stages"].keys() != shoals_stages(pipeline).keys() or pipeline["vars"][1:]:
            self._copy_tracked_files(definition.commit)
        for name, content in definition.files.items():
            write_text(content, self.root / name)
        ensure_edits(self.project / EDITS)
        for name in (EDITS, CODED, CLOSED):  # Like the texts, they count without a commit.
            self.take(Path(name))
        settings = definition.settings
        for kind, setting in {"codebook": settings.codes.codebook, "template": settings.report.template}.items():
            if setting:
                file = Layout(self.project).own_file(setting)
                self.watch.add([file])
                if not file.is_file():
                    raise ShoalError(f"There is no {kind} at {file}.")
        for name in settings.own_files:  # These too count without a commit.
            self.take(Path(name))
        cache = "".join(f"{key} = '''{value}'''\n" for key, value in storage_config(self.project)["cache"].items())
        write_text(f"[core]\nno_scm = true\n[cache]\n{cache}", self.root / ".dvc/config")
        link_code(self.root)
        write_fingerprints(self.project, self.root)
        # A killed DVC leaves its rwlock behind, and takes it for live if another process has since got its PID.
        tracked = [*self.root.glob("data/*.dvc"), *self.root.glob("data/raw/*.dvc")]
        for stale in (LOCK, PREVIOUS, Path(".dvc/tmp/rwlock"), *tracked):
            remove(self.root / stale)
        for corpus in settings.own_corpora:
            source = Layout(self.project).raw(corpus)
            self.watch.add([source])
            snapshot(source, Layout(self.root).raw(corpus), settings.refresh.settle_seconds)

    def take(self, path: Path) -> None:
        """Copy a file or folder from the project, and watch the original for changes."""
        self.watch.add([self.project / path])
        copy(self.project / path, self.root / path)

    def run(
        self,
        processes: Processes,
        jobs: int,
        show: Show,
        choose: Callable[[Graph], Graph] = dict,
        on_new_inputs: Callable[[Stage], None] = lambda _: None,
    ) -> DvcRecord:
        """Run the stale stages, in the part of the graph that `choose` returns."""
        prepare_inputs(self.root, load_settings(self.root))
        with closing(DvcRecord(self.root, on_new_inputs)) as record:
            for leftover in record.leftovers(self.root):
                remove(self.root / leftover)
            graph = choose(record.graph())
            for path in self.own_inputs(record):
                if path.parts[0] == "data" or not (self.root / path).exists():  # Otherwise git supplied it.
                    self.take(path)
            run_stages(graph, lambda stage: show(stage, partial(processes.perform, stage)), record, jobs)
        return record

    @staticmethod
    def own_inputs(record: DvcRecord) -> list[Path]:
        """The paths that only the user's own stages read, such as their scripts."""
        user_stages = [stage for stage in record.graph() if not stage.is_shoals]
        shoal_stages = [stage for stage in record.graph() if stage.is_shoals]
        supplied = [*record.inputs(shoal_stages), RAW, Path(PRIVATE)]
        return [path for path in record.inputs(user_stages) if not any(map(path.is_relative_to, supplied))]

    def _copy_tracked_files(self, commit: str | None) -> None:
        """Copy in every file that git tracks. A user's stage may need any, such as a module that its script imports."""
        if commit:
            index = {"GIT_INDEX_FILE": str(self.root / "index")}
            git(self.project, "read-tree", commit, env=index)
            git(self.project, "checkout-index", "--all", "--force", f"--prefix={self.root}/", env=index)
            remove(self.root / "index")
        else:
            for name in filter(None, git(self.project, "ls-files", "-z").split("\0")):
                self.take(Path(name))


@contextmanager
def locked_workspace(project: Path, name: str) -> Iterator[Workspace]:
    """Lock the workspace of this name and yield it, waiting if it is in use. A dead process's lock frees itself."""
    root = project.resolve() / PRIVATE / name
    root.mkdir(parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another {name} of this project to end.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield Workspace(project.resolve(), root, lock.fileno())
