"""Run git and DVC."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from shoal.errors import ShoalError

DVC = (sys.executable, "-m", "dvc")
NO_DVC_TELEMETRY = "[core]\n    analytics = false\n    check_update = false\n"  # the start of a .dvc/config


def environment() -> dict[str, str]:
    """Stages run whichever `python` is on the path, so this interpreter's folder goes first.

    DVC runs them in $SHELL, which for a service's account is often `nologin`.
    """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, "SHELL": "/bin/sh", "DVC_NO_ANALYTICS": "1"}


def git(folder: Path, *arguments: str, **env: str) -> str:
    if not shutil.which("git"):
        raise ShoalError("A Shoal project needs git, which is not on the path. Install it.")
    return _call(folder, "git", ["git", *arguments], env)


def dvc(folder: Path, *arguments: str) -> str:
    return _call(folder, "dvc", [*DVC, *arguments], {})


def identity(folder: Path) -> list[str]:
    """Options for git that name an author, where the user has not."""
    defaults = {"user.name": "Shoal", "user.email": "shoal@localhost"}
    return [
        option
        for key, default in defaults.items()
        for option in ("-c", f"{key}={git(folder, 'config', '--default', default, key)}")
    ]


def has_uncommitted_edits(root: Path, name: str) -> bool:
    return bool(git(root, "--no-optional-locks", "status", "--porcelain", name))


def kill_children_in(folder: Path) -> None:
    """End what this process has started that works in `folder`. Killing DVC alone would leave its stage running."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if Path(child.cwd()) == folder.resolve():
                child.kill()


def _call(folder: Path, tool: str, command: list[str], env: dict[str, str]) -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment() | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise ShoalError(f"{tool} failed in {folder}: {(done.stderr or done.stdout).strip()}")
    return done.stdout.strip()
