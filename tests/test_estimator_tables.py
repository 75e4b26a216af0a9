"""A Clusterer's names, page and picture."""

import inspect
import pickle
import shutil
import tarfile
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted

import shoal
from planted import planted
from projects import Project, shoal_
from shoal.pipeline import folder as stages
from shoal.report.notebook import summarise
from shoal.report.plot import plot_map
from shoal.store.tables import read_table
from shoal.vectors.encoder import Encoder

TEXTS = [*planted(20)[0], "n/a", "<p>refund my <b>invoice</b>, says ann@example.com</p>", "?!"]
SETTINGS = {"encoder": "none", "word2vec.epochs": 2, "describe.map_texts": 18, "describe.themes": 2}
SETTINGS |= {"report.title": "Tickets"}


def cheap(k=3):
    return shoal.Clusterer(k, method="kmeans_tfidf", language="none", settings={"describe.map_texts": 0})


@pytest.fixture(scope="module")
def fitted():
    return shoal.Clusterer(3, language="none", settings=SETTINGS).fit(TEXTS)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    pd.DataFrame({"text": TEXTS}).to_csv(folder / "a.csv", index=False)
    options = [part for key, value in SETTINGS.items() for part in ("--set", f"{key}={value}")]
    shoal_("cluster", folder / "a.csv", "--text", "text", "--out", folder / "out", "-k", 3, "--language=none", *options)
    return folder / "out"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("released") / "format-1.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    Project(folder / "project").run("git", "reset")
    return folder


@pytest.fixture
def ran(monkeypatch):
    """The scripts that are called."""
    scripts, call = [], stages.call_scripts
    monkeypatch.setattr(stages, "call_scripts", lambda *given: (scripts.append(given[0]), call(*given)))
    return scripts


def test_the_tables_and_the_page_are_those_of_the_command(fitted, result, tmp_path):
    for model in (fitted, shoal.load(result)):
        assert_frame_equal(model.clusters_, shoal.read("clusters", folder=result))
        assert_frame_equal(model.themes_, shoal.read("themes", folder=result))
        assert model.report(str(tmp_path / "new/page.html")) == tmp_path / "new/page.html"
        assert (tmp_path / "new/page.html").read_bytes() == (result / "report.html").read_bytes()


def test_the_stages_find_every_table_that_the_command_would_have_written(fitted, result):
    with fitted._origin._opened() as ours:
        tables = list(result.glob("details/data/*/texts/*.parquet"))
        assert len(tables) > 30
        for table in tables:
            assert_frame_equal(
                read_table(ours.of.edits.parent / table.relative_to(result)).to_pandas(), read_table(table).to_pandas()
            )


def test_options_change_one_page_and_not_the_next(fitted, tmp_path):
    def page(**options):
        return fitted.report(tmp_path / "page.html", **options).read_text()

    assert "&lt;b&gt;May" in page(title="<b>May")
    assert "ann@example.com" in page(mask=False)
    assert TEXTS[0] not in page(quotes=False)
    assert all(part in page() for part in ("Tickets", "[e-mail]", TEXTS[0]))
    with pytest.raises(shoal.ShoalError, match="is a folder"):
        fitted.report(tmp_path)


def test_the_work_is_done_once_encodes_nothing_and_leaves_no_file(fitted, ran, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    model = clone(fitted).fit(TEXTS)
    monkeypatch.delattr(Encoder, "encode_stream")
    model.report(tmp_path / "page.html", mask=True)
    assert len(model.clusters_) == 3
    assert ran.count("describe") == 1
    assert not {"encode", "cluster"} & set(ran)
    assert not list(scratch.iterdir())


def test_looking_at_a_model_starts_no_work(ran):
    model = cheap().fit(TEXTS)
    check_is_fitted(model)
    assert "labels_" in dict(inspect.getmembers(model))
    assert "Clusterer" in estimator_html_repr(make_pipeline(model))
    assert "3 clusters" in model._repr_mimebundle_()["text/html"]
    assert not hasattr(clone(model), "clusters_")
    copy = pickle.loads(pickle.dumps(model))
    assert not ran
    assert copy.themes_["name"][0] in copy._repr_mimebundle_()["text/html"]
    assert "clusters_" in dir(copy)


def test_a_second_fit_forgets_the_first():
    model = cheap()
    with pytest.raises(NotFittedError):
        model.plot()
    assert len(model.fit(TEXTS).clusters_) == 3
    assert len(model.set_params(n_clusters=2).fit([*TEXTS, None, "half a \ud83d"]).clusters_) == 2
    with pytest.raises(shoal.ShoalError, match="no map"):
        model.plot()


def test_a_saved_model_keeps_names_sizes_and_the_map_but_no_text(fitted, tmp_path):
    fitted.save(tmp_path / "first")
    shoal.load(tmp_path / "first").save(tmp_path / "model")
    loaded, kept = shoal.load(tmp_path / "model"), ["theme", "name", "size"]
    assert_frame_equal(loaded.clusters_[[*kept, "keywords"]], fitted.clusters_[[*kept, "keywords"]])
    assert_frame_equal(loaded.themes_[kept], fitted.themes_[kept])
    assert loaded.plot()._repr_png_() == fitted.plot()._repr_png_()
    assert loaded.clusters_["name"][0] in loaded.report(tmp_path / "page.html").read_text()
    for file in (tmp_path / "model").rglob("*.*"):
        content = pd.read_parquet(file).to_json().encode() if file.suffix == ".parquet" else file.read_bytes()
        assert not [text for text in [*TEXTS[:60], "ann@example.com"] if text.encode() in content]
    with pytest.raises(shoal.ShoalError, match="has no texts"):
        loaded.report(tmp_path / "page.html", quotes=True)


def test_a_saved_model_does_not_name_a_cluster_by_what_very_few_people_wrote(tmp_path):
    model = cheap(2).fit(["late parcel"] * 9 + ["overdue refund"] * 2)
    assert "refund" in model.clusters_["name"][1]
    model.save(tmp_path)
    assert shoal.load(tmp_path).clusters_["name"].tolist() == [model.clusters_["name"][0], "Cluster 1"]
    assert not shoal.load(tmp_path).themes_["name"].str.contains("refund").any()


def test_a_result_gives_its_edits_but_for_merges(result, tmp_path):
    out = shutil.copytree(result, tmp_path / "out")
    (out / "edits.yaml").write_text(
        f'format: 1\nmerge: [0, 1]\nrename_clusters:\n  2: "007"\nset_aside_texts: {TEXTS[0]}'
    )
    shoal_("report", out)
    assert shoal.read("clusters", folder=out)["cluster"].tolist() == [0, 2]
    model = shoal.load(out)
    assert model.clusters_["cluster"].tolist() == sorted(set(model.predict(TEXTS[:60]))) == [0, 1, 2]
    assert model.clusters_["name"][2] == "007"
    assert model.clusters_["size"].sum() == shoal.read("clusters", folder=result)["size"].sum() - 1
    assert model.clusters_["name"][1] in model.report(tmp_path / "page.html").read_text()


def test_a_model_whose_result_is_replaced_says_so_and_can_still_be_saved(result, tmp_path):
    model = shoal.load(out := shutil.copytree(result, tmp_path / "out"))
    cheap(2).fit(TEXTS).save(out / "details/data/runs/texts/model")
    assert not hasattr(model, "clusters_")
    with pytest.warns(shoal.ShoalWarning, match="saved without its names.*another fit"):
        model.save(tmp_path / "model")
    assert np.array_equal(shoal.load(tmp_path / "model").predict(TEXTS), model.predict(TEXTS))


@pytest.mark.parametrize(("place", "rev"), [("result", None), ("project", "v1")])
def test_what_the_first_release_stored_gives_its_tables_and_a_page(released, tmp_path, place, rev):
    model = pickle.loads(pickle.dumps(shoal.load(released / place, rev=rev)))
    assert set(model.clusters_["cluster"]) == {int(name[7:]) for name in model.get_feature_names_out()}
    assert model.clusters_["size"].sum() == shoal.read("clusters", rev=rev, folder=released / place)["size"].sum()
    assert "Mine" in model.report(tmp_path / "page.html", title="Mine").read_text()


def test_a_model_of_the_first_release_says_what_to_do_and_takes_over_no_names(fitted, released, tmp_path):
    fitted.save(tmp_path)
    shoal.load(released / "models/kmeans_tfidf").save(tmp_path)
    model = shoal.load(tmp_path)
    assert not hasattr(model, "themes_")
    with pytest.raises(shoal.ShoalError, match="fit it again"):
        model.report(tmp_path / "page.html")


@pytest.mark.parametrize("k", [1, 150])
def test_names_are_drawn_as_typed_and_do_not_overlap(k):
    name, rng, ids = r"_$\oops{$ <i>", np.random.default_rng(0), np.arange(k)
    points = pd.DataFrame(np.repeat(rng.normal(size=(k, 2)), 3, 0), columns=["x", "y"]).assign(cluster=ids.repeat(3))
    clusters = pd.DataFrame({"cluster": ids, "name": name, "size": 3, "theme": ids % 30})
    themes = pd.DataFrame({"theme": ids[:30], "name": name, "size": 3})
    figure = plot_map(points, clusters, themes)
    assert figure._repr_png_().startswith(b"\x89PNG")  # As a formula, the name could not be drawn.
    (axes,) = figure.axes
    assert len(axes.texts) >= min(k, 30)
    assert {label.get_text() for label in axes.texts} == {name}
    assert not any(a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in axes.texts], 2))
    assert len(np.unique(axes.collections[0].get_facecolors(), axis=0)) == len(themes)
    assert "<i>" not in summarise(k, (clusters, themes))
