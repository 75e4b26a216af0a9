"""The names of groups that have no subject."""

import re

OTHER, GENERAL_PRAISE, NOTHING_TO_IMPROVE = "other", "general praise", "nothing to improve"
TONED_NAMES = (GENERAL_PRAISE, NOTHING_TO_IMPROVE)  # the names that state a tone by themselves


def is_other(name: str) -> bool:
    """Whether a name is that of a catch-all group, which is never ranked as a finding."""
    return bool(re.fullmatch(rf"{OTHER}(?: \(\d+\))?", name))


def has_subject(name: str) -> bool:
    """Whether a name is a phrase from the texts, and not one of the fixed names above."""
    return bool(name) and not is_other(name) and name not in TONED_NAMES
