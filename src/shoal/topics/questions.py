"""Which question each text answers, and what that question asks for."""

from collections.abc import Sequence
from functools import cache

import regex

from shoal.corpora.files.texts import TEXT_COLUMN

_FOR_BLAME = regex.compile(
    r"\b(?:better|improv|worst|dislike|not like|n't like|wrong|least|complain|change|besser|verbess|amélior|mejor)",
    regex.IGNORECASE,
)
_FOR_PRAISE = regex.compile(
    r"\b(?:good|best|well|(?<!would you )liked?|enjoy(?:ed)?|loved?|gut|gefallen|aimé|apprécié|gustó)\b",
    regex.IGNORECASE,
)


def question_column(columns: Sequence[str]) -> str | None:
    """The name of the column that says which question each text answers, or None if there is no such column."""
    return next(
        (column for wanted in (TEXT_COLUMN, "question") for column in columns if column.lower() == wanted), None
    )


@cache
def asks_for(question: str) -> int:
    """The tone that a question invites: 1 for "What was good?", -1 for "What could be better?", else 0.

    The signs of its clauses are added up, so a question that asks for both gets 0.
    """
    clauses = regex.split(r"[?,/;]| and | or ", question.replace("_", " "))
    return sum({-1 if _FOR_BLAME.search(each) else 1 if _FOR_PRAISE.search(each) else 0 for each in clauses})
