"""What Shoal raises when the user can put something right."""

import difflib
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class ShoalError(ValueError):
    """A mistake in an input or a setting. The message names the place, the cause and the cure."""


class AbsentError(ShoalError):
    """A version never had this file."""


class ShoalWarning(UserWarning):
    """The work went on, but not quite as asked."""


def first_line(error: BaseException | str) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def did_you_mean(given: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, with a space before it; empty if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(given.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


def choose(name: str | None, known: Collection[str], kind: str) -> str:
    """`name`, if it is known. It may be left out where there is only one."""
    if name is None and len(known) == 1:
        return next(iter(known))
    if name is None or name not in known:
        fault = f"Say which {kind}." if name is None else f'There is no {kind} "{name}".{did_you_mean(name, known)}'
        raise ShoalError(f"{fault} Known: {', '.join(known)}.")
    return name


@contextmanager
def friendly_exit() -> Iterator[None]:
    """For a program's outermost call: a user's mistake ends in its message and exit code 2."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        yield
    except (ShoalError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
