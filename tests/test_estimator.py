import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import shoal
from planted import TOPICS, planted
from projects import shoal_, write_tickets

TEXTS, LABELS = planted()


@pytest.fixture(scope="module")
def fitted():
    return shoal.Clusterer(3).fit(TEXTS)


def test_it_takes_lists_series_and_generators_alike(fitted):
    assert adjusted_rand_score(LABELS, fitted.labels_) == 1
    assert np.array_equal(clone(fitted).fit_predict(text for text in TEXTS), fitted.labels_)
    assert np.array_equal(fitted.predict(pd.Series(TEXTS, index=range(180, 0, -1))), fitted.labels_)


def test_transform_has_a_column_for_each_cluster(fitted):
    scores = clone(fitted).fit_transform(iter(TEXTS))
    assert np.array_equal(scores.argmax(axis=1), fitted.labels_)
    assert fitted.transform([]).shape == (0, 3)


def test_it_feeds_a_pipeline():
    pipeline = make_pipeline(shoal.Clusterer(method="kmeans_tfidf"), LogisticRegression())
    pipeline.set_params(clusterer__n_clusters=np.int64(3)).fit(TEXTS, LABELS)
    assert pipeline.predict(["my parcel and the courier"]).tolist() == ["delivery"]


def test_texts_with_nothing_to_go_on_keep_their_rows(fitted):
    texts = ["", None, float("nan"), pd.NA, "?!", "www.example.com"]
    assert fitted.predict(texts).tolist() == [-1] * 6
    assert (fitted.predict(["of the", "🙂🙂", "zeppelin"]) >= 0).all()
    assert not fitted.transform(texts).any()


def test_a_loaded_model_gives_the_same_clusters(fitted, tmp_path):
    for _ in range(2):
        fitted.save(tmp_path / "model")
    loaded = shoal.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(TEXTS), fitted.labels_)
    assert loaded.get_params()["n_clusters"] == 3
    with pytest.raises(shoal.ShoalError, match="not a Shoal model"):
        fitted.save(tmp_path)


@pytest.mark.parametrize("phrase", ["Did not answer", "refund my invoice", "Automatic reply #{}"])
def test_a_phrase_repeated_100000_times_takes_one_cluster_and_harms_nothing(phrase):
    texts, labels = planted(400, tuple(TOPICS))
    alone = shoal.Clusterer(5, method="arl_adv").fit_predict(texts)
    flooded = shoal.Clusterer(5, method="arl_adv").fit_predict(texts + [phrase.format(n) for n in range(100_000)])
    assert len(set(flooded[2000:])) == 1
    assert flooded[-1] >= 0
    assert adjusted_rand_score(labels, flooded[:2000]) >= adjusted_rand_score(labels, alone) - 0.01


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one string", "Put it in a list"),
        (b"bytes", "Put it in a list"),
        (pd.DataFrame({"text": TEXTS}), "but got a DataFrame"),
        ({"a": "b"}, "but got a dict"),
        (["fine", 3], "Item 1 is a int"),
        ([["tokens", "already"]], "Item 0 is a list"),
        (["x" * 100_001], "more than 100,000 characters"),
        ([], "no texts were given"),
    ],
)
def test_what_is_not_texts_is_a_clear_error(texts, message):
    with pytest.raises(shoal.ShoalError, match=message):
        shoal.Clusterer().fit(texts)


@pytest.mark.parametrize("k", [0, -1, 2.5, True, 5001, "many"])
def test_a_bad_number_of_clusters_is_refused(k):
    with pytest.raises(shoal.ShoalError, match="number of clusters must be"):
        shoal.Clusterer(k).fit(TEXTS)


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(0)])
def test_a_clone_of_a_loaded_model_refits_the_same(random_state, tmp_path):
    settings = {"preprocess.extra_stop_words": "invoice", "restarts": 1}
    fitted = shoal.Clusterer(9, method="kmeans_tfidf", settings=settings, random_state=random_state).fit(TEXTS)
    fitted.save(tmp_path)
    assert np.array_equal(clone(shoal.load(tmp_path)).fit(TEXTS).confidence_, fitted.confidence_)
    assert fitted.predict(["invoice"]).tolist() == [-1]


def test_predict_needs_a_fit():
    with pytest.raises(NotFittedError):
        shoal.Clusterer().predict(TEXTS)


@pytest.mark.parametrize("key", ["describe.by", "describe.period", "source.text"])
def test_a_setting_that_it_cannot_honour_is_refused(key):
    with pytest.raises(shoal.ShoalError, match=f'"{key}" would do nothing'):
        shoal.Clusterer(settings={key: 1}).fit(TEXTS)


def test_an_encoder_beside_own_vectors_is_refused():
    with pytest.raises(shoal.ShoalError, match="take the place of an encoder"):
        shoal.Clusterer(settings={"encoder": "none"}).fit(TEXTS, vectors=np.ones((len(TEXTS), 2)))


@pytest.mark.parametrize("method", ["blend", "arl_adv", "kmeans_tfidf"])
def test_it_saves_the_very_model_that_the_stages_do(method, tmp_path):
    settings = {"word2vec.epochs": 5, "describe.map_texts": 0}
    shoal.Clusterer(3, method=method, settings=settings).fit(TEXTS).save(tmp_path / "model")
    options = ["-k", 3, "--method", method, "--set", "word2vec.epochs=5", "--set", "describe.map_texts=0"]
    shoal_("cluster", write_tickets(tmp_path / "a.csv", TEXTS), "--out", tmp_path / "result", *options)
    assert (tmp_path / "model/model.json").read_text() == (tmp_path / "result/model/model.json").read_text()
