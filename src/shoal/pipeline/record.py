"""Keep DVC's record of a folder in this process, by the calls that `dvc repro` makes around each command."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from shoal.errors import ShoalError
from shoal.pipeline.definition import Stage
from shoal.pipeline.links import FOLDERS_READ_WHOLE
from shoal.pipeline.runner import Graph, Record
from shoal.run.storage import LostError, Storage
from shoal.settings.params import PIPELINE, parse_values, write_yaml

_one_at_a_time = RLock()  # DVC is not made for threads, and finds files from the working folder.


@contextmanager
def using_dvc(root: Path) -> Iterator[None]:
    """Use DVC in a folder, one thread at a time. Its log is silenced, and its exceptions become `ShoalError`s."""
    from dvc.exceptions import DvcException

    logging.getLogger("dvc").setLevel(logging.CRITICAL)
    try:
        with _one_at_a_time, chdir(root):
            yield
    except DvcException as error:
        raise ShoalError(f"DVC failed in {root}: {error}") from None


class DvcRecord(Record):
    """A record in which DVC decides what is stale, restores outputs from its run cache, and stores new ones.

    `on_new_inputs` is called before a stage runs whose command, settings or dependencies have changed.
    """

    def __init__(self, root: Path, on_new_inputs: Callable[[Stage], None] = lambda _: None) -> None:
        from dvc.repo import Repo
        from dvc.repo.reproduce import get_active_graph

        self.root = root
        self._on_new_inputs = on_new_inputs
        self._unwritten: list[Any] = []  # DVC's stages that have ended, and are not yet in dvc.lock
        with using_dvc(root):
            self._repo = Repo(str(root))
            self._graph = get_active_graph(self._repo.index.graph)
        dvc_stages = [dvc_stage for dvc_stage in self._repo.index.stages if Path(dvc_stage.path) == root / PIPELINE]
        self._stages = {_as_stage(dvc_stage, root): dvc_stage for dvc_stage in dvc_stages}

    def graph(self) -> Graph:
        stage_of = {dvc_stage: stage for stage, dvc_stage in self._stages.items()}
        return {
            stage: [stage_of[needed] for needed in self._graph[dvc_stage] if needed in stage_of]
            for dvc_stage, stage in stage_of.items()
        }

    def begin(self, stage: Stage) -> bool:
        from dvc.stage.cache import RunCacheNotFoundError

        with using_dvc(self.root), self._repo.lock:
            if not (dvc_stage := self._stages[stage]).changed():
                return False
            if dvc_stage.frozen:
                dvc_stage.checkout(force=True)
            else:
                if dvc_stage.changed_stage() or dvc_stage.changed_deps():
                    self._on_new_inputs(stage)
                dvc_stage.remove_outs()
                try:
                    self._repo.stage_cache.restore(dvc_stage)
                except RunCacheNotFoundError:
                    return True
                if not self._is_sound(dvc_stage):
                    dvc_stage.remove_outs()
                    return True
        self.end(stage)
        return False

    def end(self, stage: Stage) -> None:
        dvc_stage = self._stages[stage]
        with using_dvc(self.root), self._repo.lock:
            dvc_stage.save(run_cache=all(out.use_cache or out.is_metric or out.is_plot for out in dvc_stage.outs))
            dvc_stage.commit(relink=False)  # Linking would put a damaged copy from the cache in a sound one's place.
        self._unwritten.append(dvc_stage)

    def _is_sound(self, stage: Any) -> bool:
        """Whether the outputs that DVC restored from its cache have the right hashes. DVC does not check that."""
        storage = Storage(self.root)
        try:
            for out in (out for out in stage.outs if out.use_cache):
                for file in storage.recorded(Path(out.fs_path).relative_to(self.root), out.get_hash().value).items():
                    storage.fetch(*file)
        except LostError:
            return False
        return True

    def close(self) -> None:
        """Write dvc.lock, once. DVC would write it after every stage, which takes longer than most stages do."""
        with using_dvc(self.root), self._repo:
            lock, names = self.root / "dvc.lock", {stage.name for stage in self._stages}
            document = parse_values(lock.read_bytes(), lock) if lock.exists() else {"stages": {}}
            if document["stages"].keys() - names:  # DVC would list the stages that are gone for ever.
                document["stages"] = {name: entry for name, entry in document["stages"].items() if name in names}
                write_yaml(document, lock)
            if self._unwritten:
                self._unwritten[0].dvcfile.dump_stages(self._unwritten, update_pipeline=False)

    def track(self, paths: Iterable[Path]) -> None:
        """Put files or folders under DVC, as `dvc add` does."""
        with using_dvc(self.root), self._repo:
            self._repo.add([str(self.root / path) for path in paths], relink=False)

    def outputs(self, cached: bool) -> list[Path]:
        """The outputs that DVC caches, or those that it does not. Like every path here, they are relative to `root`."""
        outs = (out for stage in self._stages.values() for out in stage.outs)
        return [Path(out.fs_path).relative_to(self.root) for out in outs if out.is_in_repo and out.use_cache == cached]

    def inputs(self, stages: Iterable[Stage]) -> list[Path]:
        """The paths inside the folder that these stages read, and that no stage makes."""
        deps = (dep for stage in stages for dep in self._stages[stage].deps if dep.is_in_repo)
        paths = {Path(dep.fs_path).relative_to(self.root) for dep in deps}
        for out in (*self.outputs(cached=True), *self.outputs(cached=False)):
            paths = {path for path in paths if not path.is_relative_to(out) and not out.is_relative_to(path)}
        return sorted(paths)

    def leftovers(self, root: Path) -> list[Path]:
        """The outputs of stages that are gone, such as a removed run's, in folders that a stage reads whole."""
        outputs = self.outputs(cached=True)
        folders = [folder for name in FOLDERS_READ_WHOLE if (folder := Path("data", name)) not in outputs]
        present = (path.relative_to(root) for folder in folders for path in (root / folder).glob("*"))
        return [path for path in present if path not in outputs]

    def reads_only_the_folder(self) -> bool:
        """Whether only files in the folder can make a stage stale, apart from `fetch`, which a refresh runs itself."""
        stages = [
            dvc_stage for stage, dvc_stage in self._stages.items() if not (stage.is_shoals and stage.kind == "fetch")
        ]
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
