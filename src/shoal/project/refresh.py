"""A refresh: rerun what is stale since the last version, check the result, and record it."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shoal.artefacts.edits import ensure_edits
from shoal.artefacts.files import read_json, write_text
from shoal.artefacts.layout import EDITS, LATEST_PAGE, Layout
from shoal.atomic import replacing
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.gate import objections
from shoal.project.links import PRIVATE, link_code, link_encoders
from shoal.project.tools import dvc, git
from shoal.project.versions import list_versions, push_versions, record_version
from shoal.project.workspace import DEFINITION, LOCK, Runner, Workspace, open_workspace, read_definition
from shoal.results.result import Results, open_results
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, PIPELINE, parse_settings, parse_yaml

PREVIOUS = Path("data/previous")


@dataclass(frozen=True)
class Refreshed:
    latest: str  # the latest version now
    earlier: str | None  # the latest version before; the same if nothing changed

    @property
    def outcome(self) -> str:
        return f"Nothing changed since {self.latest}" if self.latest == self.earlier else f"Recorded {self.latest}"


def refresh(root: Path, runner: Runner, *, scheduled: bool, force: bool = False) -> Refreshed:
    """A scheduled refresh uses the committed settings, and leaves the user's outputs as they are."""
    with open_workspace(root, "refresh") as workspace:
        head = git(root, "rev-parse", "HEAD")
        definition = read_definition(root, head if scheduled else None)
        settings = parse_settings(definition[PARAMS].encode(), PARAMS)
        workspace.fill(definition, settings)
        ensure_edits(root / EDITS)
        shutil.copyfile(root / EDITS, workspace.root / EDITS)  # Like the texts, edits count without a commit.
        last = _restore_last_version(workspace, force)
        _rerun(workspace, settings, last, runner)

        if last and _locked_stages(workspace.root / LOCK) == _locked_stages(last.fetch(LOCK)):
            latest = last.name
        else:
            metrics = read_json(Layout(workspace.root).metrics)
            if last and not force:
                _pass_gate(workspace, settings, last, metrics)
            latest = _record(workspace, settings, head, metrics)

        with replacing(root / LATEST_PAGE) as draft:
            shutil.copyfile(Layout(workspace.root).page, draft)
        if not scheduled:
            _check_out(workspace, settings)
        if pushed := push_versions(root, root / PRIVATE / "pushed"):
            say(f"Pushed {', '.join(pushed)} to the DVC remote.")
        return Refreshed(latest, last.name if last else None)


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


def _rerun(workspace: Workspace, settings: Settings, last: Results | None, runner: Runner) -> None:
    for stages in workspace.stale_stages():
        for stage, reasons in stages.items():
            kind, _, run = stage.partition("@")
            # A new previous state makes a run stale, so only a run whose inputs changed anyway may get one.
            has_new_inputs = any("changed outs" not in reason for reason in reasons)
            if kind == "cluster" and has_new_inputs and last:
                _hand_on(workspace, settings, run)
        runner(workspace, list(stages))


def _hand_on(workspace: Workspace, settings: Settings, run: str) -> None:
    """From the newest version that has the run, which may have been left out for a while."""
    for version in reversed(list_versions(workspace.project)):
        if run in (earlier := open_results(workspace.project, version.name)).settings.runs:
            earlier.run(run).hand_on(settings.runs[run], Layout(workspace.root).previous(run))
            return
    say(f"No version has the run {run}, so its ids start from 0.")


def _locked_stages(path: Path) -> Any:
    return dict(parse_yaml(path.read_bytes(), path)["stages"])


def _pass_gate(workspace: Workspace, settings: Settings, last: Results, metrics: dict[str, Any]) -> None:
    if reasons := list(objections(last.metrics(), metrics, settings.refresh.gate)):
        raise ShoalError(
            f"The gate held this refresh back, so {last.name} is still the latest version: {'; '.join(reasons)}. "
            f"Its report is {Layout(workspace.root).page}. To accept it, run `shoal run --force`."
        )


def _record(workspace: Workspace, settings: Settings, head: str, metrics: dict[str, Any]) -> str:
    inputs = [str(PREVIOUS), *(str(Layout(Path()).raw(corpus)) for corpus in settings.own_corpora)]
    dvc(workspace.root, "add", *inputs)
    names = [*DEFINITION, EDITS, str(LOCK), *(f"{path}.dvc" for path in inputs)]
    texts = sum(corpus["texts"] for corpus in metrics["corpora"].values())
    runs = list(metrics["runs"].values())
    summary = f"{texts:,} texts, " + (f"{runs[0]['clusters']:,} clusters" if len(runs) == 1 else f"{len(runs)} runs")
    return record_version(workspace.project, head, {name: workspace.root / name for name in names}, summary)


def _check_out(workspace: Workspace, settings: Settings) -> None:
    """Put the outputs in the project's own folder, as `dvc repro` would have."""
    root = workspace.project
    link_code(root)
    link_encoders(root, settings)
    for name in (LOCK, Path(PRIVATE, "checked"), Path("data/checked")):
        write_text((workspace.root / name).read_text(encoding="utf-8"), root / name)
    shutil.rmtree(root / PREVIOUS, ignore_errors=True)
    shutil.copytree(workspace.root / PREVIOUS, root / PREVIOUS)
    dvc(root, "--wait-for-lock", "checkout", "--force", "--allow-missing", PIPELINE)
