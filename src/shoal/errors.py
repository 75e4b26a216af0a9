"""What Shoal raises when the user can put something right."""

import difflib
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class ShoalError(ValueError):
    """A mistake in an input or a setting. The message names the place, the cause and the cure."""


class AbsentError(ShoalError):
    """A version does not have the file that was asked for: it never did, or the file has been erased."""


class ShoalWarning(UserWarning):
    """The work went on, but not quite as asked."""


def first_line(error: BaseException | str) -> str:
    """The first line of an error's message, or the name of its type if it has no message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def did_you_mean(given: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known name, with a space before it; empty if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(given.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""


def choose(name: str | None, known: Collection[str], kind: str) -> str:
    """Return `name` if it is known, and otherwise raise an error that lists the choices.

    The name may be None where there is only one choice.
    """
    if name is None and len(known) == 1:
        return next(iter(known))
    if name is None or name not in known:
        fault = f"Say which {kind}." if name is None else f'There is no {kind} "{name}".{did_you_mean(name, known)}'
        raise ShoalError(f"{fault} Known: {', '.join(known)}.")
    return name


@contextmanager
def friendly_exit() -> Iterator[None]:
    """Wrap a program's outermost call, so that a user's mistake prints its message and exits with code 2."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        yield
    except (ShoalError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
