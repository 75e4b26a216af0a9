"""What Prefect shows of a flow run: a task for each stage, and its results as artifacts."""

import hashlib
import re
import socket
import string
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE

from shoal.pipeline.definition import Stage
from shoal.pipeline.processes import Log

DOWNLOAD_DELAYS = [10.0, 60.0, 300.0]  # seconds before each retry


def as_task(stage: Stage, run: Callable[[Log], None]) -> None:
    delays = DOWNLOAD_DELAYS if stage.kind == "download" else []

    @task(
        name=stage.name,
        task_run_name=stage.name,
        cache_policy=NO_CACHE,  # DVC decides what is stale.
        retries=len(delays),
        retry_delay_seconds=delays or 0,
    )
    def run_stage() -> None:
        run(get_run_logger().info)

    run_stage()


def attach_table(root: Path, kind: str, title: str, rows: list[dict[str, Any]]) -> None:
    create_table_artifact(rows, key=f"{project_name(root)}-{kind}", description=as_text(title))


def attach_lists(root: Path, kind: str, title: str, lists: Mapping[str, Sequence[str]]) -> None:
    blocks = [f"# {as_text(title)}"]
    for heading, lines in lists.items():
        blocks += [f"## {as_text(heading)}", "\n".join(f"- {as_text(line)}" for line in lines)]
    create_markdown_artifact("\n\n".join(blocks), key=f"{project_name(root)}-{kind}", description=as_text(title))


def as_text(words: str) -> str:
    """Markdown that shows `words` on one line, with no markup. Clusters are named from other people's texts."""
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(words.split()))


def project_name(root: Path) -> str:
    """The folder's name and a hash of where it is, in the few characters that an artifact's key may hold."""
    digest = hashlib.sha256(socket.gethostname().encode() + bytes(root)).hexdigest()
    return "-".join([*re.findall("[a-z0-9]+", root.name.lower()), digest[:8]])
