import numpy as np
import pandas as pd

from shoal.coding.proposals import propose_codes
from shoal.coding.samples import is_run_with_gaps, resembles


def test_a_random_draw_resembles_the_rest_and_a_search_does_not():
    vectors = np.random.default_rng(0).standard_normal((1000, 20), np.float32)
    assert resembles(vectors[:100], vectors[100:])
    assert not resembles(vectors[vectors[:, 0] > 1], vectors[vectors[:, 0] <= 1])


def test_only_a_stretch_of_the_file_with_blanks_in_it_shows_skipping():
    random = np.random.default_rng(0)
    assert is_run_with_gaps(np.flatnonzero(random.random(300) < 0.7), 3000)
    assert not is_run_with_gaps(np.arange(300), 3000)
    assert not any(is_run_with_gaps(np.sort(random.permutation(3000)[:30]), 3000) for _ in range(200))


def test_a_cluster_that_is_unlike_its_nearest_code_is_proposed_unless_people_put_it_there():
    clusters = np.repeat([0, 1, 2, 3], 10)
    coded = [None] * 37 + ["picked"] * 3
    fits = pd.DataFrame(
        {"row": range(40), "nearest": clusters // 2, "likeness": 0.6 - clusters % 2 * 0.3, "coded": coded}
    )
    given = pd.DataFrame({"row": [37, 38, 39], "id": 1, "probability": 1.0, "source": "person"})
    assert propose_codes(clusters, fits, given).to_numpy().tolist() == [[1, 10, 0]]
    assert propose_codes(clusters, fits.assign(coded=None), given[:0])["cluster"].tolist() == [1, 3]
