"""The pipeline under real DVC, on a small planted corpus."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import pandas as pd
import pytest

import shoal
from projects import CHECKOUT, fresh_clone, write_planted_news
from shoal.settings.params import parse_yaml

RUNS = {
    "adv": {"corpus": "news", "method": "arl_adv", "input": "vectors/news", "seeds": 2},
    "gsdmm": {"corpus": "news", "method": "gsdmm", "input": "tokens/news"},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = fresh_clone(tmp_path_factory.mktemp("built"))
    write_planted_news(project.root / "data/raw/news/News")
    corpus = {"source": {"reader": "googlenews"}, "preprocess": {"language": "none"}}
    project.set(describe__map_texts=0, encodings={})
    project.set(downloads=[], active=["news"], vectors={"news": {"corpus": "news"}}, runs=RUNS, corpora__news=corpus)
    project.repro_here()
    project.commit()
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "project")


def test_the_planted_clusters_reach_the_metrics_plots_and_report(built):
    metrics = json.loads(built.run("dvc", "metrics", "show", "--json"))[""]["data"]["reports/metrics.json"]["data"]
    assert metrics["runs"]["adv"]["acc"] == 1
    assert metrics["corpora"]["news"]["texts"] == 180
    assert '"evidence"' in built.run("dvc", "plots", "show", "--json")
    assert "password" in (built.root / "reports/index.html").read_text()


def test_a_second_repro_does_nothing(built):
    assert built.repro() == set()


def test_a_setting_reruns_only_its_runs_and_the_earlier_result_can_be_read(project):
    before = shoal.read("assignments", run="adv", folder=project.root)
    project.set(methods__arl_adv__epsilon=3.5)
    assert "methods.arl_adv.epsilon" in project.run("dvc", "params", "diff")
    ran = project.repro_here()
    assert ran == {"check", "cluster@adv", "evaluate@adv", "describe@adv", "name", "mention", "brief", "report", "pack"}
    assert not shoal.read("assignments", run="adv", folder=project.root).equals(before)
    pd.testing.assert_frame_equal(shoal.read("assignments", run="adv", rev="HEAD", folder=project.root), before)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("methods/baselines/gsdmm.py", {"cluster@gsdmm", "describe@gsdmm"}),
        pytest.param("methods/arl/kernel.py", {"cluster@adv", "describe@adv"}, marks=pytest.mark.slow),
        pytest.param(
            "topics/describe.py",
            {"describe@adv", "describe@gsdmm", "name", "mention", "brief", "pack"},
            marks=pytest.mark.slow,
        ),
        ("report/templates/page.css", {"report", "pack"}),
    ],
)
def test_editing_code_makes_stale_only_what_reads_it(project, tmp_path, file, expected):
    package = tmp_path / "code/shoal"
    shutil.copytree(Path(shoal.__file__).parent, package)
    shutil.copytree(CHECKOUT / "stages", package / "stages")
    project.env["PYTHONPATH"] = str(package.parent)
    project.run("python", "-m", "shoal.stages", "link")
    for edited in (file, "cli/search.py"):  # No stage reads the second.
        with (package / edited).open("a") as source:
            source.write("# edited\n")
    assert project.repro("check") == {"check"}
    assert project.stale() == expected


def test_a_project_whose_environment_has_moved_links_the_new_one(project, tmp_path):
    for link in ("linked", "installed/shoal", "installed/stages"):
        (project.root / ".shoal" / link).unlink()
        (project.root / ".shoal" / link).symlink_to(tmp_path / "gone")
    assert project.repro() == {"link"}
    assert project.stale() == set()


def test_no_file_of_a_stage_is_empty_which_dvc_would_warn_of(built):
    stages = parse_yaml((built.root / "dvc.lock").read_bytes(), "dvc.lock")["stages"].values()
    paths = {built.root / each["path"] for stage in stages for each in stage["outs"] + stage.get("deps", [])}
    assert [path for path in paths if path.is_file() and not path.stat().st_size] == []


def test_an_encoding_without_an_encoder_takes_the_word_vectors_that_pretrain_kept(project):
    kept = project.root / ".shoal/word2vec/news"
    written = kept.stat().st_mtime_ns
    project.set(encodings={"news": {"corpus": "news", "encoder": "none"}})
    assert project.repro_here("encode@news") == {"check", "encode@news"}
    assert kept.stat().st_mtime_ns == written
    project.set(word2vec__epochs=2)
    project.repro_here("encode@news")
    assert kept.stat().st_mtime_ns > written


def test_labels_do_not_reach_the_cluster_stage(project):
    news = project.root / "data/raw/news/News"
    news.write_text(news.read_text().replace('"clusterNo": "login"', '"clusterNo": "billing"', 1))
    assert project.repro_here("cluster@adv") == {"ingest@news"}


def test_a_killed_stage_is_redone_with_the_same_result(project, built):
    run = project.root / "data/runs/adv"
    # With the result in its cache, DVC would restore it and run nothing.
    md5 = parse_yaml((project.root / "dvc.lock").read_bytes(), "")["stages"]["cluster@adv"]["outs"][0]["md5"]
    (project.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]).unlink()
    shutil.rmtree(project.root / ".dvc/cache/runs")
    process = project.start("dvc", "repro", "--force", "--single-item", "cluster@adv")
    next(line for line in process.stdout if "shoal.stages cluster" in line)
    while not (run / "model").exists() and process.poll() is None:
        time.sleep(0.001)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not (run / "epochs.parquet").exists()
    assert "cluster@adv" in project.repro_here()
    assert (project.root / "dvc.lock").read_text() == (built.root / "dvc.lock").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods__arl_adv__epsilom": 2}, 'Did you mean "epsilon"'),
        ({"runs__adv__input": "tokens/news"}, "Use vectors/news"),
    ],
)
def test_a_bad_setting_is_refused_before_any_work(project, change, message):
    project.set(word2vec__window=3, **change)
    output = project.run("dvc", "repro", code=None)
    assert message in output
    assert output.count("Running stage") == 1
    assert "Traceback" not in output
    assert len(shoal.read("assignments", run="adv", folder=project.root)) == 180


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "asignments", "run": "adv"}, 'Did you mean "assignments"'),
        ({"name": "clusters"}, "Say which run. Known: adv, gsdmm"),
        ({"name": "clusters", "run": "adv", "rev": "v99"}, 'no revision "v99"'),
    ],
)
def test_read_says_what_it_cannot_find(built, arguments, message):
    with pytest.raises(shoal.ShoalError, match=message):
        shoal.read(**arguments, folder=built.root)
