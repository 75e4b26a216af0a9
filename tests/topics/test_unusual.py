import numpy as np

from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.distinct import distinct_texts, find_duplicates, find_unusual

USUAL = [
    f"{opening} {subject} is {fault} again today"
    for subject in ("parcel", "invoice")
    for opening in ("the", "my", "our", "your", "this")
    for fault in ("late", "lost", "wrong")
]
SERIOUS = "the parcel exploded and burned a child"


def unusual(extra, extra_clusters, encodings=None, count=2):
    texts, clusters = [*USUAL, *extra], np.array([0] * 15 + [1] * 15 + extra_clusters)
    vocabulary, tokens = preprocess(texts, PreprocessSettings(language="en", min_count=3))
    distinct = distinct_texts(find_duplicates(texts, tokens), tokens, clusters, encodings)
    return [texts[row] for row in find_unusual(texts, distinct, vocabulary, clusters, count)[0]]


def test_rare_words_make_a_text_unusual_and_its_copies_are_listed_once():
    found = unusual(["all we had was the parcel", SERIOUS, SERIOUS], [0, 0, 0])
    assert found == [SERIOUS, "all we had was the parcel"]


def test_a_text_does_not_fit_a_cluster_by_being_its_only_member_and_curt_ones_rank_lower():
    encodings = np.eye(4, dtype=np.int8)[[0] * 15 + [1] * 15 + [2, 3]]
    assert unusual(["hm", SERIOUS], [0, 2], encodings) == [SERIOUS, "hm"]


def test_texts_without_a_cluster_are_left_out_and_at_most_a_tenth_are_listed():
    found = unusual([SERIOUS], [-1], count=50)
    assert len(found) == 3
    assert SERIOUS not in found
