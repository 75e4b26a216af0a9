import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

import shoal
from planted import planted
from projects import Project, shoal_, write_tickets
from shoal.settings.params import load_settings

TEXTS = [*planted()[0], '=HYPERLINK("x") refund', "NA", ""]
QUICK = ["--method", "kmeans_tfidf", "--set", "describe.map_texts=50"]


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def tickets(tmp_path_factory):
    return write_tickets(tmp_path_factory.mktemp("input") / "tickets.csv", TEXTS)


@pytest.fixture(scope="module")
def result(tickets, tmp_path_factory):
    out = tmp_path_factory.mktemp("result")
    shoal_("cluster", tickets, "--id", "id", "-k", 3, "--out", out)
    return out


def test_the_command_and_the_estimator_agree(result):
    clusters = pd.read_parquet(result / "assignments.parquet")["cluster"].tolist()
    assert clusters == shoal.Clusterer(3).fit_predict(TEXTS).tolist() == shoal.load(result).predict(TEXTS).tolist()
    assert json.loads((result / "metrics.json").read_text())["corpora"]["texts"]["empty"] == clusters.count(-1) == 1


def test_the_csv_keeps_cells_as_typed_and_runs_no_formula(result):
    table = read_csv(result / "assignments.csv")
    assert table["id"][7] == "0007"
    assert table["text"].tolist()[-3:] == ["'" + TEXTS[-3], "NA", ""]
    assert set(table["Cluster (input)"]) == {"north"}


def test_assign_gives_training_texts_their_clusters(result, tickets, tmp_path):
    shoal_("assign", result, tickets, "--id", "Id", "--out", tmp_path / "again.csv")
    pd.testing.assert_frame_equal(
        read_csv(tmp_path / "again.csv"),
        read_csv(result / "assignments.csv").drop(columns=["points", "point_wordings"]),
    )
    (tmp_path / "new.txt").write_text("courier lost my parcel\n?!\n")
    shoal_("assign", result / "model", tmp_path / "new.txt", "--out", tmp_path / "new.parquet")
    delivery = shoal.load(result).predict(["tracking depot"])[0]
    assert pd.read_parquet(tmp_path / "new.parquet")["cluster"].tolist() == [delivery, -1]


def test_search_finds_the_querys_words(result):
    lines = shoal_("search", result, "Passwords", "--top", 4).stdout.splitlines()
    assert len(lines) == 4
    assert all("password" in line for line in lines)


def test_an_option_may_be_given_twice_with_the_same_value(result):
    assert len(shoal_("search", result, "Passwords", "--top", 2, "--top", 2).stdout.splitlines()) == 2


def test_search_prints_to_a_pipe_that_has_no_emoji(tmp_path):
    export = Path(__file__).parents[1] / "exports/search-accents-and-emoji.csv"
    shoal_("cluster", export, "-k", 2, *QUICK, "--out", tmp_path)
    command = [shutil.which("shoal", path=sys.prefix + "/bin"), "search", tmp_path, "app"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "The café app crashes ?" in output.decode("cp1252")


def test_the_delimiter_holds_for_the_next_result_and_can_be_given_to_assign(tmp_path):
    (feed := tmp_path / "feed.txt").write_text("".join(f"{n}~{text}\n" for n, text in enumerate(TEXTS[:30])))
    out = tmp_path / "out"
    shoal_("cluster", feed, "--delimiter", "~", "--text", 2, "-k", 2, *QUICK, "--out", out)
    shoal_("cluster", feed, "--previous", out, "--out", out)
    shoal_("assign", out, feed, "--delimiter", "~", "--out", tmp_path / "again.csv")
    for table in (out / "assignments.csv", tmp_path / "again.csv"):
        assert read_csv(table)["text"].tolist() == TEXTS[:30]


def test_init_keeps_the_reading_options_and_copies_linked_folders(tickets, tmp_path):
    (inputs := tmp_path / "in").mkdir()
    (inputs / "linked").symlink_to(tickets.parent)
    (inputs / "loop").symlink_to(inputs)
    shoal_("init", tmp_path / "project", inputs, "--delimiter", ",", "--sheet", "Jan", "--sheet", "Feb")
    source = load_settings(tmp_path / "project").corpora["texts"].source
    assert (source.delimiter, source.sheet) == (",", ("Jan", "Feb"))
    raw = tmp_path / "project/data/raw/texts"
    assert list(raw.rglob("*.csv")) == [raw / "linked/tickets.csv"]
    with pytest.raises(shoal.ShoalError, match="inside the input"):
        shoal_("cluster", inputs, "--out", tickets.parent / "out")


def test_a_failure_leaves_the_earlier_result_and_a_success_keeps_added_files(result, tickets, tmp_path):
    out = shutil.copytree(result, tmp_path / "out")
    (out / "mine.txt").write_text("notes")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(shoal.ShoalError, match='Did you mean "Subject"'):
        shoal_("cluster", tickets, "--text", "Subjet", "--out", out)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    shoal_("cluster", tickets, "-k", 2, *QUICK, "--out", out)
    assert len(pd.read_parquet(out / "clusters.parquet")) == 2
    assert (out / "mine.txt").read_text() == "notes"
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("command", ["cluster {tickets} --out {folder}", "init {folder} {tickets}"])
def test_someone_elses_folder_is_left_alone(command, tickets, tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(shoal.ShoalError, match="left alone"):
        shoal_(*command.format(tickets=tickets, folder=tmp_path).split())
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cluster {tickets} --out {tmp} -k 999999", "1 to 5,000"),
        ("cluster {tickets} --out {tmp} --method arl_adv --set epsilom=2", 'Did you mean "epsilon"'),
        ("cluster {tickets} --out {tmp} --set preproces.stem=false", 'Did you mean "preprocess"'),
        ("cluster {tickets} --out {tmp} --vectors {tickets}", "takes a .parquet file"),
        ("cluster {tickets} --out {tmp} --method gsdmm --set encoder=none", "takes no encoder"),
        ("cluster {tickets.parent} --out {tickets.parent}/out", "inside the input"),
        ("assign {result} {tickets} --out {tickets}", "over or inside the input"),
        ("assign {result} {tickets} --out {result}/assignments.csv", "own tables"),
        ("assign {result} {tickets} --out {result}/clusters.parquet", "own tables"),
        ("cluster {result}/assignments.csv --out {result}", "would be replaced"),
        ("cluster {tickets} --out {tmp} -k 2 -k 3", "-k takes one value, but was given 2 and 3"),
        ("init {tmp} {tickets} --time a --time=b", "--time takes one value"),
        ("assign {result} {tickets} --out {tmp}/a.csv --header --no-header", "--header and --no-header were both"),
        ("search {result} word --top 1 --top 2", "--top takes one value"),
        ("cluster {tickets} --out {tmp} --set report.mask=true --set report.mask=false", "report.mask was given twice"),
        ("cluster {tickets} --out {tmp} --text Id --set source.text=Subject", "source.text was given twice"),
        ("search {tmp} word", "neither a folder"),
        ("search {result} zeppelin", "in the vocabulary"),
    ],
)
def test_a_mistake_is_named(arguments, message, tickets, result, tmp_path):
    with pytest.raises(shoal.ShoalError, match=message):
        shoal_(*arguments.format(tickets=tickets, result=result, tmp=tmp_path).split())


def test_one_text_gives_one_cluster_and_a_warning(tmp_path):
    (tmp_path / "one.txt").write_text("The parcel is late\n")
    with pytest.warns(shoal.ShoalWarning, match="4 clusters were asked for"):
        shoal_("cluster", tmp_path / "one.txt", "-k", 4, "--out", tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out/clusters.parquet")["size"].tolist() == [1]


def test_french_keywords_keep_their_accents(tmp_path):
    texts = [
        f"{start} {end}"
        for start in ("L'écran est cassé", "La crème est périmée")
        for end in ("hier", "lundi", "mardi")
    ]
    shoal_(
        "cluster", write_tickets(tmp_path / "fr.csv", texts), "--text", 2, "-k", 2, *QUICK, "--out", tmp_path / "out"
    )
    keywords = {frozenset(words[:2]) for words in pd.read_parquet(tmp_path / "out/clusters.parquet")["keywords"]}
    assert keywords == {frozenset({"écran", "cassé"}), frozenset({"crème", "périmée"})}


def test_help_loads_no_heavy_package(tmp_path):
    output = Project(tmp_path).run(
        sys.executable, "-X", "importtime", shutil.which("shoal", path=sys.prefix + "/bin"), "--help"
    )
    loaded = {line.split("|")[-1].strip().partition(".")[0] for line in output.splitlines() if "import time" in line}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "torch", "sklearn", "dvc", "prefect", "pydantic"}


def test_the_version_is_that_of_the_installed_package():
    assert shoal_("--version").output == f"shoal {version('shoal')}\n"
