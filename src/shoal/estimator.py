"""`shoal.Clusterer`: the methods behind scikit-learn's interface."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from shoal.arrays import Floats, Ints
from shoal.artefacts.folders import replacing_folder
from shoal.artefacts.model import SavedModel, is_model, read_model, write_model
from shoal.corpora.files.limits import MAX_TEXT_CHARACTERS
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.methods.core.fitting import fit_corpus
from shoal.methods.registry import DEFAULT_METHOD, get_method
from shoal.project.plan import OWN, plan_own_texts
from shoal.text.vocabulary import preprocess
from shoal.vectors.words import word_vectors


class Clusterer(ClusterMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Cluster short texts, as `shoal cluster` does.

    `settings` takes what `--set` does, such as `{"epsilon": 2, "preprocess.stem": False}`.
    After `fit`, `labels_` holds each text's cluster (-1 if it has nothing to go on) and `confidence_` how
    clearly it belongs there, from 0 to 1.
    """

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

    def fit(self, texts: Iterable[str | None], y: object = None) -> Self:
        """Only `attention` reads `y`: a label for each text, with None, NaN, "" or -1 where there is none."""
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int(check_random_state(seed).randint(2**31))
        choices = self.method, self.n_clusters, self.language, seed, self.settings or {}
        plan = plan_own_texts("", Source(reader="files"), *choices)
        run, settings = plan.runs[OWN], plan.method_settings(self.method)
        method, strings = get_method(self.method), _strings(texts)
        labels = _label_codes(y, len(strings)) if method.needs_labels else None
        if (k := run.k) == "labels":
            if labels is None:
                raise ShoalError('n_clusters must be a number or "auto".')
            k = int(labels.max(initial=0)) + 1
        vocabulary, tokens = preprocess(strings, plan.corpora[OWN].preprocess)
        features = method.features(strings, vocabulary, tokens)
        vectors = word_vectors(tokens, vocabulary.spellings, plan.word2vec) if run.vector_set else None
        (found,) = fit_corpus(method, settings, features, k, [run.seed], vectors, labels)
        self._model = SavedModel(self.method, plan.recipe(run), found.k, run.seed, vocabulary, found.clustering)
        self.labels_: Ints = found.clusters
        self.confidence_: Floats = found.confidence
        return self

    def fit_predict(self, texts: Iterable[str | None], y: object = None) -> Ints:
        return self.fit(texts, y).labels_

    def fit_transform(self, texts: Iterable[str | None], y: object = None) -> Floats:
        strings = _strings(texts)  # A generator can be read only once.
        return self.fit(strings, y).transform(strings)

    def predict(self, texts: Iterable[str | None]) -> Ints:
        check_is_fitted(self)
        return self._model.assign(_strings(texts))[0]

    def transform(self, texts: Iterable[str | None]) -> Floats:
        """How well each text suits each cluster, higher being better: (texts, clusters), in order of cluster id.

        A text with nothing to go on gets zeros.
        """
        check_is_fitted(self)
        return self._model.clustering.scores(self._model.features(_strings(texts)))

    def get_feature_names_out(self, input_features: object = None) -> Any:
        check_is_fitted(self)
        return np.array([f"cluster{cluster}" for cluster in self._model.clustering.live_ids], object)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a model that `shoal.load` and `shoal assign` read. An earlier model there is replaced."""
        check_is_fitted(self)
        with replacing_folder(Path(folder), "model", is_model) as draft:
            write_model(self._model, draft)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def load(folder: str | PathLike[str]) -> Clusterer:
    """Open a saved model, or the model in a folder that `shoal cluster` wrote."""
    path = Path(folder)
    model = read_model(path / "model" if (path / "model").is_dir() else path)
    language = model.vocabulary.tokenizer.language
    clusterer = Clusterer(
        model.k, method=model.method, language=language, settings=model.settings, random_state=model.seed
    )
    clusterer._model = model
    return clusterer


def _label_codes(y: object, texts: int) -> Ints:
    if isinstance(y, str) or not isinstance(y, Iterable):
        raise ShoalError("This method learns from labelled texts. Give y: a label, or None, for each text.")
    labels = pd.Series(list(y), dtype=object)
    if len(labels) != texts:
        raise ShoalError(f"There are {texts:,} texts, but {len(labels):,} labels. Use None for a text that has none.")
    return np.asarray(pd.factorize(labels.mask(labels.isin(["", -1])))[0])


def _strings(texts: Iterable[str | None]) -> list[str]:
    """A missing value is an empty text."""
    if isinstance(texts, str | bytes):
        raise ShoalError("Expected several texts, but got one string. Put it in a list: [text].")
    if isinstance(texts, Mapping | PathLike) or not isinstance(texts, Iterable) or getattr(texts, "ndim", 1) != 1:
        raise ShoalError(f"Expected a list, a generator or one column of texts, but got a {type(texts).__name__}.")
    strings = []
    for place, text in enumerate(texts):
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise ShoalError(f"Item {place} is a {type(text).__name__}, not a text. Convert it with str().")
        strings.append(text if isinstance(text, str) else "")
        if len(strings[-1]) > MAX_TEXT_CHARACTERS:
            raise ShoalError(f"Item {place} has more than {MAX_TEXT_CHARACTERS:,} characters. Shorten or split it.")
    return strings
