"""blend's encoders, from the command line and from Python."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import shoal
from planted import planted
from projects import Project, shoal_, write_tickets
from shoal.settings.params import load_settings
from shoal.stages import check, encode, ingest, preprocess
from shoal.store.encodings import write_encodings
from shoal.store.layout import Layout
from shoal.store.model import read_model, write_model
from shoal.vectors.encoder import SentenceEncoder
from shoal.vectors.transformer.hub import ENGLISH

TEXTS, LABELS = planted(20)
LATER, LATER_LABELS = planted(20, seed=1)
WORDLESS = ["nothing"] * 4 + ["Nothing at all", "nothing else", "nothing more", "nothing, no"]


@pytest.fixture
def cluster(tmp_path):
    def run(texts, *options, out="out"):
        previous = ["--previous", tmp_path / out] if (tmp_path / out).exists() else []
        tickets = write_tickets(tmp_path / "tickets.csv", texts)
        shoal_("cluster", tickets, "--text", "Subject", "--out", tmp_path / out, *previous, *options)
        return pd.read_parquet(tmp_path / out / "assignments.parquet")["cluster"].tolist()

    return lambda texts, *options, **more: run(texts, "--set", "describe.map_texts=10", *options, **more)


@pytest.fixture
def encoded(monkeypatch):
    """Every text that the encode stage gives the sentence encoder. Later stages give it candidates for names."""
    seen, embed, stage = [], SentenceEncoder.embed, encode.main

    def watched(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(SentenceEncoder, "embed", lambda *given: seen.extend(given[1]) or embed(*given))
            stage(*arguments)

    monkeypatch.setattr(encode, "main", watched)
    return seen


def own_vectors(labels):
    corners = np.eye(8)[np.unique(labels, return_inverse=True)[1]]
    return corners + np.random.default_rng(0).normal(0, 0.05, corners.shape)


def write_vectors(path, texts, vectors):
    pd.DataFrame({"text": texts, "vector": list(vectors)})[::-1].to_parquet(path)
    return path


def test_texts_of_only_stop_words_get_a_cluster_that_is_named_after_them(cluster, tmp_path):
    clusters = cluster([*TEXTS, *WORDLESS, "", "?!", "https://t.co/a"], "-k", 4)
    assert clusters[60:] == [3] * 8 + [-1] * 3
    described = pd.read_parquet(tmp_path / "out/clusters.parquet").iloc[3]
    # "nothing", "nothing else" and "Nothing at all" are non-answers.
    assert (described["name"], described["examples"][0], described["size"]) == ("nothing to improve", "nothing more", 2)
    assert cluster([*TEXTS, *WORDLESS, *LATER[:9]])[:68] == clusters[:68]


def test_a_corpus_without_a_single_token_is_clustered_reported_and_refreshed(cluster, tmp_path, page):
    texts = [*WORDLESS, "10", "11", "12", "13", "14"]
    for _ in range(2):
        assert cluster(texts, "-k", 2, "--language", "en", "--label", "Cluster") == [0] * 8 + [1] * 5
    errors = []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "out/report.html").as_uri())
    page.locator(".cluster .name", has_text="other").click()
    assert errors == []


def test_a_refresh_encodes_only_the_new_texts_and_gives_the_same_vectors(cluster, encoded, tmp_path):
    before = cluster(TEXTS + TEXTS[:5], "-k", 3)
    assert sorted(encoded) == sorted(TEXTS)
    encoded.clear()
    assert cluster(LATER[:9] + TEXTS[9:])[9:] == before[9:60]
    assert encoded == LATER[:9]
    cluster(LATER[:9] + TEXTS[9:], "-k", 3, out="afresh")
    pd.testing.assert_frame_equal(*(shoal.read("encodings", folder=tmp_path / out) for out in ("out", "afresh")))


def test_in_a_project_the_stage_reuses_its_output_but_not_if_the_vectors_are_the_users(encoded, tmp_path):
    def stages(root):
        settings, paths = load_settings(root), Layout(root)
        check.main(settings, paths)
        for stage in (ingest, preprocess, encode):
            stage.main(settings, paths, "texts")
        return shoal.read("encodings", folder=root)["vector"]

    (tmp_path / "a.txt").write_text("late parcel\n")
    shoal_("init", tmp_path / "project", tmp_path / "a.txt")
    stages(tmp_path / "project")
    (tmp_path / "project/data/raw/texts/b.txt").write_text("wrong invoice\n")
    assert len(stages(tmp_path / "project")) == 2
    assert encoded == ["late parcel", "wrong invoice"]

    texts, file = ["late parcel", "wrong invoice"], tmp_path / "own.parquet"
    Project(tmp_path / "project").set(encodings__texts__encoder=str(file))
    for vectors in ([[127, 0], [0, 127]], [[0, 127], [127, 0]]):
        write_vectors(file, texts, vectors)
        assert list(map(list, stages(tmp_path / "project"))) == vectors
    assert (tmp_path / "project/.shoal/encoders/texts").resolve() == file


def test_ids_outlast_changes_of_encoder_and_method_even_if_every_text_is_new(cluster, tmp_path):
    ids = dict(zip(LABELS, cluster(TEXTS, "-k", 3, "--method", "kmeans_tfidf"), strict=True))
    changes = [["--method", "blend"], ["--set", "encoder=none", "--set", "word2vec.dimensions=16"], []]
    for seed, options in enumerate(changes, start=1):
        texts, labels = planted(20, seed=seed)
        assert cluster(texts, *options) == [ids[label] for label in labels]
    settings = shoal.load(tmp_path / "out").get_params()["settings"]
    assert (settings["encoder"], settings["word2vec.dimensions"]) == ("none", 16)
    assert cluster(TEXTS, "--method", "kmeans_tfidf") == [ids[label] for label in LABELS]


def test_changed_weights_stop_assign_but_not_a_refresh(cluster, tmp_path):
    before = cluster(TEXTS, "-k", 3)
    assert shoal.load(tmp_path / "out").get_params()["settings"]["encoder"] == ENGLISH
    # Make the result one from weights that are gone.
    model, table = read_model(tmp_path / "out/model"), tmp_path / "out/details/data/encodings/texts/encodings.parquet"
    gone = replace(model.encoder, fingerprint="of other weights")
    write_model(replace(model, encoder=gone), tmp_path / "out/details/data/runs/texts/model")
    write_encodings(gone, [model.encoder.encode(TEXTS)], table)
    with pytest.raises(shoal.ShoalError, match="has changed since this model was fitted"):
        shoal.load(tmp_path / "out").predict(["late parcel"])
    assert cluster(TEXTS + LATER[:9])[:60] == before


@pytest.mark.parametrize("encoder", ["auto", "none"])
def test_a_clusterer_can_be_pickled_saved_and_cloned(encoder, tmp_path):
    fitted = shoal.Clusterer(3, settings={"encoder": encoder}).fit(TEXTS)
    assert adjusted_rand_score(LABELS, fitted.labels_) == 1
    fitted.save(tmp_path)
    for copy in (pickle.loads(pickle.dumps(fitted)), shoal.load(tmp_path), clone(shoal.load(tmp_path)).fit(TEXTS)):
        assert np.array_equal(copy.transform(LATER), fitted.transform(LATER))


def test_own_vectors_from_a_file_and_an_array_agree(cluster, encoded, tmp_path):
    texts = [f"{number}" for number in range(1000, 1060)]  # Only the vectors tell their topics.
    vectors = own_vectors(LABELS)
    file = write_vectors(tmp_path / "own.parquet", texts, vectors)
    clusters = cluster(texts, "-k", 3, "--vectors", file)
    assert adjusted_rand_score(LABELS, clusters) == 1
    assert shoal.Clusterer(3).fit_predict(texts, vectors=vectors).tolist() == clusters
    assert shoal.load(tmp_path / "out").predict(texts, vectors=vectors).tolist() == clusters
    shoal_("assign", tmp_path / "out", tmp_path / "tickets.csv", "--vectors", file, "--out", tmp_path / "new.csv")
    assert pd.read_csv(tmp_path / "new.csv")["cluster"].tolist() == clusters

    write_vectors(file, LATER, own_vectors(LATER_LABELS))
    assert set(zip(LATER_LABELS, cluster(LATER), strict=True)) == set(zip(LABELS, clusters, strict=True))
    assert encoded == []


def test_vectors_are_refused_where_they_do_not_fit_and_asked_for_where_they_are_needed():
    vectors = own_vectors(LABELS)
    own = shoal.Clusterer(3).fit(TEXTS, vectors=vectors)
    for message, mistake in {
        "needs those of the new texts": lambda: own.predict(TEXTS),
        "7 numbers each.* 8": lambda: own.transform(TEXTS, vectors=vectors[:, :7]),
        "makes its own vectors": lambda: shoal.Clusterer(3).fit(TEXTS).predict(TEXTS, vectors=vectors),
        "gsdmm takes no encoder and no vectors": lambda: shoal.Clusterer(method="gsdmm").fit(TEXTS, vectors=vectors),
        "no vectors were given": lambda: shoal.Clusterer(settings={"encoder": "own"}).fit(TEXTS),
        "there is no file": lambda: shoal.Clusterer(settings={"encoder": "absent.parquet"}).fit(TEXTS),
    }.items():
        with pytest.raises(shoal.ShoalError, match=message):
            mistake()
