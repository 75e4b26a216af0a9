import numpy as np

from shoal.text.tokens import Tokens
from shoal.topics.describe import describe_clusters, distinct_texts
from shoal.topics.settings import DescribeSettings


def describe(texts, clusters, confidence, **settings):
    words = sorted({word for text in texts for word in text.split()})
    tokens = Tokens.from_lists([list(map(words.index, text.split())) for text in texts], len(words))
    arrays = np.array(clusters), np.array(confidence)
    distinct = distinct_texts(texts, tokens, arrays[0])
    return list(describe_clusters(texts, distinct, words, *arrays, DescribeSettings(**settings)))


def test_keywords_are_distinctive_and_copies_count_only_for_size():
    texts = ["batteries dying phone", "batteries phone", "batteries swollen phone", *["deliveries phone"] * 9, ""]
    late, battery = describe(texts, [5] * 3 + [2] * 9 + [-1], [1.0] * 13)
    assert (late.cluster, late.size, late.keywords, late.examples) == (2, 9, ["deliveries", "phone"], [texts[3]])
    assert (battery.keywords[0], battery.keywords[-1]) == ("batteries", "phone")
    assert battery.examples[0] == "batteries phone"
    assert late.borderline == battery.borderline == []


def test_borderline_texts_are_the_least_certain_without_copies_or_examples():
    texts = ["cat", "cat purr", "cat purr mat", "cat lion", "cat lion", "cat tiger", "cat puma"]
    (cats,) = describe(texts, [0] * 7, [0.0, 0.0, 0.9, 0.1, 0.1, 0.8, 0.2], examples=2)
    assert (cats.examples, cats.borderline) == (["cat", "cat purr"], ["cat lion", "cat puma"])


def test_texts_with_the_same_words_describe_each_cluster_that_they_are_in():
    assert [one.keywords for one in describe(["good", "good"], [0, 1], [1.0, 1.0])] == [["good"], ["good"]]
