"""A project's files as they were at a git revision."""

from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.errors import ShoalError


class Revision:
    """Copies files on demand from git, DVC's cache or its remote, into a folder that lasts as long as this object."""

    def __init__(self, root: Path, rev: str) -> None:
        from dvc.api import DVCFileSystem
        from dvc.scm import RevError

        self.rev, self._folder = rev, TemporaryDirectory(prefix="shoal-")
        try:
            self._files = DVCFileSystem(str(root.resolve()), rev=rev)
            self._files.info("/")  # DVC resolves the revision on first use.
        except RevError:
            raise ShoalError(f'{root} has no revision "{rev}". `shoal versions` lists the versions.') from None

    def fetch(self, path: Path) -> Path:
        """A local copy of a file or folder, given relative to the project's root."""
        from dvc.exceptions import DvcException
        from dvc_data.index import DataIndexError

        copy = Path(self._folder.name, path)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._files.get(f"/{path.as_posix()}", str(copy), recursive=True)
            except (OSError, DvcException, DataIndexError) as error:
                raise ShoalError(
                    f"{path} cannot be read at {self.rev} ({error}). Either dvc.lock did not list it in that commit, "
                    "or its content is in neither DVC's cache nor its remote."
                ) from None
        return copy
