"""Make a `Clusterer`'s tables and page when they are asked for, by running the stages in a temporary folder."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from shoal.corpora.notes import Notes
from shoal.corpora.schema import SCHEMA
from shoal.edits.file import read_edits
from shoal.errors import AbsentError, ShoalError
from shoal.formats import FORMAT, read_json, reading
from shoal.methods.contract import Features
from shoal.methods.fitting import Outcome
from shoal.pipeline.definition import planned_stages
from shoal.pipeline.draft import Draft
from shoal.pipeline.folder import prepare_result, run_in_turn
from shoal.pipeline.runner import call_scripts
from shoal.run.fit import write_fit
from shoal.run.ingest import store_corpus
from shoal.run.result import Result, open_results
from shoal.settings.models import Report, Settings
from shoal.settings.params import write_yaml
from shoal.settings.plan import OWN
from shoal.store.encodings import write_encodings
from shoal.store.layout import CLOSED, EDITS, Layout, result_layout
from shoal.store.model import MANIFEST, SavedModel
from shoal.store.overview import Overview, gather_overview, read_overview
from shoal.store.parquet import ROW_GROUP
from shoal.vectors.known import text_keys

Options = Mapping[str, object]  # overrides of the settings under `report`
# The edits that put a text in another cluster. They are left out, as the tables must have the ids that `predict` gives.
REGROUPING_EDITS = {"merge", "split", "move_texts"}


class NoTablesError(ShoalError, AttributeError):
    """A model's tables cannot be read. As an AttributeError, this makes `hasattr(model, "clusters_")` False."""


@dataclass(frozen=True)
class FitInMemory:
    """What `Clusterer.fit` computed, from which the later stages can go on."""

    settings: Settings
    texts: list[str]
    features: Features
    model: SavedModel
    outcome: Outcome


class FromModel:
    """The tables and the page that `Clusterer.save` stored with a model."""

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
    """The tables and the page of a run's outputs, which are redrawn if the options or the edits call for it."""

    @abstractmethod
    def _opened(self) -> AbstractContextManager[Result]: ...

    @property
    def is_ready(self) -> bool:
        """Whether the tables have been gathered already."""
        return "overview" in vars(self)

    @cached_property
    def overview(self) -> Overview:
        with self._opened() as result:
            if not _is_regrouped(result):
                return gather_overview(result.of.path, result.name)
            with _redrawn(result, {}) as paths:
                return gather_overview(paths, result.name)

    def page(self, options: Options) -> str:
        with self._opened() as result:
            if not options and not _is_regrouped(result):
                with suppress(AbsentError):  # An erasure deletes the page.
                    return _read_page(result.of.fetch(result.of.paths.page))
            with _redrawn(result, options) as paths:
                return _read_page(paths.page)


class FromFit(_FromStages):
    """The tables and the page of a fit in memory.

    The stages run only once: afterwards, their files are kept in memory in place of the fit.
    """

    def __init__(self, fit: FitInMemory) -> None:
        self._held: FitInMemory | dict[Path, bytes] = fit

    @contextmanager
    def _opened(self) -> Iterator[Result]:
        with _scratch() as root:
            if isinstance(held := self._held, FitInMemory):
                paths = result_layout(root)
                _store_fit(held, paths)
                run_in_turn(planned_stages(held.settings, after="cluster"), held.settings, paths)
                self._held = {file.relative_to(root): file.read_bytes() for file in root.rglob("*") if file.is_file()}
                self.overview = gather_overview(paths, OWN)
            else:
                for file, content in held.items():
                    (root / file).parent.mkdir(parents=True, exist_ok=True)
                    (root / file).write_bytes(content)
            yield open_results(root).run()


class FromResult(_FromStages):
    """The tables and the page of a result folder or a project.

    The result is opened anew each time, as an open version cannot be pickled.
    """

    def __init__(self, folder: Path, result: Result) -> None:
        self._folder, self._run, self._manifest = folder.resolve(), result.name, _manifest(result)
        self._rev = result.of.name if result.of.is_project else None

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


def _store_fit(fit: FitInMemory, paths: Layout) -> None:
    """Store a fit as the stages up to `cluster` would have. Nothing is encoded or fitted again."""
    prepare_result(paths, fit.settings)
    store_corpus(_as_batches(fit.texts), fit.settings.corpora[OWN].source, Notes(), None, paths, OWN)
    call_scripts("preprocess", OWN, fit.settings, paths)
    if (encoder := fit.model.encoder) and (vectors := fit.features.vectors) is not None:
        keys = text_keys([encoder.prepare(text) for text in fit.texts])
        write_encodings(encoder, [(keys, vectors)], paths("encodings", OWN))
    write_fit(fit.model, [fit.outcome], fit.features, False, paths, OWN)


def _as_batches(texts: list[str]) -> Iterator[pa.RecordBatch]:
    """Batch the texts as a reader of files would. Lone surrogates, which no table can hold, are replaced."""
    for start in range(0, len(texts), ROW_GROUP):
        batch = [text.encode(errors="replace").decode() for text in texts[start : start + ROW_GROUP]]
        ids = pa.array(np.arange(len(batch)) + start + 1).cast(pa.string())
        nulls = [None] * len(batch)
        yield pa.record_batch([ids, batch, nulls, nulls, [[]] * len(batch)], schema=SCHEMA)


@contextmanager
def _redrawn(result: Result, options: Options) -> Iterator[Layout]:
    """Redraw a result in a temporary folder, as `shoal report` would, but without the edits that regroup texts."""
    finished = result.of
    report = Report.parse({**finished.settings.report.model_dump(), **options}, "report")
    settings = finished.settings.model_copy(update={"report": report})
    edits = read_edits(finished.fetch(finished.paths.edits)).model_dump(mode="json", exclude=REGROUPING_EDITS)
    with _scratch() as root:
        write_yaml({"format": FORMAT, **edits}, root / EDITS)
        (root / CLOSED).symlink_to(finished.edits.with_name(CLOSED).absolute())
        draft = Draft(root, replace(finished, edits=root / EDITS))
        run_in_turn(planned_stages(settings, after="cluster", reading=EDITS), settings, draft)
        yield draft


def _is_regrouped(result: Result) -> bool:
    """Whether the edits have put any text in another cluster than the model did."""
    return not result.table("assignments")["cluster"].equals(result.table("raw_assignments")["cluster"])


def _manifest(result: Result) -> object:
    return read_json(result.path("model") / MANIFEST)


def _read_page(path: Path) -> str:
    with reading(path):
        return path.read_bytes().decode()


@contextmanager
def _scratch() -> Iterator[Path]:
    """Yield a temporary folder that only its owner can read."""
    with TemporaryDirectory(prefix="shoal-") as folder:
        yield Path(folder)
