import ir_measures
import numpy as np
import pytest

from shoal.errors import ShoalError
from shoal.evaluation.cbdm import CBDM
from shoal.evaluation.retrieval import evaluate_retrieval, split_queries
from shoal.evaluation.settings import RetrievalSettings
from shoal.text.tokens import Tokens

LABELS = np.repeat(np.arange(4), 100)


@pytest.fixture(scope="module")
def tokens():
    """Each text has two words of its label's forty, and up to three that any text may have."""
    rng = np.random.default_rng(0)
    texts = [
        [*(40 * label + rng.integers(40, size=2)), *rng.integers(160, 200, size=rng.integers(4))] for label in LABELS
    ]
    return Tokens.from_lists(texts, n_words=200)


def test_true_clusters_beat_both_controls(tokens):
    good, none, random = evaluate_retrieval(tokens, LABELS, LABELS, RetrievalSettings())
    assert (good.system, none.system, random.system) == ("clusters", "no_clusters", "random_clusters")
    assert good.precision > 0.9
    assert max(none.precision, random.precision) < 0.6
    assert none.beta == 0 < random.beta


def test_the_control_without_clusters_is_the_same_for_every_run(tokens):
    one, other = (
        evaluate_retrieval(tokens, LABELS, clusters, RetrievalSettings())[1]
        for clusters in (LABELS, np.arange(400) % 7 - 1)
    )
    assert one == other


@pytest.mark.parametrize("depth", [50, 500], ids=["full ranking", "fewer texts than places"])
def test_tuning_and_precision_agree_with_ir_measures(tokens, depth):
    settings = RetrievalSettings(depth=depth, mu=(1, 100), beta=(0.01, 0.5))
    clusters = np.where(np.arange(400) % 3, LABELS, np.arange(400) % 4)
    split = split_queries(tokens, LABELS, settings)
    model = CBDM(tokens.take(split.collection).counts, clusters[split.collection], settings.seed)

    def measure(queries, mu, beta):
        run, judgements = {}, {}
        for query, words in zip(queries, tokens.take(queries), strict=True):
            found = split.collection[model.search(words, depth, mu, beta)[0]]
            run[str(query)] = {str(row): -float(rank) for rank, row in enumerate(found)}
            judgements[str(query)] = {str(row): int(LABELS[row] == LABELS[query]) for row in split.collection}
        return ir_measures.calc_aggregate([ir_measures.P @ depth], judgements, run)[ir_measures.P @ depth]

    result = evaluate_retrieval(tokens, LABELS, clusters, settings)[0]
    best = max(measure(split.tuning, mu, beta) for mu in settings.mu for beta in settings.beta)
    assert measure(split.tuning, result.mu, result.beta) == pytest.approx(best)
    assert result.precision == pytest.approx(measure(split.reporting, result.mu, result.beta))
    assert result.queries == len(split.reporting)


def test_a_file_sorted_by_label_gains_nothing_from_ties():
    # Every text ties for every query. Only the first label is large enough to ask, and is a quarter of all.
    labels = np.concatenate([np.zeros(200, int), 1 + np.arange(600) // 50])
    tokens = Tokens.from_lists([[0, 1 + row] for row in range(800)], n_words=801)
    for result in evaluate_retrieval(tokens, labels, np.zeros(800, int), RetrievalSettings(queries=10)):
        assert 0.1 < result.precision < 0.4


@pytest.mark.parametrize("labels", [np.arange(400) // 50, np.full(400, -1)], ids=["small", "none"])
def test_no_large_label_gives_no_results(tokens, labels):
    assert evaluate_retrieval(tokens, labels, LABELS, RetrievalSettings()) == []


@pytest.mark.parametrize("bad", [{"beta": [0]}, {"beta": [1]}, {"mu": []}, {"mu": [0]}, {"queries": 1}])
def test_impossible_settings_are_refused(bad):
    with pytest.raises(ShoalError, match=f"retrieval.{next(iter(bad))}"):
        RetrievalSettings.parse(bad, "retrieval")
