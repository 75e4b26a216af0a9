import json
from dataclasses import replace

from shoal.report.metrics import curve_files, metrics

COUNTS = {
    "themes": 2,
    "base": 1200,
    "people": 1200,
    "only_coded": 0,
    "non_answers": 0,
    "set_aside": 0,
    "unplaced": 3,
    "candidates": 0,
    "unapplied_edits": 0,
}


def test_metrics_are_rounded_means_by_corpus_and_run(corpus, run):
    assert json.loads(json.dumps(metrics([corpus], [run]))) == {
        "corpora": {
            "pets": {
                "texts": 1203,
                "labels": 3,
                "vocabulary": 2500,
                "mean_length": 6.26,
                "empty": 3,
                "skipped": 1201,
            }
        },
        "runs": {
            "pets-arl": {
                "k": 3,
                "clusters": 2,
                "silhouette": 0.1234,
                **COUNTS,
                "seeds": 2,
                "nmi": 0.85,
                "nmi_sd": 0.0707,  # 0.1 / sqrt(2)
                "ari": 0.5,
                "ari_sd": 0.0,
                "acc": 0.7,
                "acc_sd": 0.1414,
                "kept_epoch": 1,
                "evidence": -30.1235,
                "precision_at_50": {"clusters": 0.85, "no_clusters": 0.7, "random_clusters": 0.65},
            }
        },
    }


def test_what_was_not_measured_has_no_key(corpus, baseline, unlabelled):
    values = metrics([replace(corpus, mean_length=float("nan"))], [baseline, unlabelled])
    assert "mean_length" not in values["corpora"]["pets"]
    assert set(values["runs"]["pets-kmeans"]) == {"k", "clusters", "silhouette", "seeds", "nmi", "ari", "acc", *COUNTS}
    assert set(values["runs"]["pets-arl"]) == {"k", "clusters", "silhouette", "kept_epoch", "evidence", *COUNTS}


def test_metrics_count_what_the_briefing_points_out(corpus, full):
    values = metrics([corpus], [full])["runs"]["pets-arl"]
    names = ["non_answers", "set_aside", "candidates", "unapplied_edits", "flagged_shifts"]
    assert [values[name] for name in names] == [70, 2, 1, 1, 2]


def test_curves_average_over_seeds(run, baseline):
    files = curve_files([baseline, run])
    assert list(files) == ["pets-arl.csv"]
    assert files["pets-arl.csv"].splitlines() == [
        "run,epoch,loss,evidence,nmi",
        "pets-arl,0,,-41.0,0.55",
        "pets-arl,1,2.5,-31.5617,0.75",
        "pets-arl,2,1.25,-31.5,0.8",
    ]
