"""DVC's record of a folder, kept in this process by the calls that `dvc repro` makes around each command."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from shoal.errors import ShoalError
from shoal.pipeline.definition import Stage
from shoal.pipeline.links import READ_WHOLE
from shoal.pipeline.runner import Graph, Record
from shoal.run.storage import LostError, Storage
from shoal.settings.params import PIPELINE, parse_values, write_yaml

_one_at_a_time = RLock()  # DVC is not made for threads, and finds files from the working folder.


@contextmanager
def using_dvc(root: Path) -> Iterator[None]:
    """DVC stays silent, and its refusals become Shoal's errors."""
    from dvc.exceptions import DvcException

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    try:
        with _one_at_a_time, chdir(root):
            yield
    except DvcException as error:
        raise ShoalError(f"DVC failed in {root}: {error}") from None


class DvcRecord(Record):
    """`on_new_inputs` is called before a stage runs whose command, settings or dependencies have changed."""

    def __init__(self, root: Path, on_new_inputs: Callable[[Stage], None] = lambda _: None) -> None:
        from dvc.repo import Repo
        from dvc.repo.reproduce import get_active_graph

        self.root, self._on_new_inputs, self._unwritten = root, on_new_inputs, list[Any]()
        with using_dvc(root):
            self._repo = Repo(str(root))
            self._graph = get_active_graph(self._repo.index.graph)
        own = [each for each in self._repo.index.stages if Path(each.path) == root / PIPELINE]
        self._stages = {_as_stage(each, root): each for each in own}

    def graph(self) -> Graph:
        ours = {theirs: stage for stage, theirs in self._stages.items()}
        return {stage: [ours[each] for each in self._graph[theirs] if each in ours] for theirs, stage in ours.items()}

    def begin(self, stage: Stage) -> bool:
        from dvc.stage.cache import RunCacheNotFoundError

        with using_dvc(self.root), self._repo.lock:
            if not (theirs := self._stages[stage]).changed():
                return False
            if theirs.frozen:
                theirs.checkout(force=True)
            else:
                if theirs.changed_stage() or theirs.changed_deps():
                    self._on_new_inputs(stage)
                theirs.remove_outs()
                try:
                    self._repo.stage_cache.restore(theirs)
                except RunCacheNotFoundError:
                    return True
                if not self._is_sound(theirs):
                    theirs.remove_outs()
                    return True
        self.end(stage)
        return False

    def end(self, stage: Stage) -> None:
        theirs = self._stages[stage]
        with using_dvc(self.root), self._repo.lock:
            theirs.save(run_cache=all(out.use_cache or out.is_metric or out.is_plot for out in theirs.outs))
            theirs.commit(relink=False)  # Linking would put a damaged copy from the cache in a sound one's place.
        self._unwritten.append(theirs)

    def _is_sound(self, stage: Any) -> bool:
        """Whether the outputs that DVC took from its cache are what it believes them to be. It does not look."""
        storage = Storage(self.root)
        try:
            for out in (out for out in stage.outs if out.use_cache):
                for file in storage.recorded(Path(out.fs_path).relative_to(self.root), out.get_hash().value).items():
                    storage.fetch(*file)
        except LostError:
            return False
        return True

    def close(self) -> None:
        """Write dvc.lock. DVC would after every stage, which takes longer than most stages do."""
        with using_dvc(self.root), self._repo:
            lock, names = self.root / "dvc.lock", {stage.name for stage in self._stages}
            document = parse_values(lock.read_bytes(), lock) if lock.exists() else {"stages": {}}
            if document["stages"].keys() - names:  # DVC would list the stages that are gone for ever.
                document["stages"] = {name: entry for name, entry in document["stages"].items() if name in names}
                write_yaml(document, lock)
            if self._unwritten:
                self._unwritten[0].dvcfile.dump_stages(self._unwritten, update_pipeline=False)

    def track(self, paths: Iterable[Path]) -> None:
        """As `dvc add` does."""
        with using_dvc(self.root), self._repo:
            self._repo.add([str(self.root / path) for path in paths], relink=False)

    def outputs(self, cached: bool) -> list[Path]:
        """Relative to the folder, as are the other paths here."""
        outs = (out for stage in self._stages.values() for out in stage.outs)
        return [Path(out.fs_path).relative_to(self.root) for out in outs if out.is_in_repo and out.use_cache == cached]

    def inputs(self, stages: Iterable[Stage]) -> list[Path]:
        """What they read inside the folder, and no stage makes."""
        deps = (dep for stage in stages for dep in self._stages[stage].deps if dep.is_in_repo)
        paths = {Path(dep.fs_path).relative_to(self.root) for dep in deps}
        for out in (*self.outputs(cached=True), *self.outputs(cached=False)):
            paths = {path for path in paths if not path.is_relative_to(out) and not out.is_relative_to(path)}
        return sorted(paths)

    def leftovers(self, root: Path) -> list[Path]:
        """The outputs of stages that are gone, such as a removed run's, in folders that a stage reads whole."""
        made = self.outputs(cached=True)
        folders = [folder for name in READ_WHOLE if (folder := Path("data", name)) not in made]
        found = (each.relative_to(root) for folder in folders for each in (root / folder).glob("*"))
        return [each for each in found if each not in made]

    def reads_only_the_folder(self) -> bool:
        """Whether files in the folder are all that can make a stage stale. A refresh fetches before it looks."""
        stages = [theirs for ours, theirs in self._stages.items() if not (ours.is_shoals and ours.kind == "fetch")]
        return all(not each.is_callback and not each.always_changed for each in stages) and all(
            dep.is_in_repo for each in stages for dep in each.deps
        )


def check_out(root: Path) -> None:
    """Put the outputs that the folder's dvc.lock lists in place."""
    from dvc.repo import Repo

    with using_dvc(root), Repo(str(root), _wait_for_lock=True) as repo:
        repo.checkout([str(root / PIPELINE)], force=True, allow_missing=True)


def _as_stage(stage: Any, root: Path) -> Stage:
    commands = (stage.cmd,) if isinstance(stage.cmd, str) else tuple(stage.cmd)
    return Stage(stage.name, commands, Path(stage.wdir).relative_to(root))
