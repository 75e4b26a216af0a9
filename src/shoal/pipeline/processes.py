"""Run stages in child processes, so that one that crashes or is killed takes nothing else with it.

A child runs many of Shoal's stages, one after another, and so pays for its imports once.
"""

import gc
import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Self

import psutil

from shoal.errors import ShoalError, friendly_exit
from shoal.pipeline.definition import CALL, Stage
from shoal.pipeline.runner import call_scripts
from shoal.settings.params import load_settings
from shoal.store.layout import Layout

Log = Callable[[str], None]


class Processes:
    """The child processes that run stages in one folder. They inherit `lock`, so it is held until the last has gone."""

    def __init__(self, root: Path, lock: int) -> None:
        self.root = root
        self._lock = lock
        self._done = uuid.uuid4().hex  # A child prints this line when it has finished a command.
        self._started: list[subprocess.Popen[str]] = []
        self._is_closed = False
        self._idle = [self._start_server()]  # It imports while the caller finds out what is stale.

    def perform(self, stage: Stage, log: Log) -> None:
        """Run a stage's commands: Shoal's in an idle child, and the user's in a shell."""
        for command in stage.commands:
            if stage.is_shoals:
                try:
                    child = self._idle.pop()
                except IndexError:
                    child = self._start_server()
                with suppress(BrokenPipeError):  # Its exit code will tell.
                    print(command, file=child.stdin, flush=True)
            else:
                child = self._start(["/bin/sh", "-c", command], stage, subprocess.DEVNULL)
            self._follow(child, stage, log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Kill every child, with whatever it has started."""
        self._is_closed = True
        for child in self._started:
            if child.poll() is None:
                with suppress(psutil.Error):
                    for process in (leader := psutil.Process(child.pid), *leader.children(recursive=True)):
                        with suppress(psutil.Error):
                            process.kill()
            child.wait()

    def _follow(self, child: subprocess.Popen[str], stage: Stage, log: Log) -> None:
        """Log a child's output until its command ends, and raise if it failed."""
        lines, has_failed = [], False
        for line in map(str.rstrip, child.stdout or ()):
            if line.endswith(self._done):
                self._idle.append(child)
                return
            if line:
                lines.append(line)
                has_failed = has_failed or (stage.is_shoals and line.startswith("Error: "))
                if not has_failed:  # The error itself is raised below.
                    log(line)
        if (exit_code := child.wait()) < 0:
            hint = " Memory may have run out." if -exit_code == signal.SIGKILL else ""
            raise ShoalError(f"The stage {stage.name} was ended by {signal.Signals(-exit_code).name}.{hint}")
        if exit_code or child.stdin:  # A child that takes commands should never exit by itself.
            start = next((index for index, line in enumerate(lines) if line.startswith("Error: ")), -5)
            cause = "\n".join(lines[start:]).removeprefix("Error: ") or f"its exit code was {exit_code}."
            raise ShoalError(f"The stage {stage.name} failed: {cause}")

    def _start_server(self) -> subprocess.Popen[str]:
        """Start a child that runs Shoal's commands as they arrive on its standard input."""
        return self._start([sys.executable, "-m", __name__, self._done], Stage("", ()), subprocess.PIPE)

    def _start(self, command: list[str], stage: Stage, stdin: int) -> subprocess.Popen[str]:
        if self._is_closed:
            raise InterruptedError("The run was stopped.")
        # A stage's `python` is this one, whether or not its environment has been activated.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
        child = subprocess.Popen(
            command,
            cwd=self.root / stage.folder,
            env={**os.environ, "PATH": path, "DVC_ROOT": str(self.root), "DVC_STAGE": stage.name},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            pass_fds=[self._lock],
        )
        self._started.append(child)
        return child


def _serve(done: str) -> None:
    """Run each command on standard input, and print `done` after it. A failure ends the process."""
    gc.set_threshold(100_000)
    import_module("shoal.stages.report")
    with friendly_exit():
        for command in sys.stdin:
            call = CALL.fullmatch(command.strip())
            assert call
            call_scripts(call[1], call[2], load_settings(Path()), Layout(Path()))
            print(f"\n{done}", flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
