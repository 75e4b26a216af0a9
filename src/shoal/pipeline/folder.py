"""Run the stages in a plain folder, without DVC, for `shoal cluster` and `shoal report`."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from shoal.atomic import copy_content, replacing_folder
from shoal.edits.file import ensure_edits, is_untouched, read_edits
from shoal.edits.model import FIRST_OWN_THEME, Edits
from shoal.errors import ShoalError, choose
from shoal.pipeline.definition import CALL, Stage, planned_stages
from shoal.pipeline.draft import Draft
from shoal.pipeline.links import ensure_previous
from shoal.pipeline.runner import Record, call_scripts, in_turn, run_stages
from shoal.progress import say
from shoal.run.result import Result, Results, is_result, open_results
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, load_settings, write_settings
from shoal.settings.plan import OWN
from shoal.store.grouping import read_grouping
from shoal.store.layout import (
    BRIEFING,
    CLOSED,
    CODED,
    CODING,
    COUNTS_CSV,
    EDITS,
    LATEST_PAGE,
    RESULT_CSV,
    RESULT_PAGE,
    Layout,
    published,
    result_layout,
)
from shoal.store.spreadsheet import read_spreadsheet
from shoal.store.tables import read_about
from shoal.topics.theme_ids import Grouping

if TYPE_CHECKING:
    from shoal.briefing.pack import Packer

NO_REFIT_SECTIONS = {"describe", "codes", "report"}  # the sections of the settings that can change without a refit


def cluster_files(inputs: Sequence[Path], out: Path, settings: Settings, previous: Result | None) -> Path:
    """Run the stages on a user's files, write the result folder, and return the report's path.

    Edits, coded texts and closed periods carry over from the result that is replaced, or else from `previous`.
    """
    with replacing_folder(out, "result", is_result) as draft:
        paths = result_layout(draft, inputs)
        edit_files = [out / EDITS, previous.of.edits] if previous else [out / EDITS]
        _keep_edits(edit_files, paths)
        if is_result(out):
            replaced = open_results(out)
            _check_replacement(replaced, settings, previous)
            if llm_names := replaced.run().stored("written_names"):  # A language model may have charged for them.
                copy_content(llm_names, paths("written_names", OWN))
        if coded := [path for file in edit_files if (path := file.with_name(CODED)).exists()]:
            shutil.copyfile(coded[0], paths.coded)
            if coded[0].read_bytes() != coded[-1].read_bytes():
                say(f"{coded[0]} is kept, so the codes in {coded[-1]} are not used. Copy over those that you want.")
        for file in reversed(edit_files):  # Where both have closed a period, the replaced result's copy wins.
            if (closed := file.with_name(CLOSED)).is_dir():
                shutil.copytree(closed, paths.closed, dirs_exist_ok=True)
        prepare_result(paths, settings)
        if previous:
            previous.write_as_previous(settings.runs[OWN], paths.previous(OWN))
            has_vectors = bool(previous.settings.encoding and settings.encodings)
            for table in ["leans", "encodings", "parts"] if has_vectors else ["leans"]:
                if last_output := previous.stored(table):
                    copy_content(last_output, paths(table, OWN))  # The stage reuses its last output.
        run_in_turn(planned_stages(settings, after="check"), settings, paths)
        _publish(paths, draft)
    return out / RESULT_PAGE


def prepare_result(paths: Layout, settings: Settings) -> None:
    """Write the settings and an empty previous state, as `shoal init` and the check stage do for a project."""
    write_settings(settings, paths.root / PARAMS)
    ensure_previous(paths.previous(OWN))


def _publish(paths: Layout, folder: Path) -> None:
    """Put what people open at the top of a result folder."""
    for path, name in published(paths, OWN).items():
        copy_content(path, folder / name)
    read_spreadsheet(paths, OWN, OWN, None).write_csv(folder / RESULT_CSV)
    copy_content(paths.counts_csv(OWN), folder / COUNTS_CSV)


def present_settings(folder: Path, finished: Results, changes: Mapping[str, Any]) -> Settings:
    """The settings to redraw a result with.

    They are those of the fit, overlaid by the folder's present settings that need no refit, and then by `changes`,
    which has dotted keys.
    """
    sections = (finished.settings if is_result(folder) else load_settings(folder)).model_dump(include=NO_REFIT_SECTIONS)
    for key, value in changes.items():
        section, _, name = key.partition(".")
        sections[section][name] = value
    return finished.settings.parse(finished.settings.model_dump() | sections)


@contextmanager
def drafting(folder: Path, finished: Results, settings: Settings) -> Iterator[Draft]:
    """Yield a temporary draft inside `folder`. If the codebook or the coded texts have changed, it has new codes."""
    with TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        draft = Draft(Path(scratch), finished)
        if _has_new_codes(settings, draft):
            draft = replace(draft, remade=BRIEFING + CODING)
            call_scripts("code", None, settings, draft)
        yield draft


@contextmanager
def open_packer(folder: Path, finished: Results, settings: Settings, run: str | None) -> Iterator["Packer"]:
    """Yield a run's packer, under the present edits and codes. What it writes goes to a temporary draft."""
    from shoal.briefing.tables import read_packer

    briefed = [name for name, run_settings in settings.runs.items() if run_settings.briefing]
    if not briefed or (run in settings.runs and run not in briefed):
        raise ShoalError("A run with `briefing: false` has no pack. Set it to true in params.yaml, and run it again.")
    with drafting(folder, finished, settings) as draft:
        yield read_packer(settings, draft, choose(run, briefed, "run"))


def redraw(folder: Path, finished: Results, settings: Settings) -> Path:
    """Rerun the stages that follow the edits, and return the report's path.

    Nothing is replaced until all is ready. In a project, only the latest page is replaced.
    """
    with drafting(folder, finished, settings) as draft:
        run_in_turn(planned_stages(settings, after="check", reading=EDITS), settings, draft)
        page = folder / (LATEST_PAGE if finished.is_project else RESULT_PAGE)
        moves = [(draft.page, page)] if finished.is_project else _result_moves(draft, settings, folder)
        for number, (source, target) in enumerate(moves):
            if target.exists() and not source.is_file():  # It is a folder, or there are no codes any more.
                target.replace(draft.root / f"replaced-{number}")
            if source.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
    return page


def _result_moves(draft: Draft, settings: Settings, folder: Path) -> list[tuple[Path, Path]]:
    """Pair each file of a draft with its destination in the result folder."""
    finished, top = draft.finished, draft.root / "top"
    _publish(draft, top)
    write_settings(settings, draft.root / PARAMS)
    made = [
        *(draft(table, OWN) for table in draft.remade),
        draft.page,
        draft.metrics,
        draft.counts_csv(OWN),
        draft.root / PARAMS,
    ]
    moves = [(path, finished.fetch(finished.paths.root / path.relative_to(draft.root))) for path in made]
    return moves + [(path, folder / path.name) for path in top.iterdir() if path.is_file()]


def _has_new_codes(settings: Settings, draft: Draft) -> bool:
    """Whether the texts must be coded again. A codebook that has since been deleted does not count as a change."""
    from shoal.coding.stored.freshness import stored_digests, taught_by

    codebook = settings.codes.codebook
    if codebook and codebook == draft.finished.settings.codes.codebook and not draft.own_file(codebook).is_file():
        return False
    return taught_by(settings, draft) != stored_digests(draft, settings.coded_corpus or settings.active[0])


def run_in_turn(stages: Iterable[Stage], settings: Settings, paths: Layout) -> None:
    """Run stages one after another in this process, with no record of what is stale."""

    def perform(stage: Stage) -> None:
        if stage.kind == "brief" and paths.home:  # A result's new edits.yaml says which fit it is for.
            ensure_edits(paths.edits, read_grouping(paths("grouping", OWN)).ids)
        for call in filter(None, map(CALL.fullmatch, stage.commands)):
            call_scripts(call[1], call[2], settings, paths)

    run_stages(in_turn(list(stages)), perform, Record())


def _keep_edits(candidates: Sequence[Path], paths: Layout) -> None:
    """Copy the first edits.yaml that the user has written in. A mistake in either file shows before the fit."""
    if edited := [path for path in candidates if not is_untouched(path)]:
        shutil.copyfile(edited[0], paths.edits)
        if read_edits(edited[-1]) != read_edits(edited[0]):
            say(f"{edited[0]} is kept, so the edits in {edited[-1]} are not used. Copy over those that you want.")


def _check_replacement(old: Results, settings: Settings, previous: Result | None) -> None:
    """Check that a result can be replaced safely.

    Refuse if its edits, which outlive it, name ids that the new fit could give to something else. Warn if the new page
    hides less than the old one.
    """
    if previous and previous.of.edits.resolve() != old.edits.resolve():
        edits, grouping = read_edits(old.edits), read_grouping(previous.path("grouping"))
        next_point = read_about(points)["next"] if (points := previous.stored("raw_points")) else 0
        if grouping.cluster_numbering in edits.ids and (unknown := _ids_beyond(edits, grouping, next_point)):
            raise ShoalError(
                f"{old.edits} edits {', '.join(unknown)}, which --previous does not have, so this fit could give the "
                f"id to something else. Use --previous {old.edits.parent}, or take those edits out."
            )
    before, now = old.settings.report, settings.report
    if before.mask > now.mask or before.quotes < now.quotes:
        say("The report that this replaces was masked, or had --no-quotes. The new one shows more.")


def _ids_beyond(edits: Edits, grouping: Grouping, next_point: int) -> list[str]:
    """The ids that are edited, and that a refresh from `grouping` could give to something new."""
    clusters = edits.clusters - edits.split.keys() - edits.new_clusters.keys()
    themes = {*edits.rename_themes, *(int(theme) for theme in edits.move.values() if theme.isdecimal())}
    return [
        *(f"cluster {cluster}" for cluster in sorted(clusters) if cluster > max(grouping.themes, default=-1)),
        *(f"theme {theme}" for theme in sorted(themes) if grouping.next_theme <= theme < FIRST_OWN_THEME),
        *(f"point {point}" for point in sorted(edits.points) if point >= next_point),
    ]
