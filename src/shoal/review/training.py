"""Train the coder in the background, while people go on coding."""

import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import Thread

# scikit-learn's circular imports are not thread-safe, so it is loaded before the training thread or a request needs it.
import nltk.stem  # noqa: F401
import sklearn.cluster  # noqa: F401

from shoal.errors import ShoalError, first_line
from shoal.pipeline.draft import Draft
from shoal.pipeline.runner import call_scripts
from shoal.run.result import Results
from shoal.settings.models import Settings
from shoal.store.layout import CODING, Layout


class Training:
    """Runs the `code` stage in a thread, one run at a time, and swaps its tables into `paths` under `lock`."""

    def __init__(self, paths: Draft, finished: Results, lock: AbstractContextManager[object]) -> None:
        self._paths, self._finished, self._lock = paths, finished, lock
        self._tried_stamp = ""  # of the files when training was last considered
        self.is_running = False
        self.completed = 0  # the number of trainings that have succeeded
        self.trouble = ""  # why the last training failed, if it did

    def start(self, stamp: str, settings: Settings, is_needed: Callable[[], bool]) -> None:
        """Start to train if `is_needed`. Files with the same `stamp` are tried only once."""
        if self.is_running or stamp == self._tried_stamp:
            return
        self._tried_stamp, self.trouble = stamp, ""
        try:
            self.is_running = is_needed()
        except ShoalError as error:
            self.trouble = first_line(error)
        if self.is_running:
            Thread(target=self._train, args=[settings], daemon=True).start()

    def _train(self, settings: Settings) -> None:
        draft = Draft(self._paths.root / "training", self._finished, CODING)
        try:
            call_scripts("code", None, settings, draft)
            with self._lock:
                new, old = (Layout(layout.root)("raw_codes", "").parent for layout in (draft, self._paths))
                shutil.rmtree(old, ignore_errors=True)
                old.parent.mkdir(exist_ok=True)
                if new.exists():  # There may be no codes any more.
                    new.rename(old)
                self.completed += 1
        except (ShoalError, OSError) as error:
            self.trouble = first_line(error)
        finally:
            self.is_running = False
