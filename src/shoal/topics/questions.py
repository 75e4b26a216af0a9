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
    """Among the columns beside the texts, the one that has each text's question. Without one, it is their heading."""
    return next(
        (column for wanted in (TEXT_COLUMN, "question") for column in columns if column.lower() == wanted), None
    )


@cache
def asks_for(question: str) -> int:
    """1 for a question such as "What was good?", -1 for "What could be better?", and 0 for both or neither."""
    clauses = regex.split(r"[?,/;]| and | or ", question.replace("_", " "))
    return sum({-1 if _FOR_BLAME.search(each) else 1 if _FOR_PRAISE.search(each) else 0 for each in clauses})
