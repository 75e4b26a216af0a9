import numpy as np
import pyarrow as pa
import pytest

from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.describe import describe_run, find_answers
from shoal.topics.distinct import Clustered, distinct_texts, find_duplicates
from shoal.topics.naming.namer import Namer
from shoal.topics.settings import DescribeSettings


def answers_of(texts, clusters, confidence=None, language="en"):
    vocabulary, tokens = preprocess(texts, PreprocessSettings(language=language, min_count=1))
    clustered = Clustered(texts, np.array(clusters), np.array(confidence or [1.0] * len(texts)), vocabulary, tokens)
    return find_answers(clustered, pa.chunked_array([texts]), None)


def describe(texts, clusters, confidence=None, language="en", is_full=True, people=None, **settings):
    answers = answers_of(texts, clusters, confidence, language)
    namer = Namer(answers.clustered, answers.distinct, np.array(people or range(len(texts))))
    named = namer.name_clusters(answers.distinct.members(answers.clusters)) if is_full else None
    return describe_run(answers, DescribeSettings(**settings), None, named).clusters


def names(*groups, language="en"):
    clusters = [cluster for cluster, texts in enumerate(groups) for _ in texts]
    return [one.name for one in describe([text for texts in groups for text in texts], clusters, language=language)]


def test_keywords_are_distinctive_and_copies_count_only_for_size():
    texts = ["batteries dying phone", "batteries phone", "batteries swollen phone", *["deliveries phone"] * 9, ""]
    late, battery = describe(texts, [5] * 3 + [2] * 9 + [-1], [1.0] * 13)
    assert (late.cluster, late.size, late.keywords, late.examples) == (2, 9, ["deliveries", "phone"], [texts[3]])
    assert (battery.keywords[0], battery.keywords[-1]) == ("batteries", "phone")
    assert late.borderline == battery.borderline == []


def test_borderline_texts_are_the_least_certain_without_copies_or_examples():
    texts = ["cat", "cat purr", "cat purr mat", "cat lion", "cat lion", "cat tiger", "cat puma"]
    (cats,) = describe(texts, [0] * 7, [0.0, 0.0, 0.9, 0.1, 0.1, 0.8, 0.2], examples=2)
    assert (cats.examples, cats.borderline) == (["cat purr mat", "cat purr"], ["cat", "cat lion"])


def test_texts_with_the_same_words_describe_each_cluster_that_they_are_in():
    assert [one.keywords for one in describe(["good", "good"], [0, 1], [1.0, 1.0])] == [["good"], ["good"]]


def test_copies_share_every_word_and_not_only_their_tokens():
    texts = ["It works!", "it works", "RT @ann it works", "It never works"]
    tokens = preprocess(texts, PreprocessSettings(language="en"))[1]
    assert distinct_texts(find_duplicates(texts, tokens), tokens, np.zeros(4, int)).places.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("left_out", [[], [0, 3], [0, 1, 2, 3, 4, 5]])
def test_a_non_answer_is_the_same_as_a_text_with_no_cluster(left_out):
    texts, clusters = ["It works!", "green tea", "it works", "black tea", "it works", ""], np.array([0, 1, 0, 1, 1, -1])
    texts = ["Nothing" if row in left_out else text for row, text in enumerate(texts)]
    answers = answers_of(texts, clusters)
    found, tokens = answers.distinct, answers.clustered.tokens
    expected = distinct_texts(
        find_duplicates(texts, tokens), tokens, np.where(np.isin(range(6), left_out), -1, clusters)
    )
    for field in ("rows", "copies", "places"):
        np.testing.assert_array_equal(getattr(found, field), getattr(expected, field))
    np.testing.assert_array_equal(found.vectors.toarray(), expected.vectors.toarray())
    assert answers.with_non_answers().copies.sum() == 5


def test_without_a_briefing_a_name_is_the_first_keyword():
    texts = ["late parcel", "the parcel is late again", "parcel lost", "tea", "tea", "not at all"]
    found = describe(texts, [0, 0, 0, 1, 2, 3], is_full=False)
    assert [one.name for one in found] == ["parcel", "tea", "tea (2)", "other"]


def test_the_first_example_says_something_and_is_short():
    good = "The parcel came late and nobody told me"
    texts = ["parcel parcel parcel", "LATE PARCEL", good, f"{good}, {'and the parcel was late again ' * 9}", "tea"]
    assert describe(texts, [0, 0, 0, 0, 1])[0].examples[0] == good


def test_names_keep_negations_particles_and_inner_stop_words():
    login = ["I can't log in", "Can't log in since Monday", "cant log in, help", "Why can't I log in?"]
    ads = ["Too many ads", "There are too many ads now", "too many ads, sadly", "the ads are loud"]
    money = ["Good value for money", "It is value for money", "poor value for money!"]
    assert names(login, ads, money) == ["can't log in", "too many ads", "value for money"]


def test_a_rare_negation_does_not_turn_a_name_around():
    ads = [f"ads, {word}" for word in ["loud", "long", "dull", "rude", "daily", "endless", "awful", "silly"]]
    assert names([*ads, "I want no ads", "pay for no ads", "no ads please"], ["tea"] * 9)[0] == "ads"


def test_a_script_without_spaces_is_named_as_written():
    texts = ["今天电池寿命很差", "我觉得电池寿命不行", "电池寿命需要改进"]
    assert names(texts, ["快递很慢", "快递丢了"], language="zh")[0] == "电池寿命"


def test_clusters_of_the_same_texts_get_different_names():
    assert names(*[["late"] * 2] * 3) == ["late", "late (2)", "late (3)"]
    assert len(set(names(["late parcel"] * 3, ["late parcels"] * 2))) == 2


@pytest.mark.parametrize(
    "private", ["zoë@quux.org", "@quux", "＠quux", "https://quux.org/a", "quux.org/help", "tel0207946", "020 7946 0018"]
)
def test_no_name_holds_an_address_or_a_number(private):
    assert names([f"call {private} today", f"ring {private}", private], [f"not {private}"])[1].startswith("other")
    assert names([f"{private} refund", f"refund {private}", private]) == ["refund"]


def test_texts_without_words_are_quoted():
    assert names(["not at all", "not at all", "never"], ["👍"] * 2, ["12345678"]) == ["not at all", "👍", "other"]


def test_no_name_is_what_one_person_wrote_however_often():
    texts = ["leaking skylight", "leaking skylight", "a leaking skylight again", "late parcel", "my late parcel"]
    assert [one.name for one in describe(texts, [0, 0, 0, 1, 1], people=[7, 7, 7, 1, 2])] == ["other", "late parcel"]
