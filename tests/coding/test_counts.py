import numpy as np
import pandas as pd
import pytest

from shoal.coding.counts import Uncoded, estimate_counts, resembles
from shoal.coding.proposals import propose_codes

NO = np.zeros(1, bool)


def estimate(truth, chances, drawn):
    rest = chances[drawn:]
    uncoded = Uncoded(len(rest), (rest > 0.5).sum(0), rest.sum(0), (rest * (1 - rest)).sum(0))
    return estimate_counts(truth[:drawn].sum(0), uncoded, truth[:drawn], chances[:drawn], chances[:drawn] > 0.5, NO)


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5, 0.97])
@pytest.mark.parametrize(("found", "false"), [(0.95, 0.002), (0.5, 0.05), (0, 0)])
def test_intervals_hold_the_true_count_however_wrong_and_sure_the_model_is(share, found, false):
    random = np.random.default_rng(0)
    truth = random.random((3000, 400)) < share  # Each column is a trial.
    said = random.random(truth.shape) < np.where(truth, found, false)
    counts, total = estimate(truth, np.where(said, 0.95, 0.005), 300), truth.sum(0)
    assert np.mean((counts.low <= total) & (total <= counts.high)) >= 0.9
    assert ((truth[:300].sum(0) <= counts.low) & (counts.low <= counts.count) & (counts.count <= counts.high)).all()


def test_the_count_is_the_models_corrected_by_its_mean_error():
    truth = (np.arange(1000) % 10 < 4)[:, None]
    counts = estimate(truth, (np.arange(1000) % 10 < 2)[:, None].astype(float), 100)
    assert (counts.count, counts.precision, counts.recall) == (400, 1, 0.5)


def test_too_few_random_texts_check_nothing_and_a_whole_coding_is_exact():
    truth = np.ones((100, 1), bool)
    assert np.isnan(estimate(truth, truth * 0.9, 29).low)
    whole = estimate(truth, truth * 0.1, 100)
    assert (whole.low, whole.count, whole.high) == (100, 100, 100)


def test_a_random_draw_resembles_the_rest_and_a_search_does_not():
    vectors = np.random.default_rng(0).standard_normal((1000, 20), np.float32)
    assert resembles(vectors[:100], vectors[100:])
    assert not resembles(vectors[vectors[:, 0] > 1], vectors[vectors[:, 0] <= 1])


def test_a_cluster_that_is_unlike_its_nearest_code_is_proposed_unless_people_put_it_there():
    clusters = np.repeat([0, 1, 2, 3], 10)
    coded = [None] * 37 + ["picked"] * 3
    fits = pd.DataFrame(
        {"row": range(40), "nearest": clusters // 2, "likeness": 0.6 - clusters % 2 * 0.3, "coded": coded}
    )
    given = pd.DataFrame({"row": [37, 38, 39], "id": 1, "probability": 1.0, "source": "person"})
    assert propose_codes(clusters, fits, given).to_numpy().tolist() == [[1, 10, 0]]
    assert propose_codes(clusters, fits.assign(coded=None), given[:0])["cluster"].tolist() == [1, 3]
