from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.describe import describe_run, describe_themes, find_answers
from shoal.topics.distinct import Clustered, distinct_texts
from shoal.topics.naming.joined import name_after_largest
from shoal.topics.naming.namer import Namer
from shoal.topics.settings import MAX_THEMES, DescribeSettings
from shoal.topics.themes import find_themes, merge_related
from shoal.vectors.geometry import quantise


def themes_of(subjects, most, encodings=None):
    texts = [f"{opening} {subject}" for subject in subjects for opening in ("the", "my", "about our", "a", "this")]
    vocabulary, tokens = preprocess(texts, PreprocessSettings(language="en"))
    clusters = np.repeat(2 * np.arange(len(subjects)), 5)
    clustered = Clustered(texts, clusters, np.ones(len(texts)), vocabulary, tokens)
    vectors = None if encodings is None else np.repeat(encodings, 5, axis=0)
    answers = find_answers(clustered, pa.chunked_array([texts]), vectors)
    namer = Namer(clustered, answers.distinct, np.arange(len(texts)))
    named = namer.name_clusters(answers.distinct.members(answers.clusters))
    described = describe_run(answers, DescribeSettings(), None, named)
    theme_of, rest = find_themes(answers.distinct, tokens, clusters, most, named.kinds)
    return describe_themes(described.clusters, theme_of, namer.name_themes(named, theme_of, rest))


def test_each_merger_joins_the_groups_with_the_highest_mean_affinity_until_none_is_related():
    rng = np.random.default_rng(0)
    angles, sizes = rng.uniform(0, 2 * np.pi, 25), rng.integers(1, 500, 25)
    groups, affinity = [(cluster,) for cluster in range(25)], np.cos(angles - angles[:, None])

    def mean(pair):
        return np.average(affinity[np.ix_(*pair)], weights=np.outer(*(sizes[list(group)] for group in pair)))

    for level in list(merge_related(affinity, sizes, 0.25))[1:]:
        left, right = max(combinations(groups, 2), key=mean)
        assert mean((left, right)) >= 0.25
        groups = [tuple(sorted(left + right)), *(group for group in groups if group not in (left, right))]
        assert {tuple(np.flatnonzero(level == theme)) for theme in level} == set(groups)
    assert max(map(mean, combinations(groups, 2))) < 0.25


def themes_of_topics(topics, asked):
    """Each topic is a cloud of 90 texts, which three clusters share. Returns each topic's themes."""
    rng, topic = np.random.default_rng(0), np.arange(topics).repeat(90)
    points = rng.standard_normal((topics, 32))[topic] + 0.6 * (noise := rng.standard_normal((len(topic), 32)))
    clusters = 3 * topic + noise[:, :3].argmax(axis=1)
    tokens = preprocess(["text"] * len(topic), PreprocessSettings(language="en"))[1]
    distinct = distinct_texts(np.arange(len(topic)), tokens, clusters, quantise(points))
    theme_of, _ = find_themes(distinct, tokens, clusters, asked, {})
    return [{theme_of[3 * one + part] for part in range(3)} for one in range(topics)]


@pytest.mark.parametrize("topics", [5, 18])
def test_auto_finds_as_many_themes_as_there_are_broad_topics(topics):
    assert sorted(map(sorted, themes_of_topics(topics, "auto"))) == [[theme] for theme in range(topics)]


@pytest.mark.parametrize(("asked", "most"), [("auto", MAX_THEMES), (7, 7)])
def test_there_are_no_more_themes_than_the_limit(asked, most):
    assert len(set().union(*themes_of_topics(40, asked))) == most


@pytest.mark.parametrize("subjects", [["late parcel"], ["late parcel", "green tea"]])
def test_few_clusters_are_each_a_theme(subjects):
    assert [(theme.name, theme.size) for theme in themes_of(subjects, 12)] == [(name, 5) for name in subjects]


def test_a_theme_is_named_and_shown_by_more_than_its_largest_cluster():
    parcels, tea = themes_of(["late parcel", "green tea", "lost parcel"], 2)
    assert (parcels.name, parcels.size, tea.name) == ("parcel", 10, "green tea")
    assert [text.split()[-2] for text in parcels.examples] == ["late", "lost"]


def test_two_themes_that_want_one_name_are_not_told_apart_by_a_number():
    encodings = np.array([[99, 9], [99, 0], [9, 99], [0, 99]], np.int8)
    names = [
        theme.name for theme in themes_of(["late parcel", "lost parcel", "heavy parcel", "huge parcel"], 2, encodings)
    ]
    assert len(set(names)) == 2
    assert not any("(" in name for name in names)


def test_unlike_things_are_left_in_a_remainder_and_not_merged_to_fit():
    themes = themes_of(["lost card", "new card", "green tea", "red wine", "slow train"], 3)
    assert [(theme.name, theme.size) for theme in themes] == [("card", 10), ("green tea", 5), ("other", 10)]


def test_an_encoder_relates_clusters_that_share_no_word():
    encodings = np.array([[99, 9], [0, 99], [99, 0]], np.int8)
    themes = themes_of(["late parcel", "late fee", "slow courier"], 2, encodings)
    assert themes[0].name == "late parcel and slow courier"


@pytest.mark.parametrize(
    ("sizes", "name"),
    [
        ({"seats": 80, "meals": 20}, "seats"),
        ({"meals": 30, "seats": 50, "wifi": 20}, "seats and meals"),
        ({"seats": 40, "meals": 30, "wifi": 30}, "seats, meals and more"),
        ({"lost bags": 40, "late bags": 35, "wifi": 25}, "lost bags, wifi and more"),
        ({"other (2)": 35, "seats": 33, "general praise": 32}, "seats and more"),
        ({"seats": 6, "Dr Okoro": 4}, "seats and more"),
    ],
)
def test_a_joined_name_claims_no_more_than_its_clusters_hold(sizes, name):
    assert name_after_largest(sizes) == name
