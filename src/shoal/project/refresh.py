"""A refresh: rerun what is stale since the last version, check the result, and record it."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shoal.artefacts.files import read_json, write_text
from shoal.artefacts.layout import EDITS, LATEST_PAGE, Layout
from shoal.atomic import replacing
from shoal.errors import ShoalError
from shoal.git import git, ignored
from shoal.pipeline.definition import Stage, upgraded
from shoal.pipeline.links import PACKAGE, PRIVATE, SCRIPTS, link_code, prepare_inputs
from shoal.pipeline.record import DvcRecord, check_out
from shoal.progress import say
from shoal.project.gate import objections
from shoal.project.inputs import copy, is_unchanged, remove
from shoal.project.versions import push_versions, record_version
from shoal.project.workspace import (
    DEFINITION,
    LOCK,
    PREVIOUS,
    Definition,
    Show,
    Workspace,
    print_stage,
    read_definition,
    taking_turns,
)
from shoal.results.result import Results, open_results
from shoal.results.versions import list_versions
from shoal.settings.models import Settings
from shoal.settings.params import PIPELINE, parse_values


@dataclass(frozen=True)
class Refreshed:
    latest: str  # the latest version now
    earlier: str | None  # the latest version before; the same if nothing changed

    @property
    def outcome(self) -> str:
        return f"Nothing changed since {self.latest}" if self.latest == self.earlier else f"Recorded {self.latest}"


def refresh(root: Path, jobs: int = 1, *, scheduled: bool, force: bool = False, show: Show = print_stage) -> Refreshed:
    """A scheduled refresh uses the committed settings, and leaves the user's outputs as they are."""
    with taking_turns(root, "refresh") as workspace:
        head, note = git(root, "rev-parse", "HEAD"), workspace.root.with_suffix(".json")

        def key() -> str:
            return f"{workspace.project} {head} {scheduled} {PACKAGE} {list_versions(root)[-1:]}"

        earlier = next((version.name for version in reversed(list_versions(root))), None)
        # Starting DVC, only to find nothing stale, would take several times as long as this.
        if earlier and is_unchanged(note, key()):
            done = Refreshed(earlier, earlier)
        else:
            note.unlink(missing_ok=True)
            done, record = _refresh(workspace, head, scheduled, force, jobs, show)
            if record.reads_only_the_folder():
                workspace.watch.save(note, key())
        if pushed := push_versions(root, root / PRIVATE / "pushed"):
            say(f"Pushed {', '.join(pushed)} to the DVC remote.")
        return done


def _refresh(
    workspace: Workspace, head: str, scheduled: bool, force: bool, jobs: int, show: Show
) -> tuple[Refreshed, DvcRecord]:
    root, watch = workspace.project, workspace.watch
    watch.add([PACKAGE, SCRIPTS, *(root / name for name in DEFINITION)])
    definition = read_definition(root, head if scheduled else None)
    settings = definition.settings
    watch.add(encoding.path for encoding in settings.encodings.values() if encoding.path)

    def hand_on(stage: Stage) -> None:
        # A new previous state makes a run stale, so only a run whose inputs changed anyway may get one.
        if stage.kind == "cluster" and last:
            _hand_on(workspace, last, settings, stage.entry)

    with workspace.processes() as processes:
        workspace.fill(definition)
        last = _restore_last_version(workspace, force)
        record = workspace.run(processes, jobs, show, on_new_inputs=hand_on)

    if last and _locked_stages(workspace.root / LOCK) == _locked_stages(last.fetch(LOCK)):
        latest = last.name
    else:
        metrics = read_json(Layout(workspace.root).metrics)
        if last and not force:
            _pass_gate(workspace, settings, last, metrics)
        latest = _record(workspace, record, settings, head, metrics)

    with replacing(root / LATEST_PAGE) as draft:
        shutil.copyfile(Layout(workspace.root).page, draft)
    if not scheduled:
        _check_out(workspace, record, definition)
    watch.add([root / LATEST_PAGE, *record.cached_objects()])
    return Refreshed(latest, last.name if last else None), record


def _restore_last_version(workspace: Workspace, force: bool) -> Results | None:
    """Start from the last version's record, so that nothing from a failed or held-back refresh counts."""
    if not list_versions(workspace.project):
        return None
    last = open_results(workspace.project)
    try:
        lock, previous = last.fetch(LOCK), last.fetch(PREVIOUS)
    except ShoalError as error:
        if not force:
            raise ShoalError(f"{error} Restore it, or start afresh, with new ids, by `shoal run --force`.") from None
        say(f"The data of {last.name} is gone, so this refresh starts afresh and its ids are unrelated.")
        return None
    shutil.copyfile(lock, workspace.root / LOCK)
    shutil.copytree(previous, workspace.root / PREVIOUS, copy_function=shutil.copyfile)
    return last


def _hand_on(workspace: Workspace, last: Results, settings: Settings, run: str) -> None:
    """From the newest version that has the run, which may have been left out for a while."""
    for version in reversed(list_versions(workspace.project)):
        earlier = last if version.name == last.name else open_results(workspace.project, version.name)
        if run in earlier.settings.runs:
            earlier.run(run).hand_on(settings.runs[run], Layout(workspace.root).previous(run))
            return
    say(f"No version has the run {run}, so its ids start from 0.")


def _locked_stages(path: Path) -> Any:
    return parse_values(path.read_bytes(), path)["stages"]


def _pass_gate(workspace: Workspace, settings: Settings, last: Results, metrics: dict[str, Any]) -> None:
    if reasons := list(objections(last.metrics(), metrics, settings.refresh.gate)):
        raise ShoalError(
            f"The gate held this refresh back, so {last.name} is still the latest version: {'; '.join(reasons)}. "
            f"Its report is {Layout(workspace.root).page}. To accept it, run `shoal run --force`."
        )


def _record(workspace: Workspace, record: DvcRecord, settings: Settings, head: str, metrics: dict[str, Any]) -> str:
    inputs = [PREVIOUS, *(Layout(Path()).raw(corpus) for corpus in settings.own_corpora)]
    record.track(inputs)
    names = [*DEFINITION, EDITS, str(LOCK), *(f"{path}.dvc" for path in inputs), *_own_files(workspace, record)]
    texts = sum(corpus["texts"] for corpus in metrics["corpora"].values())
    runs = list(metrics["runs"].values())
    summary = f"{texts:,} texts, " + (f"{runs[0]['clusters']:,} clusters" if len(runs) == 1 else f"{len(runs)} runs")
    return record_version(workspace.project, head, {name: workspace.root / name for name in names}, summary)


def _own_files(workspace: Workspace, record: DvcRecord) -> list[str]:
    """What the user's stages read or wrote, and git would keep."""
    paths = [workspace.root / path for path in (*workspace.own_inputs(record), *record.outputs(cached=False))]
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    names = {str(file.relative_to(workspace.root)) for file in files if "__pycache__" not in file.parts}
    return sorted(names - ignored(workspace.project, names))


def _check_out(workspace: Workspace, record: DvcRecord, definition: Definition) -> None:
    """Put the outputs in the project's own folder, as `dvc repro` would have."""
    root, pipeline = workspace.project, definition.files[PIPELINE]
    if (now := (root / PIPELINE).read_text(encoding="utf-8")) != pipeline == upgraded(now):
        write_text(pipeline, root / PIPELINE)
        workspace.watch.add([root / PIPELINE])
        say(f"{PIPELINE} now has this release's stages. Commit it.")
    locked = _locked_stages(root / LOCK).values() if (root / LOCK).exists() else ()
    stored = {out["path"] for stage in locked for out in stage.get("outs", ())}
    for leftover in record.leftovers(root):
        if str(leftover) in stored:  # DVC's cache has it.
            remove(root / leftover)
    uncached = [path for path in record.outputs(cached=False) if not (workspace.root / path).is_symlink()]
    for path in (*uncached, PREVIOUS):
        copy(workspace.root / path, root / path)
    write_text((workspace.root / LOCK).read_text(encoding="utf-8"), root / LOCK)
    link_code(root)
    check_out(root)
    prepare_inputs(root, definition.settings)
    workspace.watch.add(root / path for path in (*record.outputs(cached=True), *uncached, PREVIOUS, LOCK))
