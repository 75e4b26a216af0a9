from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest

from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.describe import describe_run, describe_themes, find_answers
from shoal.topics.distinct import Clustered
from shoal.topics.naming import Namer
from shoal.topics.settings import DescribeSettings
from shoal.topics.themes import EVENNESS, find_themes, group_into_themes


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
    theme_of, rest = find_themes(answers.distinct, clusters, most, named.kinds)
    return describe_themes(described.clusters, theme_of, namer.name_themes(named, theme_of, rest))


def at(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_near_clusters_share_a_theme_and_the_largest_is_first():
    assert group_into_themes(at(0, 90, 5, 180, 95), np.array([1, 5, 1, 4, 5]), 3).tolist() == [2, 0, 2, 1, 0]


def test_a_cluster_between_two_others_joins_the_smaller():
    assert group_into_themes(at(0, 40, 81), np.array([900, 10, 10]), 2).tolist() == [0, 1, 1]


def test_each_merger_is_the_cheapest_of_all_pairs():
    rng = np.random.default_rng(0)
    centres, sizes = at(*rng.uniform(0, 360, 25)), rng.integers(1, 500, 25)
    groups, distances = [(cluster,) for cluster in range(25)], 1 - centres @ centres.T

    def cost(pair):
        left, right = (sizes[list(group)] for group in pair)
        return (
            np.average(distances[np.ix_(*pair)], weights=np.outer(left, right)) * (sum(left) + sum(right)) ** EVENNESS
        )

    while len(groups) > 1:
        left, right = min(combinations(groups, 2), key=cost)
        groups = [tuple(sorted(left + right)), *(group for group in groups if group not in (left, right))]
        themes = group_into_themes(centres, sizes, len(groups))
        assert {tuple(np.flatnonzero(themes == theme)) for theme in themes} == set(groups)


@pytest.mark.parametrize("subjects", [["late parcel"], ["late parcel", "green tea"]])
def test_few_clusters_are_each_a_theme(subjects):
    assert [(theme.name, theme.size) for theme in themes_of(subjects, 12)] == [(name, 5) for name in subjects]


def test_a_theme_is_named_and_shown_by_more_than_its_largest_cluster():
    parcels, tea = themes_of(["late parcel", "green tea", "lost parcel"], 2)
    assert (parcels.name, parcels.size, tea.name) == ("parcel", 10, "green tea")
    assert [text.split()[-2] for text in parcels.examples] == ["late", "lost"]


def test_unlike_things_are_left_in_a_remainder_and_not_merged_to_fit():
    themes = themes_of(["lost card", "new card", "green tea", "red wine", "slow train"], 3)
    assert [(theme.name, theme.size) for theme in themes] == [("card", 10), ("green tea", 5), ("other", 10)]


def test_an_encoder_relates_clusters_that_share_no_word():
    encodings = np.array([[99, 9], [0, 99], [99, 0]], np.int8)
    themes = themes_of(["late parcel", "late fee", "slow courier"], 2, encodings)
    assert themes[0].name == "late parcel and slow courier"
