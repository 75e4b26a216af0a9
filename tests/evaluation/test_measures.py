import numpy as np
import pytest

from shoal.evaluation.scores import measure, silhouette

POINTS = np.array([[0.0], [1], [4], [5]])


def test_the_measures_of_a_label_split_in_two():
    # In bits, the labels have entropy 1 and the clusters 1.5, and they share 1. Of the six ways to choose the
    # pair that is together, two share 1 and four share 1/2, so chance shares 2/3.
    values = {
        "homogeneity": 1,
        "completeness": 2 / 3,
        "v_measure": 4 / 5,
        "ari": (1 - 1 / 3) / (3 / 2 - 1 / 3),
        "ami": (1 - 2 / 3) / (5 / 4 - 2 / 3),
        "silhouette": 0.25,
    }
    assert measure([0, 0, 1, 1], [5, 5, 7, -1], 0.25) == pytest.approx(values | {"mean": sum(values.values()) / 6})


def test_the_silhouette_of_two_pairs():
    assert silhouette(POINTS, np.array([0, 0, 1, 1])) == pytest.approx((3.5 / 4.5 + 2.5 / 3.5) / 2)


@pytest.mark.parametrize("clusters", [[0, 0, 0, 0], [-1, -1, -1, -1], [0, 1, 2, 3]])
def test_an_undefined_silhouette_leaves_the_mean_undefined(clusters):
    values = measure([0, 0, 1, 1], clusters, silhouette(POINTS, np.array(clusters)))
    assert [name for name, value in values.items() if value is None] == ["silhouette", "mean"]
    assert values["ami"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("partition", [[0, 0, 0], [0, 1, 2]])
def test_agreement_that_could_not_be_otherwise_is_not_adjusted_for_chance(partition):
    values = measure(partition, partition, 0.5)
    assert values["ari"] is values["ami"] is values["mean"] is None
