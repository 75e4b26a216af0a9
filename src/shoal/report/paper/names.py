"""What the paper calls the methods and ablations, and which run stands for a method."""

from collections.abc import Sequence

from shoal.report.content import CorpusSummary, RunResult
from shoal.report.summaries import Variant

METHODS = {
    "blend": "Blend",
    "arl_adv": "ARL-Adv",
    "arl": "ARL",
    "kmeans_tfidf": "K-means(TF-IDF)",
    "kmeans_pca": "K-means(PCA)",
    "hieclu": "HieClu",
    "lda": "LDA",
    "btm": "BTM",
    "gsdmm": "GSDMM",
    "dec": "DEC",
    "vade": "VaDE",
    "clustergan": "ClusterGAN",
    "stcc": "STCC",
    "stc": "STC",
}
ABLATIONS = {
    "train_words=false": "ARL-Adv(no train w)",
    "train_clusters=false": "ARL-Adv(no train c)",
    "ranking_loss=false": "ARL-Adv w/o L1",
    "pointwise_loss=false": "ARL-Adv w/o L2",
    "perturbation=random": "ARL-Random",
    "perturbation=words": "ARL-Adv(word)",
}


def method_title(method: str) -> str:
    return METHODS.get(method, method)


def variant_title(method: str, variant: Variant) -> str:
    if method == "arl_adv" and variant.name in ABLATIONS:
        return ABLATIONS[variant.name]
    return f"{method_title(method)}, {variant.name}"


def principal_runs(corpus: CorpusSummary, runs: Sequence[RunResult]) -> dict[str, RunResult]:
    """Each method's plainest run on a corpus: a cluster for each label, then the fewest settings, then the first."""
    own = [run for run in runs if run.corpus == corpus.name]
    ranked = sorted(own, key=lambda run: (run.k != corpus.labels, len(run.overrides)))
    return {run.method: run for run in reversed(ranked)}


def titled_runs(corpus: CorpusSummary, runs: Sequence[RunResult]) -> list[tuple[str, RunResult]]:
    """The runs on a corpus. A method's principal run has the method's title, and its others keep their names."""
    principal = principal_runs(corpus, runs)
    own = [run for run in runs if run.corpus == corpus.name]
    return [(method_title(run.method) if run is principal[run.method] else run.name, run) for run in own]
