"""Open a project's files as they were at a git revision."""

import io
from pathlib import Path

from shoal.errors import ShoalError


def open_at(root: Path, path: Path, rev: str) -> io.BytesIO:
    """The content of `path`, from git, DVC's cache or DVC's remote."""
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException
    from dvc.scm import RevError

    name = path.relative_to(root).as_posix()
    try:
        return io.BytesIO(DVCFileSystem(str(root), rev=rev).cat_file(f"/{name}"))
    except RevError:
        raise ShoalError(f'{root} has no revision "{rev}".') from None
    except (FileNotFoundError, DvcException) as error:
        raise ShoalError(
            f"{name} cannot be read at {rev} ({error}). Either dvc.lock did not list it in that commit, "
            "or its content is in neither DVC's cache nor its remote."
        ) from None
