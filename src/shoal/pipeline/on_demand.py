"""Where a `Clusterer` gets its tables and its page. The stages make them, in a folder that is gone afterwards."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.edits.file import read_edits
from shoal.errors import ShoalError
from shoal.formats import FORMAT, read_json, reading
from shoal.pipeline.definition import planned_stages
from shoal.pipeline.folder import Draft, run_in_turn
from shoal.pipeline.unwritten import UnwrittenFit
from shoal.run.result import Result, open_results
from shoal.settings.models import Report
from shoal.settings.params import write_yaml
from shoal.settings.plan import OWN
from shoal.store.layout import EDITS, Layout, ResultLayout
from shoal.store.model import MANIFEST
from shoal.store.overview import Overview, gather_overview, read_overview

Options = Mapping[str, object]  # over the settings under `report`
REGROUPING = {"merge", "split", "move_texts"}  # `predict` gives the model's own ids, and its tables must go by those.


class NoTablesError(ShoalError, AttributeError):
    """It is an AttributeError so that `hasattr(model, "clusters_")` is False."""


class FromModel:
    """What `save` kept."""

    is_ready = True

    def __init__(self, folder: Path) -> None:
        self.overview, self._page = read_overview(folder)

    def page(self, options: Options) -> str:
        if options.get("title") or options.get("quotes") or not options.get("mask", True):
            raise ShoalError(
                "A saved model has no texts, only a finished report that is masked and quotes nobody. "
                "Leave out title, mask and quotes, or fit the model again."
            )
        return self._page


class _FromStages(ABC):
    @abstractmethod
    def _opened(self) -> AbstractContextManager[Result]: ...

    @property
    def is_ready(self) -> bool:
        return "overview" in vars(self)

    @cached_property
    def overview(self) -> Overview:
        with self._opened() as result:
            if not _is_regrouped(result):
                return gather_overview(lambda artefact, _: result.path(artefact), result.name)
            with _redrawn(result, {}) as paths:
                return gather_overview(paths, result.name)

    def page(self, options: Options) -> str:
        with self._opened() as result:
            if not options and not _is_regrouped(result):
                return _read_page(result.of.fetch(result.of.paths.page))
            with _redrawn(result, options) as paths:
                return _read_page(paths.page)


class FromFit(_FromStages):
    """Once the stages have run, their files are kept in memory in place of the fit, so that they run only once."""

    def __init__(self, fit: UnwrittenFit) -> None:
        self._held: UnwrittenFit | dict[Path, bytes] = fit

    @contextmanager
    def _opened(self) -> Iterator[Result]:
        with _scratch() as root:
            if isinstance(held := self._held, UnwrittenFit):
                held.write(paths := ResultLayout(root))
                run_in_turn(planned_stages(held.settings, after="cluster"), held.settings, paths)
                self._held = {file.relative_to(root): file.read_bytes() for file in root.rglob("*") if file.is_file()}
                self.overview = gather_overview(paths, OWN)
            else:
                for file, content in held.items():
                    (root / file).parent.mkdir(parents=True, exist_ok=True)
                    (root / file).write_bytes(content)
            yield open_results(root).run()


class FromResult(_FromStages):
    """A result folder or a project. It is opened anew each time, as an open version cannot be pickled."""

    def __init__(self, folder: Path, result: Result) -> None:
        self._folder, self._run, self._manifest = folder.resolve(), result.name, _manifest(result)
        self._rev = None if isinstance(result.of.paths, ResultLayout) else result.of.name

    @contextmanager
    def _opened(self) -> Iterator[Result]:
        try:
            result = open_results(self._folder, self._rev).run(self._run)
            if _manifest(result) != self._manifest:
                raise ShoalError("It now holds another fit. Load it again.")
            yield result
        except ShoalError as error:
            raise NoTablesError(f"This model's tables and report come from {self._folder}. {error}") from None


Origin = FromModel | FromFit | FromResult


@contextmanager
def _redrawn(result: Result, options: Options) -> Iterator[Layout]:
    """As `shoal report` would, but elsewhere, and without the edits that put a text in another cluster."""
    finished = result.of
    report = Report.parse({**finished.settings.report.model_dump(), **options}, "report")
    settings = finished.settings.model_copy(update={"report": report})
    edits = read_edits(finished.fetch(finished.paths.edits)).model_dump(mode="json", exclude=REGROUPING)
    with _scratch() as root:
        write_yaml({"format": FORMAT, **edits}, root / EDITS)
        draft = Draft(root, replace(finished, edits=root / EDITS))
        run_in_turn(planned_stages(settings, after="cluster", reading=EDITS), settings, draft)
        yield draft


def _is_regrouped(result: Result) -> bool:
    return not result.table("assignments")["cluster"].equals(result.table("raw_assignments")["cluster"])


def _manifest(result: Result) -> object:
    return read_json(result.path("model") / MANIFEST)


def _read_page(path: Path) -> str:
    with reading(path):
        return path.read_bytes().decode()


@contextmanager
def _scratch() -> Iterator[Path]:
    """Only its owner can read it."""
    with TemporaryDirectory(prefix="shoal-") as folder:
        yield Path(folder)
