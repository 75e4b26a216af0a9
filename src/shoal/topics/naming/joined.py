"""Name a theme after its largest clusters, when no one phrase describes it."""

import re
from collections.abc import Mapping

from shoal.text.words import split_words
from shoal.topics.naming.general import has_subject

DOMINANT_SHARE = 0.8  # Clusters with this share of a theme's texts can stand for all of it.
MIN_CLUSTER_FOR_THEME_NAME = 5  # The words of a smaller cluster are those of very few people.
MORE = " and more"


def name_after_largest(sizes: Mapping[str, int]) -> str:
    """A name such as "seats", "seats and meals" or "seats, meals and more", given the clusters' sizes by name."""
    largest_first = sorted(sizes, key=sizes.__getitem__, reverse=True)
    enough = DOMINANT_SHARE * sum(sizes.values())
    subjects = [name for name in largest_first if has_subject(name) and sizes[name] >= MIN_CLUSTER_FOR_THEME_NAME]
    if not subjects or sizes[largest_first[0]] >= enough:
        return largest_first[0]
    first, *others = subjects
    for second in others:
        if set(split_words(first)).isdisjoint(split_words(second)):
            return f"{first} and {second}" if sizes[first] + sizes[second] >= enough else f"{first}, {second}{MORE}"
    return first + MORE


def joined_phrases(name: str) -> list[str]:
    """The phrases that a theme's name is made of."""
    return re.split(", | and ", name.removesuffix(MORE))
