import numpy as np

from shoal.evaluation.retrieval import split_queries
from shoal.evaluation.settings import RetrievalSettings
from shoal.text.tokens import Tokens


def split(texts, labels, **settings):
    tokens = Tokens.from_lists(texts, n_words=1000)
    result = split_queries(tokens, np.array(labels), RetrievalSettings(**settings))
    return [*result.tuning, *result.reporting], result.collection.tolist()


def test_queries_and_their_copies_leave_the_collection():
    texts = [[word] for word in range(100)] * 3
    queries, collection = split(texts, [0] * 300, queries=8)
    asked = [texts[row] for row in queries]
    assert len({word for (word,) in asked}) == 8
    assert collection == [row for row, text in enumerate(texts) if text not in asked]


def test_queries_come_from_labels_of_more_than_the_minimum_size():
    queries, _ = split([[word] for word in range(101)], [0] * 50 + [1] * 51)
    assert min(queries) >= 50


def test_queries_take_at_most_a_tenth_of_a_small_corpus():
    queries, collection = split([[0]] * 100 + [[word] for word in range(1, 101)], [0] * 200)
    assert (len(queries), len(collection)) == (20, 180)


def test_empty_and_unlabelled_texts_play_no_part():
    queries, collection = split([[word] for word in range(160)] + [[]] * 60, [-1] * 60 + [0] * 160)
    assert sorted(queries + collection) == list(range(60, 160))
