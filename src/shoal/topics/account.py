"""Where every row of a run went, and what the user may want to edit next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.topics.edited import Edited
from shoal.topics.edits import FIRST_OWN_THEME
from shoal.topics.non_answers import find_candidates
from shoal.topics.themes import Theme


@dataclass(frozen=True)
class Account:
    """The first four add up to the rows. The themes' metadata and metrics.json have these fields as keys."""

    base: int  # the texts that count in shares
    non_answers: int
    set_aside: int  # by an edit
    unplaced: int  # with nothing to go on
    candidates: list[dict[str, Any]]  # the `text` and `size` of what may be a non-answer too
    unapplied_edits: list[str]  # a sentence on each


def account_for(edited: Edited) -> Account:
    texts, placed, corrections = edited.clustered.assignments["text"], edited.placed, edited.corrections
    return Account(
        base=int(np.sum(placed.counted >= 0)),
        non_answers=int(placed.is_non_answer.sum()),
        set_aside=int(np.sum(placed.is_aside & ~placed.is_non_answer)),
        unplaced=int(np.sum((placed.clusters < 0) & ~placed.is_aside)),
        candidates=find_candidates(texts, ~placed.is_aside),
        unapplied_edits=[
            *corrections.unapplied,
            *corrections.absent_texts(texts),
            *_renamed_but_empty(edited),
            *_namesakes(edited.themes),
        ],
    )


def _renamed_but_empty(edited: Edited) -> list[str]:
    return [
        f'Theme {theme} is not renamed "{name}": all its texts are set aside, or in other themes.'
        for theme, name in edited.corrections.theme_names.items()
        if theme < FIRST_OWN_THEME and theme not in edited.theme_of.values()
    ]


def _namesakes(themes: Sequence[Theme]) -> list[str]:
    """A name that Shoal gave can change with the texts, so a move cannot go by it."""
    return [
        f'What is moved to "{own.name}" is not in theme {other.theme}, which has that name too. Write {other.theme}.'
        for own in themes
        for other in themes
        if other.theme < FIRST_OWN_THEME <= own.theme and own.name.casefold() == other.name.casefold()
    ]
