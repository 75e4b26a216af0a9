"""What Shoal raises when the user can put something right."""

import difflib
from collections.abc import Iterable


class ShoalError(ValueError):
    """A mistake in an input or a setting. The message names the place, the cause and the cure."""


class ShoalWarning(UserWarning):
    """The work went on, but not quite as asked."""


def did_you_mean(given: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, with a space before it; empty if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(given.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
