"""`--method attention`, for a file in which some rows have a label."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import shoal
from planted import planted
from projects import shoal_
from shoal.corpora.split import stratified_split

WORDS, LABELS = planted()
TEXTS = [f"{text}. Thanks </script>" for text in WORDS]
PARTIAL = [*LABELS[:90], *[None] * 90]
OPTIONS = ["--text", "text", "--label", "team", "--method", "attention", "--set", "describe.map_texts=0"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    pd.DataFrame({"text": TEXTS, "team": PARTIAL}).to_csv(folder / "tickets.csv", index=False)
    shoal_("cluster", folder / "tickets.csv", *OPTIONS, "--out", folder / "out")
    return folder / "out"


def test_every_row_is_clustered_into_as_many_clusters_as_there_are_labels(result):
    clusters = shoal.read("assignments", folder=result)["cluster"]
    assert adjusted_rand_score(LABELS, clusters) == 1
    assert shoal.load(result).predict(TEXTS).tolist() == clusters.tolist()


def test_no_scored_label_reaches_training(result):
    training, scored = (shoal.read(name, folder=result)["label"] for name in ("training_labels", "labels"))
    assert not (training.notna() & scored.notna()).any()
    assert (training.count() + scored.count(), scored.count()) == (90, 18)
    # An estimator that never sees the scored labels arrives at the very same model.
    blind = shoal.Clusterer(method="attention").fit(TEXTS, training)
    assert np.array_equal(blind.confidence_, shoal.read("assignments", folder=result)["confidence"])


def first_example(result, page):
    page.goto((result / "report.html").as_uri())
    page.locator(".cluster").first.click()
    return page.locator("#about .typical li").first


def test_the_report_shades_the_words_that_cleaning_left(result, page):
    example = first_example(result, page)
    assert example.text_content() in [f"{text}." for text in WORDS]
    colours = example.locator("mark").evaluate_all("marks => marks.map(m => getComputedStyle(m).backgroundColor)")
    assert len(set(colours)) > 1


def test_the_report_shades_sentences_and_shows_markup_as_text(result, page, tmp_path):
    shoal_("cluster", result.parent / "tickets.csv", *OPTIONS, "--set", "preprocess.clean=false", "--out", tmp_path)
    example = first_example(tmp_path, page)
    assert example.text_content() in TEXTS
    assert example.locator(".sentence").count() == 2


def test_labels_are_asked_for(result, tmp_path):
    with pytest.raises(shoal.ShoalError, match="with --label"):
        shoal_("cluster", result.parent / "tickets.csv", "--method", "attention", "--out", tmp_path)
    for y, message in ((None, "Give y"), (["a"], "180 texts, but 1 labels"), (["a"] * 180, "at least two labels")):
        with pytest.raises(shoal.ShoalError, match=message):
            shoal.Clusterer(method="attention", settings={"word2vec.epochs": 1}).fit(TEXTS, y)


def test_a_split_is_stratified_nested_and_keeps_copies_together():
    texts = [f"text {number}" for number in range(30)] + [f" TEXT  {number}" for number in range(10)] + ["text 0"]
    labels = np.array([0] * 20 + [1] * 10 + [0] * 10 + [-1])
    small, large = (stratified_split(texts, labels, fraction) for fraction in (0.2, 0.5))
    assert (large[:20].sum(), large[20:30].sum(), large[-1]) == (10, 5, False)
    assert np.array_equal(large[:10], large[30:40])
    assert large[small].all()


def test_texts_stay_on_their_side_as_the_corpus_grows():
    texts, labels = [f"text {number}" for number in range(300)], np.arange(300) % 2
    before, after = stratified_split(texts[:290], labels[:290], 0.8), stratified_split(texts, labels, 0.8)
    assert (before != after[:290]).sum() <= 4


def test_texts_that_differ_only_in_a_number_fall_on_one_side(tmp_path):
    texts = [f"{text} #{number}" for text in WORDS[:30] for number in range(3)]
    pd.DataFrame({"text": texts, "team": np.repeat(LABELS[:30], 3)}).to_csv(tmp_path / "t.csv", index=False)
    shoal_("cluster", tmp_path / "t.csv", *OPTIONS, "--out", tmp_path / "out")
    scored = shoal.read("labels", folder=tmp_path / "out")["label"].notna().to_numpy().reshape(30, 3)
    assert scored.any()
    assert np.array_equal(scored.any(axis=1), scored.all(axis=1))


def test_a_refresh_follows_a_new_label(tmp_path):
    texts, labels = planted(30, ("billing", "login", "delivery", "kitchen", "garden"))
    for given, previous in (([label.replace("garden", "kitchen") for label in labels], []), (labels, ["--previous"])):
        pd.DataFrame({"text": texts, "team": given}).to_csv(tmp_path / "t.csv", index=False)
        out = tmp_path / "out"
        shoal_("cluster", tmp_path / "t.csv", *OPTIONS, "--out", out, *previous, *[out] * len(previous))
    assert adjusted_rand_score(labels, shoal.read("assignments", folder=out)["cluster"]) == 1


def test_a_label_without_words_adds_no_cluster():
    with pytest.warns(shoal.ShoalWarning, match="1 of the 4 labels"):
        clusters = shoal.Clusterer(method="attention").fit_predict([*WORDS, "12345"], [*PARTIAL, "spam"])
    assert set(clusters) == {-1, 0, 1, 2}
