"""A refresh: rerun what is stale since the last version, check the result, and record it."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shoal.atomic import remove, replacing
from shoal.errors import ShoalError
from shoal.formats import read_json, write_text
from shoal.git import git, ignored
from shoal.pipeline.definition import Stage
from shoal.pipeline.links import PACKAGE, SCRIPTS, ensure_previous, link_code, prepare_inputs
from shoal.pipeline.record import DvcRecord, check_out
from shoal.pipeline.upgrade import upgrade_folder
from shoal.progress import say
from shoal.project.alerts import Emit, attempt, no_events
from shoal.project.gate import HeldBackError, hold_back, objections
from shoal.project.git_remote import GitRemote
from shoal.project.inputs import copy, is_unchanged
from shoal.project.merging import Inputs
from shoal.project.remotes import catch_up, publish
from shoal.project.retention import free_cache, note_leftovers, thin_out
from shoal.project.sources import fetch_sources
from shoal.project.team_changes import correction_files, missing_changes
from shoal.project.versions import locked_outputs, record_version, tip_versions
from shoal.project.workspace import (
    DEFINITION,
    Definition,
    Show,
    Workspace,
    locked_workspace,
    print_stage,
    read_definition,
)
from shoal.run.erasures import Erasure, list_erasures, list_fingerprints, write_fingerprints
from shoal.run.result import Results, open_results
from shoal.run.storage import Hashes, LostError, Storage, storage_config
from shoal.run.versions import Version, list_versions
from shoal.settings.models import Settings
from shoal.settings.params import parse_values
from shoal.store.layout import CLOSED, CODED, EDITS, LATEST_PACK, LATEST_PAGE, LOCK, PREVIOUS, PRIVATE, Layout


@dataclass(frozen=True)
class Refreshed:
    """What a refresh did: the latest version after it, and before it."""

    latest: str  # the latest version now
    earlier: str | None  # the latest version before; the same if nothing changed

    @property
    def outcome(self) -> str:
        return f"Nothing changed since {self.latest}" if self.latest == self.earlier else f"Recorded {self.latest}"


def refresh(
    root: Path, jobs: int = 1, *, scheduled: bool, force: bool = False, show: Show = print_stage, emit: Emit = no_events
) -> Refreshed:
    """Rerun what is stale, record a version if anything changed, and publish it.

    A scheduled refresh uses the committed settings, and leaves the user's outputs as they are.
    """
    recorded: list[str] = []
    with locked_workspace(root, "refresh") as workspace, attempt(root, emit, recorded):
        head, note = git(root, "rev-parse", "HEAD"), workspace.root.with_suffix(".json")
        workspace.watch.add([PACKAGE, SCRIPTS, *(root / name for name in (*DEFINITION, ".git/logs/HEAD"))])
        definition = read_definition(root, head if scheduled else None)
        settings = definition.settings.refresh
        host = GitRemote(root, settings.git_timeout)
        if scheduled and settings.share and host.fast_forward([*correction_files(definition.settings), str(LOCK)]):
            head = git(root, "rev-parse", "HEAD")
            definition = read_definition(root, head)
        catch_up(host, with_versions=settings.share or not list_versions(root))  # A shallow clone has none yet.
        if host.fault:
            say(f"Going on without the team's versions and erasures. {host.fault}")
        earlier = next((version.name for version in reversed(list_versions(root))), None)
        fetch_sources(root, definition.settings)

        def key() -> str:
            """All that can make a refresh necessary, apart from the watched files."""
            commits = [version.commit for version in list_versions(root, side=True)]
            commits += [erasure.commit for erasure in list_erasures(root)]
            return f"{workspace.project} {head} {scheduled} {PACKAGE} {commits}"

        while True:  # It goes round again if somebody else's version has to be joined to this one.
            # Starting DVC, only to find nothing stale, would take several times as long as this.
            if not is_unchanged(note, key()):
                note.unlink(missing_ok=True)
                try:
                    record = _refresh(workspace, definition, head, force, jobs, show, recorded)
                except BaseException:
                    free_cache(Storage(root))
                    note_leftovers(Storage(root), workspace.root / LOCK)
                    raise
                thin_out(root, settings.keep)
                free_cache(Storage(root))
                if record.reads_only_the_folder():
                    workspace.watch.look_again(Path(storage_config(root)["cache"]["dir"]))
                    workspace.watch.save(note, key())
            if publish(host, with_versions=settings.share, force=force):
                return Refreshed(list_versions(root)[-1].name, earlier)


def _refresh(
    workspace: Workspace, definition: Definition, head: str, force: bool, jobs: int, show: Show, recorded: list[str]
) -> DvcRecord:
    """Run the stale stages in the workspace, pass the gate, record a version, and copy the report to the project."""
    root, watch, settings = workspace.project, workspace.watch, definition.settings
    watch.add(encoding.path for encoding in settings.encodings.values() if encoding.path)
    storage, last_version, erasures = Storage(root), None, list_erasures(root)

    def provide_previous(stage: Stage) -> None:
        # A new previous state makes a run stale, so only a run whose inputs changed anyway may get one.
        if stage.kind == "cluster" and last_version:
            with _reading_earlier_version(force):
                _write_previous(workspace, last_version, settings, stage.entry)
            ensure_previous(Layout(workspace.root).previous(stage.entry))

    with workspace.processes() as processes:
        try:
            Inputs(storage, settings.own_corpora).bring_up_to_date()
        except LostError as error:
            if not force:
                raise ShoalError(f"{error} Have whoever recorded it run `shoal push`, to a DVC remote.") from None
        followed = tip_versions(root)
        outputs = _sound_outputs(storage, followed[0]) if followed else {}
        workspace.fill(definition)
        if not force and (missing := " ".join(missing_changes(root, workspace.root, followed, settings))):
            raise HeldBackError(
                f"This refresh would undo somebody else's work. {missing} To undo it anyway, run `shoal run --force`."
            )
        _keep_erased_out(workspace, storage, settings, outputs.values())
        if followed:
            with _reading_earlier_version(force):
                last_version = _restore(workspace, storage, outputs)
        record = workspace.run(processes, jobs, show, on_new_inputs=provide_previous)

    if (
        not last_version
        or followed[1:]
        or _locked_stages(workspace.root / LOCK) != _locked_stages(last_version.fetch(LOCK))
    ):
        if last_version and not force:
            with _reading_earlier_version(force):
                reasons = list(objections(root, followed, Layout(workspace.root), settings))
            hold_back(reasons, last_version.name, Layout(workspace.root).page)
        recorded.append(_record(workspace, record, settings, head, followed, erasures))
    _sound_outputs(storage, tip_versions(root)[0])

    with replacing(root / LATEST_PAGE) as draft:
        shutil.copyfile(Layout(workspace.root).page, draft)
    copy(Layout(workspace.root).pack, root / LATEST_PACK)
    if definition.commit is None:
        _check_out(workspace, record, definition)
    watch.add([root / LATEST_PAGE, root / LATEST_PACK, *storage.checked()])
    return record


def _keep_erased_out(workspace: Workspace, storage: Storage, settings: Settings, last: Iterable[Hashes]) -> None:
    """Take erased rows, which a new export may have again, out of the workspace's inputs.

    `last` has the last version's files, which are known to be clean.
    """
    if erased := list_fingerprints(workspace.project):
        from shoal.project.erasure.inputs import withhold

        clean = {md5 for files in last for md5 in files.values()}
        for corpus in settings.own_corpora:
            withhold(
                storage, Layout(workspace.root).raw(corpus), corpus, settings.corpora[corpus].source, erased, clean
            )


@contextmanager
def _reading_earlier_version(force: bool) -> Iterator[None]:
    """Wrap a step that reads an earlier version. A failure stops the refresh, or with `force` is only reported."""
    try:
        yield
    except ShoalError as error:
        if not force:
            raise ShoalError(f"{error} Restore it, or start afresh, with new ids, by `shoal run --force`.") from None
        say(f"{error} This refresh goes on without it, so its ids may be unrelated.")


def _sound_outputs(storage: Storage, version: Version) -> dict[Path, Hashes]:
    """Fetch and repair a version's outputs, and return the files of each that is then whole in the cache."""
    sound, replacements = {}, storage.replacements(version.commit)
    for output, md5 in storage.outputs(version.commit, only_shared=True).items():
        with suppress(ShoalError):  # Its stage will make it again.
            files = storage.files(output, md5, replacements)
            for file in files.items():
                storage.fetch(*file)
            sound[output] = files
    return sound


def _restore(workspace: Workspace, storage: Storage, outputs: dict[Path, Hashes]) -> Results:
    """Put the last version's outputs in the workspace, so that nothing from a failed or held-back refresh counts."""
    root, last = workspace.root, open_results(workspace.project)
    lock, previous = last.fetch(LOCK), last.fetch(PREVIOUS)
    shutil.copyfile(lock, root / LOCK)
    shutil.copytree(previous, root / PREVIOUS, copy_function=shutil.copyfile)
    for output in locked_outputs(lock):
        # Outside these two folders, what is there has just come from git.
        if output in outputs and (output.parts[0] in ("data", "reports") or not (root / output).exists()):
            for extra in [file for file in (root / output).rglob("*") if file.relative_to(root) not in outputs[output]]:
                if extra.is_file():
                    extra.unlink()
            for file, md5 in outputs[output].items():
                storage.copy(file, md5, root / file)
    return last


def _write_previous(workspace: Workspace, last: Results, settings: Settings, run: str) -> None:
    """Write a run's previous state, from the newest version that has the run. Later ones may have left it out."""
    for version in reversed(list_versions(workspace.project)):
        earlier = last if version.name == last.name else open_results(workspace.project, version.name)
        if run in earlier.settings.runs:
            earlier.run(run).write_as_previous(settings.runs[run], Layout(workspace.root).previous(run))
            return
    say(f"No version has the run {run}, so its ids start from 0.")


def _locked_stages(path: Path) -> Any:
    return parse_values(path.read_bytes(), path)["stages"]


def _record(
    workspace: Workspace,
    record: DvcRecord,
    settings: Settings,
    head: str,
    after: list[Version],
    erasures: list[Erasure],
) -> str:
    """Record the workspace as a version, and return its name."""
    inputs = [PREVIOUS, *(Layout(Path()).raw(corpus) for corpus in settings.own_corpora)]
    record.track(inputs)
    names = [*DEFINITION, EDITS, str(LOCK), *(f"{path}.dvc" for path in inputs), *_user_stage_files(workspace, record)]
    names += settings.own_files
    if Layout(workspace.root).coded.exists():
        names.append(CODED)
    names += [f"{CLOSED}/{file.name}" for file in sorted(Layout(workspace.root).closed.glob("*.json"))]
    metrics = read_json(Layout(workspace.root).metrics)
    texts = sum(corpus["texts"] for corpus in metrics["corpora"].values())
    runs = list(metrics["runs"].values())
    summary = f"{texts:,} texts, " + (f"{runs[0]['clusters']:,} clusters" if len(runs) == 1 else f"{len(runs)} runs")
    return record_version(
        workspace.project, head, {name: workspace.root / name for name in names}, summary, after, erasures
    )


def _user_stage_files(workspace: Workspace, record: DvcRecord) -> list[str]:
    """The files that the user's stages read or wrote, and that git does not ignore."""
    # Git stops at a path that goes through a link, as one under .shoal does, and would take the rest for not ignored.
    stage_paths = (*workspace.own_inputs(record), *record.outputs(cached=False))
    paths = [workspace.root / path for path in stage_paths if path.parts[0] != PRIVATE]
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    names = {str(file.relative_to(workspace.root)) for file in files if "__pycache__" not in file.parts}
    not_ignored = names - ignored(workspace.project, names)
    pure_inputs = set(workspace.own_inputs(record)) - {*record.outputs(cached=False), *record.outputs(cached=True)}
    read = {name for name in not_ignored if any(map(Path(name).is_relative_to, pure_inputs))}
    if untracked := read - set(git(workspace.project, "ls-files", "-z").split("\0")):
        listed = ", ".join(sorted(untracked))
        say(f"The version records {listed}, which git does not track. Put any secret one in .gitignore.")
    return sorted(not_ignored)


def _check_out(workspace: Workspace, record: DvcRecord, definition: Definition) -> None:
    """Put the outputs in the project's own folder, as `dvc repro` would have."""
    root = workspace.project
    workspace.watch.add(root / name for name in upgrade_folder(root))
    stored = locked_outputs(root / LOCK)
    for leftover in record.leftovers(root):
        if leftover in stored:  # DVC's cache has it.
            remove(root / leftover)
    uncached = [path for path in record.outputs(cached=False) if not (workspace.root / path).parent.is_symlink()]
    for path in (*uncached, PREVIOUS):
        copy(workspace.root / path, root / path)
    write_text((workspace.root / LOCK).read_text(encoding="utf-8"), root / LOCK)
    link_code(root)
    write_fingerprints(root, root)
    check_out(root)
    prepare_inputs(root, definition.settings)
    workspace.watch.add(root / path for path in (*record.outputs(cached=True), *uncached, PREVIOUS, LOCK))
