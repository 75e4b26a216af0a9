from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tabulating import of_pets

from shoal.counting.mix import Mix
from shoal.counting.tables import tabulate
from shoal.report.content import CorpusSummary, Findings, Periods, RunResult, Sample

NAN, SHARES = float("nan"), ["latest_share", "baseline_share"]
TEXTS = ["My cat purrs", "我家的猫很可爱", "The dog barks", "Un CHIEN très âgé", "the"]


@pytest.fixture
def corpus():
    return CorpusSummary(
        name="pets",
        texts=1203,
        labels=3,
        vocabulary=2500,
        mean_length=6.26,
        empty=3,
        skipped={"no text": 1, "more than one label": 1200},
        remarks=["Read as Windows-1252."],
        sample=Sample(np.arange(5), TEXTS),
    )


@pytest.fixture
def findings():
    """A theme for each of the run's clusters, and nothing else."""
    return Findings(
        themes=pd.DataFrame(
            {"theme": [0, 1], "name": ["Barking", "Purring"], "size": [900, 300], "examples": [["Woof"], ["Purr"]]}
        ),
        base=1200,
        people=1200,
        non_answers=0,
        set_aside=0,
        unplaced=3,
        candidates=pd.DataFrame(columns=["text", "size"]),
        unapplied_edits=[],
        where=[],
        counts=tabulate(of_pets()),
        shifts=pd.DataFrame(
            columns=["kind", "id", "latest", "baseline", "p", "flagged", "rose", *SHARES, *vars(Mix()), "standing"]
        ),
        compared=None,
        unusual=pd.DataFrame(columns=["text", "cluster"]),
    )


@pytest.fixture
def full(unlabelled, findings):
    """A run with something in every part of its briefing."""
    pets, homes = of_pets(), np.repeat([0, 1, 0, 1], [297, 3, 103, 797])
    stars = pets.average(np.repeat([4.5, 2.5], [300, 900]), pets.facts.people)
    shifts = [("theme", 1, 60, 100, 0.001, True, True), ("cluster", 2, 3, 300, 0.01, True, False)]
    shifts.append(("theme", 0, 40, 300, 0.2, False, False))
    periods = {"latest_span": ["2024-03-04", "2024-03-10"], "baseline_span": ["2024-01-08", "2024-03-03"]}
    findings = replace(
        findings,
        non_answers=70,
        set_aside=2,
        candidates=pd.DataFrame({"text": ["Did not answer"], "size": [212]}),
        unapplied_edits=['No row reads "Sent from my phone".'],
        where=["Country=UK"],
        counts=tabulate(pets, {"Home": (homes, ["flat", "farm"])}, {"Stars": stars}),
        shifts=pd.DataFrame(
            [(*row, row[2] / 100, row[3] / 400, *vars(Mix()).values(), "counted") for row in shifts],
            columns=findings.shifts.columns,
        ),
        compared={"unit": "week", **periods, "latest_size": 100, "baseline_size": 400},
        unusual=pd.DataFrame({"text": ["The kennel is on fire"], "cluster": [2]}),
    )
    return replace(unlabelled, findings=findings)


@pytest.fixture
def run(findings):
    """Two seeds, of which 7 comes first; two clusters of three are in use."""
    return RunResult(
        name="pets-arl",
        corpus="pets",
        method="arl",
        k=3,
        clusters=pd.DataFrame(
            [
                (0, "cats", 300, np.array(["cat", "purr"]), np.array(["My cat purrs", "猫が好き"]), ["A lion?"]),
                (1, "", 0, [], [], []),
                (2, "dogs", 900, ["dog", "bark"], ["The dog barks"], []),
            ],
            columns=["cluster", "name", "size", "keywords", "examples", "borderline"],
        ).assign(theme=[1, 0, 0], aside=False),
        scores=pd.DataFrame({"seed": [7, 2], "nmi": [0.8, 0.9], "ari": [0.5, 0.5], "acc": [0.6, 0.8]}),
        epochs=pd.DataFrame(
            {
                "seed": [7, 7, 7, 2, 2, 2],
                "epoch": [0, 1, 2, 0, 1, 2],
                "loss": [NAN, 2.0, 1.0, NAN, 3.0, 1.5],
                "evidence": [-40.0, -30.123456, -31.0, -42.0, -33.0, -32.0],
                "kept": [False, True, False, False, False, True],
                "nmi": [0.5, 0.8, 0.7, 0.6, 0.7, 0.9],
                "ari": 0.5,
                "acc": 0.6,
            }
        ),
        retrieval=pd.DataFrame(
            {
                "system": ["no_clusters", "clusters", "random_clusters"],
                "precision": [0.7, 0.85, 0.65],
                "depth": 50,
                "mu": [10.0, 30.0, 10.0],
                "beta": [0.0, 0.5, 0.1],
                "queries": 250,
            }
        ),
        quality={"silhouette": 0.12344, "coherence": None},
        assigned=np.array([0, 0, 2, 2, -1]),
        points=pd.DataFrame({"row": range(4), "x": [-5.0, -5, 0, 5], "y": [-3.0, 3, 0, 3]}),
        timeline=Periods(None, []),
        findings=findings,
    )


@pytest.fixture
def baseline(run):
    """One seed, and neither epochs nor retrieval."""
    return replace(
        run,
        name="pets-kmeans",
        method="kmeans_tfidf",
        clusters=run.clusters.iloc[:1],
        scores=pd.DataFrame({"seed": [7], "nmi": [0.6], "ari": [0.5001], "acc": [0.75]}),
        epochs=pd.DataFrame(),
        retrieval=pd.DataFrame(),
    )


@pytest.fixture
def unlabelled(run):
    return replace(
        run,
        scores=run.scores.iloc[:0],
        epochs=run.epochs.assign(nmi=NAN, ari=NAN, acc=NAN),
        retrieval=run.retrieval.iloc[:0],
    )
