"""The names of groups that have no subject."""

import re

OTHER, GENERAL_PRAISE, NOTHING_TO_IMPROVE = "other", "general praise", "nothing to improve"


def is_other(name: str) -> bool:
    """Whether a name is that of a catch-all group, which is never ranked as a finding."""
    return bool(re.fullmatch(rf"{OTHER}(?: \(\d+\))?", name))
