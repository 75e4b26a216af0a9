"""The names of groups that have no subject."""

import re

OTHER, GENERAL_PRAISE, NOTHING_TO_IMPROVE = "other", "general praise", "nothing to improve"


def is_other(name: str) -> bool:
    """Whether it is the name of a catch-all, which is never ranked as a finding."""
    return bool(re.fullmatch(rf"{OTHER}(?: \(\d+\))?", name))
