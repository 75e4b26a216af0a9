"""What Prefect shows of a flow run: a task for each stage, and its results as artifacts."""

import hashlib
import logging
import re
import socket
import string
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from prefect import State, get_run_logger, task
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.exceptions import FailedRun
from prefect.states import Failed

from shoal.errors import ShoalError
from shoal.pipeline.definition import Stage
from shoal.pipeline.processes import Log
from shoal.project.alerts import Finding, escape_for_chat

DOWNLOAD_DELAYS = [10.0, 60.0, 300.0]  # seconds before each retry


def _is_not_repeated_failure(record: logging.LogRecord) -> bool:
    """Filter out the traceback that Prefect's engine logs for a Failed flow, which has already logged its cause."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun))


for _logger in ("prefect.flow_runs", "prefect.engine"):
    logging.getLogger(_logger).addFilter(_is_not_repeated_failure)


def as_task(stage: Stage, run: Callable[[Log], None]) -> None:
    """Run a stage as a Prefect task. A download that fails is retried."""
    delays = DOWNLOAD_DELAYS if stage.kind == "download" else []
    errors = list[ShoalError]()  # raised outside the task, where Prefect logs no traceback

    @task(
        name=stage.name,
        task_run_name=stage.name,
        cache_policy=NO_CACHE,  # DVC decides what is stale.
        retries=len(delays),
        retry_delay_seconds=delays or 0,
    )
    def run_stage() -> State[Any] | None:
        try:
            run(get_run_logger().info)
        except ShoalError as error:
            errors.append(error)
            if len(errors) <= len(delays):  # Prefect tries again only if it is raised.
                raise
            return Failed(message="The flow run has the cause.")
        return None

    if run_stage(return_state=True).is_failed():
        raise errors[-1] if errors else ShoalError(f"The stage {stage.name} failed. Its task has the traceback.")


def as_event(root: Path, finding: Finding) -> None:
    """Emit a finding as a Prefect event, without its quotation."""
    resource = {"prefect.resource.id": f"shoal.project.{project_name(root)}", "prefect.resource.name": root.name}
    emit_event(f"shoal.refresh.{finding.kind}", resource, payload={"message": escape_for_chat(finding.words)})


def attach_table(root: Path, kind: str, title: str, rows: list[dict[str, Any]]) -> None:
    create_table_artifact(rows, key=f"{project_name(root)}-{kind}", description=as_text(title))


def attach_lists(root: Path, kind: str, title: str, lists: Mapping[str, Sequence[str]]) -> None:
    """Attach a Markdown artifact to the flow run, with a bulleted list under each heading."""
    blocks = [f"# {as_text(title)}"]
    for heading, lines in lists.items():
        blocks += [f"## {as_text(heading)}", "\n".join(f"- {as_text(line)}" for line in lines)]
    create_markdown_artifact("\n\n".join(blocks), key=f"{project_name(root)}-{kind}", description=as_text(title))


def as_text(words: str) -> str:
    """Escape `words` as one line of Markdown with no markup, since clusters are named from other people's texts."""
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(words.split()))


def project_name(root: Path) -> str:
    """A project's name in Prefect: its folder's name and a hash of its location, in the characters that keys allow."""
    digest = hashlib.sha256(socket.gethostname().encode() + bytes(root)).hexdigest()
    return "-".join([*re.findall("[a-z0-9]+", root.name.lower()), digest[:8]])
