"""The protocols' stages, called in this process."""

import csv
import json
import shutil

import pandas as pd
import pytest

from planted import TOPICS, planted
from projects import CHECKOUT
from shoal import ShoalError
from shoal.evaluation import splits
from shoal.settings.checks import check_settings
from shoal.settings.models import Settings
from shoal.settings.params import load_settings, parse_yaml
from shoal.stages import evaluate_protocol, ingest, preprocess, pretrain, protocol, report, split
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, read_table, write_table
from shoal.store.tokens import read_tokens

ATTENTION = {"corpus": "notes", "input": "vectors/notes", "set": {"hidden": 8, "epochs": 2}}
PROTOCOLS = {
    "plain": {"corpus": "notes", "input": "tokens/notes", "representation": "doc2vec", "fractions": [0.2, 0.8]},
    "sound": {**ATTENTION, "kind": "fixed", "algorithms": ["kmeans"]},
}


def settings_with(protocols):
    return Settings.parse(
        load_settings(CHECKOUT).model_dump()
        | {
            "downloads": [],
            "active": ["notes"],
            "corpora": {"notes": {"source": {"reader": "files", "text": "text", "label": "label"}, "preprocess": {}}},
            "vectors": {"notes": {"corpus": "notes", "set": {"dimensions": 12, "epochs": 20}}},
            "encodings": {},
            "runs": {},
            "studies": {},
            "protocols": protocols,
        }
    )


@pytest.fixture(scope="module")
def settings():
    return settings_with(PROTOCOLS)


@pytest.fixture(scope="module")
def paths(tmp_path_factory, settings):
    paths = Layout(tmp_path_factory.mktemp("protocols"))
    texts, labels = planted(25, list(TOPICS))
    paths.raw("notes").mkdir(parents=True)
    pd.DataFrame({"text": texts, "label": labels}).to_csv(paths.raw("notes") / "notes.csv", index=False)
    for stage in (ingest, preprocess, pretrain):
        stage.main(settings, paths, "notes")
    for name in PROTOCOLS:
        for stage in (split, protocol, evaluate_protocol):
            stage.main(settings, paths, name)
    report.main(settings, paths)
    return paths


def test_a_corpus_with_protocols_and_no_run_is_reported(paths):
    figures = json.loads(paths.metrics.read_text())["protocols"]
    few, many = figures["plain"]["20%"], figures["plain"]["80%"]
    assert (few["trained"], few["clustered"], few["k"]) == (20, 80, 5)
    assert few["kmeans_tfidf"]["ami"] > 0.9 > 0.1 > few["random"]["ami"]
    assert many["random"]["v_measure"] > few["random"]["v_measure"] + 0.1  # the artefact
    assert figures["sound"]["50%"]["kmeans"]["ami"] > 0.5

    with (paths.tables / "protocol-plain-0.2.csv").open() as file:
        means = {row["algorithm"]: row["value"] for row in csv.DictReader(file) if row["measure"] == "mean"}
    assert len(means) == 7 + 2
    assert float(means["kmeans"]) == pytest.approx(few["kmeans"]["mean"], abs=1e-4)
    assert "A fixed set to cluster" in paths.page.read_text()


def test_no_scored_texts_label_reaches_training(paths, settings, tmp_path, monkeypatch):
    changed = Layout(shutil.copytree(paths.root, tmp_path / "changed"))
    labels = changed("labels", "notes")
    rows = splits.choose_rows(
        read_tokens(paths("tokens", "notes")), read_label_codes(labels), settings.protocols["sound"]
    )
    monkeypatch.setattr(splits, "choose_rows", lambda *_: rows)
    table, scored = read_table(labels).to_pandas(), rows[0][2]
    table.loc[scored, "label"] = table["label"][scored[::-1]].tolist()
    write_table(table.to_dict("list"), labels)

    split.main(settings, changed, "sound")
    labels.rename(tmp_path / "hidden")
    protocol.main(settings, changed, "sound")
    (tmp_path / "hidden").rename(labels)
    evaluate_protocol.main(settings, changed, "sound")

    for artefact, same in {"splits": True, "trials": True, "protocol_scores": False}.items():
        assert (changed(artefact, "sound").read_bytes() == paths(artefact, "sound").read_bytes()) is same


def test_the_stage_that_trains_does_not_depend_on_the_labels():
    deps = parse_yaml((CHECKOUT / "dvc.yaml").read_bytes(), "")["stages"]["protocol"]["do"]["deps"]
    assert [dep for dep in deps if dep.startswith("data/corpus")] == ["data/corpus/${item.corpus}/texts.parquet"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpus": "note"}, 'Did you mean "notes"'),
        ({"input": "tokens/notes"}, "Use vectors/notes"),
        ({"set": {"recipy": "paper"}}, 'protocols.trial.set: there is no setting "recipy"'),
        ({"algorithms": ["k-means"]}, "protocols.trial.algorithms"),
    ],
)
def test_a_bad_protocol_is_named(change, message):
    with pytest.raises(ShoalError, match=message):
        check_settings(settings_with({"trial": ATTENTION | change}))
