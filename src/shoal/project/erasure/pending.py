"""Before anything is read or pushed: finish an erasure that was cut short, and carry out those of other clones."""

from contextlib import suppress
from pathlib import Path

from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.erasure.records import JOURNAL, Marks, home, others_records
from shoal.run.storage import Storage


def catch_up(root: Path) -> None:
    """The caller holds the refresh's lock."""
    theirs = {}
    if (home(root) / JOURNAL).exists():
        from shoal.project.erasure.erase import finish

        say("Finishing an erasure that was cut short.")
        finish(root)
    with suppress(ShoalError):  # With the remote down, a version can still be made. The push asks again.
        theirs = others_records(Storage(root))
    if theirs:
        from shoal.project.erasure.erase import begin, finish

        say("Another clone has erased texts. Erasing them here too.")
        begin(root, Marks.of(theirs.values()), theirs)
        finish(root)
