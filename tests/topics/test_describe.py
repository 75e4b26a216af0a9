import numpy as np

from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.describe import describe_clusters
from shoal.topics.settings import DescribeSettings


def test_keywords_are_readable_and_distinctive_and_copies_count_only_for_size():
    texts = ["batteries dying phone", "batteries phone", "batteries swollen phone", *["deliveries phone"] * 9, ""]
    vocabulary, tokens = preprocess(texts, PreprocessSettings(min_count=1))
    clusters = np.array([5] * 3 + [2] * 9 + [-1])
    late, battery = describe_clusters(texts, tokens, vocabulary.spellings, clusters, DescribeSettings())
    assert (late.cluster, late.size, late.keywords, late.examples) == (2, 9, ["deliveries", "phone"], [texts[3]])
    assert (battery.keywords[0], battery.keywords[-1]) == ("batteries", "phone")
    assert battery.examples[0] == "batteries phone"
