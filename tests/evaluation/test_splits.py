from itertools import pairwise

import numpy as np
import pytest

from shoal import ShoalError
from shoal.evaluation.settings import Design
from shoal.evaluation.splits import draw_sample, make_splits
from shoal.text.tokens import Tokens

# Label 0 has 2 texts, label 1 has 3, the next eight have 10 and the last has 50. Then come a copy of each text,
# five empty texts of label 0, and five texts with no label.
DISTINCT = np.repeat(np.arange(11), [2, 3, *[10] * 8, 50])
WORDS = [[word] for word in range(len(DISTINCT))]
TOKENS = Tokens.from_lists([*WORDS, *WORDS, *[[]] * 5, *([0, word] for word in range(5))], len(WORDS))
LABELS = np.concatenate([DISTINCT, DISTINCT, [0] * 5, [-1] * 5])


def splits(kind, *fractions, **more):
    return make_splits(TOKENS, LABELS, Design(kind=kind, fractions=fractions, **more))


def test_the_sample_has_3_to_20_different_texts_of_a_label_and_follows_its_seed():
    sample, again, other = (draw_sample(TOKENS, LABELS, Design(seed=seed)) for seed in (0, 0, 1))
    assert np.bincount(LABELS[sample]).tolist() == [0, 3, *[10] * 8, 20]
    assert sample.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("kind", ["paper", "fixed", "unseen"])
def test_no_text_is_on_both_sides_and_training_sets_are_nested(kind):
    made = splits(kind, 0.9, 0.2, 0.5)
    for split in made:
        trained, clustered = ({tuple(text) for text in TOKENS.take(rows)} for rows in (split.trained, split.clustered))
        assert not trained & clustered
        assert split.k == len(set(LABELS[split.clustered]))
        given = LABELS[split.trained]
        assert np.array_equal(split.labels[:, None] == split.labels, given[:, None] == given)
    assert all(set(smaller.trained) < set(larger.trained) for smaller, larger in pairwise(made))


def test_the_papers_split_is_stratified_and_clusters_all_the_rest():
    (split,) = splits("paper", 0.2)
    assert np.bincount(LABELS[split.trained]).tolist() == [0, 1, *[2] * 8, 4]
    assert np.bincount(LABELS[split.clustered]).tolist() == [0, 2, *[8] * 8, 16]


def test_the_fixed_set_stays_the_same_while_training_takes_the_remainder():
    half, whole = splits("fixed", 0.5, 1)
    assert half.clustered.tolist() == whole.clustered.tolist()
    assert np.bincount(LABELS[whole.clustered]).tolist() == [0, 1, *[3] * 8, 6]
    assert np.bincount(LABELS[whole.trained]).tolist() == [0, 2, *[7] * 8, 14]


def test_unseen_labels_are_absent_from_training():
    (split,) = splits("unseen", 1)
    assert (split.k, len(set(split.labels))) == (3, 7)
    assert not set(LABELS[split.trained]) & set(LABELS[split.clustered])


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"fractions": [1]}, "leaves nothing to cluster"),
        ({"max_per_label": 2}, "at least min_per_label"),
        ({"min_per_label": 60, "max_per_label": 60}, "No label has 60"),
        ({"kind": "unseen", "held_out": 0.01}, "each side needs 2"),
        ({"kind": "unseen", "held_out": 0.99}, "each side needs 2"),
    ],
)
def test_an_impossible_design_is_explained(design, message):
    with pytest.raises(ShoalError, match=message):
        make_splits(TOKENS, LABELS, Design.parse(design))
