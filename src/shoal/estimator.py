"""`shoal.Clusterer`: the methods behind scikit-learn's interface."""

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from shoal.arrays import Floats, Int8s, Ints
from shoal.atomic import replacing_folder
from shoal.coder import load_coder
from shoal.coding.stored.saved_coder import is_coder
from shoal.corpora.source import Source
from shoal.errors import ShoalError, ShoalWarning
from shoal.formats import write_text
from shoal.in_memory import encode, strings
from shoal.methods.contract import Features
from shoal.methods.registry import DEFAULT_METHOD, get_method
from shoal.pipeline.on_demand import FitInMemory, FromFit, FromModel, FromResult, NoTablesError, Origin
from shoal.progress import progress
from shoal.report.notebook import summarise
from shoal.run.assign import assign_batches
from shoal.run.fit import Prepared, fit_model
from shoal.run.result import is_result, open_results
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS
from shoal.settings.plan import OWN, plan_own_texts
from shoal.store.model import is_model, read_model, write_model
from shoal.store.overview import OVERVIEW, has_overview, write_overview
from shoal.text.vocabulary import preprocess
from shoal.vectors.own import own_array
from shoal.vectors.settings import OWN_VECTORS
from shoal.vectors.word2vec import word_vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "Clusters"
FILE_ONLY_SETTINGS = (
    "source",
    *(f"describe.{key}" for key in ("by", "weight", "respondent", "rating", "scale", "missing", "period", "baseline")),
)


class Clusterer(ClusterMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster short texts, as `shoal cluster` does.

    `settings` takes what `--set` does, such as `{"encoder": "none", "preprocess.stem": False}`.
    After `fit`, `labels_` holds each text's cluster (-1 if it has nothing to go on) and `confidence_` how
    clearly it belongs there, from 0 to 1. `clusters_`, `themes_`, `report` and `plot` are worked out on first use, for
    which a fitted model keeps its texts in memory.
    """

    _origin: Origin | None = None  # where the tables and the report come from

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        method: str = DEFAULT_METHOD,
        language: str = "auto",
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.language = language
        self.settings = settings
        self.random_state = random_state

    def fit(self, texts: Iterable[str | None], y: object = None, vectors: ArrayLike | None = None) -> Self:
        """Cluster the texts.

        Only the method `attention` reads `y`: a label for each text, with None, NaN, "" or -1 where there is none.
        `vectors`, a row for each text, take the place of `blend`'s encoder. New texts then need theirs too.
        """
        self._fit(list(strings(texts)), y, vectors)
        return self

    def fit_predict(self, texts: Iterable[str | None], y: object = None, vectors: ArrayLike | None = None) -> Ints:
        return self.fit(texts, y, vectors).labels_

    def fit_transform(self, texts: Iterable[str | None], y: object = None, vectors: ArrayLike | None = None) -> Floats:
        features = self._fit(list(strings(texts)), y, vectors)
        return self._model.clustering.scores(features)

    def predict(self, texts: Iterable[str | None], vectors: ArrayLike | None = None) -> Ints:
        """The cluster of each text, or -1 for a text with nothing to go on."""
        checked, own_vectors = self._checked_input(texts, vectors)
        with progress("Assigning", len(checked)) as advance:
            ((_, (clusters, _)),) = assign_batches(self._model, [(None, checked, own_vectors)], advance)
        return clusters

    def transform(self, texts: Iterable[str | None], vectors: ArrayLike | None = None) -> Floats:
        """How well each text suits each cluster, higher being better: (texts, clusters), in order of cluster id.

        A text with nothing to go on gets zeros.
        """
        checked, own_vectors = self._checked_input(texts, vectors)
        with progress("Encoding", len(checked)) as advance:
            return self._model.clustering.scores(self._model.features(checked, own_vectors, advance))

    def get_feature_names_out(self, input_features: object = None) -> Any:
        check_is_fitted(self)
        return np.array([f"cluster{cluster}" for cluster in self._model.clustering.live_ids], object)

    @property
    def clusters_(self) -> pd.DataFrame:
        """Each cluster's name, size, keywords, examples and theme. Its id is the one that `predict` gives."""
        return self._require_origin().overview.clusters.to_pandas()

    @property
    def themes_(self) -> pd.DataFrame:
        """The name, size and examples of each group of clusters."""
        return self._require_origin().overview.themes.to_pandas()

    def report(
        self,
        path: str | PathLike[str] = "report.html",
        *,
        title: str | None = None,
        mask: bool | None = None,
        quotes: bool | None = None,
    ) -> Path:
        """Write the page that `shoal cluster` does. Each option overrides the setting of its name under `report`."""
        origin, page = self._require_origin(), Path(path)
        if page.is_dir():
            raise ShoalError(f"{page} is a folder. Name a file, such as {page / 'report.html'}.")
        options = {"title": title, "mask": mask, "quotes": quotes}
        write_text(origin.page({key: value for key, value in options.items() if value is not None}), page)
        return page

    def plot(self) -> "Figure":
        """The map of the texts, coloured by theme, with as many of the clusters' names as there is room for."""
        from shoal.report.plot import plot_map

        points = self._require_origin().overview.points
        if not len(points["cluster"]):
            raise ShoalError('This fit has no map. Fit again with the setting "describe.map_texts" above 0.')
        return plot_map(pd.DataFrame(points), self.clusters_, self.themes_)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model that `shoal.load` and `shoal assign` read. An earlier model there is replaced.

        The saved model keeps the names, the sizes and the map, and quotes no text.
        """
        check_is_fitted(self)
        with replacing_folder(Path(folder), "model", is_model) as draft:
            write_model(self._model, draft)
            (draft / OVERVIEW).mkdir()  # Even if empty, it displaces that of the earlier model.
            if self._origin is None:
                return
            try:
                overview, page = self._origin.overview, self._origin.page({"mask": True, "quotes": False})
            except (ShoalError, OSError) as error:
                warnings.warn(f"The model is saved without its names. {error}", ShoalWarning, stacklevel=2)
            else:
                write_overview(overview, page, draft)

    def _require_origin(self) -> Origin:
        check_is_fitted(self)
        if self._origin is None:
            raise NoTablesError(
                "This model was stored without names, sizes or a map. Load the result folder or the project that it "
                "came from, or fit it again and save that: sklearn.clone(model).fit(texts)."
            )
        return self._origin

    def _fit(self, texts: list[str], y: object, own_vectors: ArrayLike | None) -> Features:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int(check_random_state(seed).randint(2**31))
        changes = _checked_settings(self.settings or {}, own_vectors is not None)
        plan = plan_own_texts(TITLE, Source(reader="files"), self.method, self.n_clusters, self.language, seed, changes)
        prepared = _prepare(texts, y, own_vectors, plan)
        self._model, (outcome,) = fit_model(plan, plan.runs[OWN], prepared)
        self._origin = FromFit(FitInMemory(plan, texts, prepared.features, self._model, outcome))
        self.labels_: Ints = outcome.clusters
        self.confidence_: Floats = outcome.confidence
        return prepared.features

    def _checked_input(
        self, texts: Iterable[str | None], own_vectors: ArrayLike | None
    ) -> tuple[list[str], Int8s | None]:
        """New texts as a list of strings, and the user's vectors for them, if any, checked and quantised."""
        check_is_fitted(self)
        checked = list(strings(texts))
        if own_vectors is None:
            return checked, None
        vectors = own_array(own_vectors, checked)
        self._model.check_own_vectors(vectors.shape[1])
        return checked, vectors

    def __dir__(self) -> list[str]:
        """List the attributes, leaving out `clusters_` and `themes_` until they have been computed.

        scikit-learn and debuggers read every listed attribute, which would start that work.
        """
        unlisted = () if self._origin and self._origin.is_ready else ("clusters_", "themes_")
        return [name for name in object.__dir__(self) if name not in unlisted and hasattr(self, name)]

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """Show the model in a notebook: scikit-learn's diagram, then a summary of what has already been computed."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if "text/html" in bundle and self._origin:
            tables = (self.clusters_, self.themes_) if self._origin.is_ready else None
            bundle["text/html"] += summarise(len(self._model.clustering.live_ids), tables)
        return bundle

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load(folder: str | PathLike[str], run: str | None = None, rev: str | None = None) -> Any:
    """Open a saved `Clusterer` or `Coder`, or the `Clusterer` of a result folder or a project.

    `run` and `rev` are as for `shoal.read`.

    Predictions ignore the user's edits. The tables and the report apply every edit but merges, so that the ids agree.
    """
    path, origin = Path(folder), None
    if is_result(path) or (path / PARAMS).is_file():
        result = open_results(path, rev).run(run)  # A version's files last only as long as this does.
        path, origin = result.path("model"), FromResult(path, result)
    elif run or rev:
        raise ShoalError(f"{path} is neither a result folder nor a project. Leave out run and rev.")
    elif is_coder(path):
        return load_coder(path)
    model = read_model(path)
    language = model.vocabulary.tokenizer.language
    settings = model.settings | ({"encoder": model.encoder.name} if model.encoder else {})
    clusterer = Clusterer(model.k, method=model.method, language=language, settings=settings, random_state=model.seed)
    clusterer._model, clusterer._origin = model, origin or (FromModel(path) if has_overview(path) else None)
    return clusterer


def _checked_settings(settings: Mapping[str, Any], has_vectors: bool) -> dict[str, Any]:
    """Refuse the settings that a `Clusterer` cannot use, and set the encoder to `own` if vectors were given."""
    for key in settings:
        if key.startswith("codes."):
            raise ShoalError(f'"{key}" is not for a Clusterer. Use shoal.Coder.')
        if key in FILE_ONLY_SETTINGS or key.partition(".")[0] in FILE_ONLY_SETTINGS:
            raise ShoalError(f'Clusterer has no files, columns or times, so "{key}" would do nothing. Leave it out.')
    if has_vectors and settings.get("encoder", "auto") not in ("auto", OWN_VECTORS):
        raise ShoalError('vectors take the place of an encoder. Leave out either them or the setting "encoder".')
    return {**settings, **({"encoder": OWN_VECTORS} if has_vectors else {})}


def _prepare(texts: list[str], y: object, own_vectors: ArrayLike | None, plan: Settings) -> Prepared:
    """Preprocess and encode the texts as the stages do, but in memory, so that no text is written to disk."""
    run = plan.runs[OWN]
    method = get_method(run.method)
    labels = _label_ids(y, len(texts)) if method.needs_labels else None
    if run.k == "labels" and labels is None:
        raise ShoalError('n_clusters must be a number or "auto".')
    vocabulary, tokens = preprocess(texts, plan.corpora[OWN].preprocess)
    encoder, vectors = encode(texts, own_vectors, plan, vocabulary, tokens) if run.encoding else (None, None)
    words = word_vectors(tokens, vocabulary.spellings, plan.word2vec) if run.vector_set else None
    n_labels = 0 if labels is None else int(labels.max(initial=0)) + 1
    return Prepared(vocabulary, method.features(texts, vocabulary, tokens, vectors), encoder, words, labels, n_labels)


def _label_ids(y: object, n_texts: int) -> Ints:
    """Number the labels in `y` from 0, with -1 for a text that has none."""
    if isinstance(y, str) or not isinstance(y, Iterable):
        raise ShoalError("This method learns from labelled texts. Give y: a label, or None, for each text.")
    labels = pd.Series(list(y), dtype=object)
    if len(labels) != n_texts:
        raise ShoalError(f"There are {n_texts:,} texts, but {len(labels):,} labels. Use None for a text that has none.")
    return np.asarray(pd.factorize(labels.mask(labels.isin(["", -1])))[0])
