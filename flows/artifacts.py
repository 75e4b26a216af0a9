"""Attach results to the flow run in progress."""

import re
import string
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from shoal.flows.names import project_name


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
