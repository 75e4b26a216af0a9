"""Read edits.yaml, and write the one that a user starts from."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from string import Template
from typing import TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from shoal.edits.model import Edits
from shoal.edits.yaml_text import YamlText
from shoal.errors import ShoalError
from shoal.formats import FORMAT, check_format, write_text
from shoal.settings.section import Section
from shoal.text.non_answers import NON_ANSWERS

TEMPLATE = Path(__file__).with_name("blank_edits.yaml")
NON_ANSWERS_PER_LINE = 6
RELEASED_BLANKS = (  # the SHA-256 digests of the blank files that earlier releases wrote
    "942cae4e0b424eb3adc7ee33ca17f13e9acfd53460ecae6f409b2e512b645cca",
    "8f41afca9ed4bc435d010a40ea420177349dbfba2aa3b269340abcf77cd48a97",
)

Decisions = TypeVar("Decisions", bound=Section)


def read_edits(path: Path) -> Edits:
    return parse_decisions(Edits, path.read_bytes() if path.exists() else b"", path)


def parse_decisions(kind: type[Decisions], content: bytes, path: Path) -> Decisions:
    """Parse and validate a file that people write in, such as edits.yaml. An empty file gives the defaults."""
    try:
        document = YAML(typ="base").load(content)  # It leaves every value a text: no, null and 123 included.
    except YAMLError as error:
        if b"\n<<<<<<< " in content:
            raise ShoalError(
                f"{path} has a git conflict. Keep the entries of both sides, delete the lines that start with <<<<<<<, "
                "======= and >>>>>>>, and give each key once."
            ) from None
        position, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        if not position:
            raise ShoalError(f"{path} cannot be read as text. Save it as UTF-8.") from None
        raise ShoalError(
            f"{path}, line {position.line + 1}: {cause}. Indent with spaces as the examples do, give each key once, "
            "and put quotes around a text with punctuation."
        ) from None
    if not document:
        return kind()
    if not isinstance(document, dict) or "format" not in document:
        raise ShoalError(f'{path} lacks the line "format: 1". Put it at the top.')
    check_format(document.pop("format"), path)
    try:
        return kind.parse(document)
    except ShoalError as error:
        raise ShoalError(f"{path}: {error}") from None


def decisions_text(content: bytes | None, blank: str) -> YamlText:
    """Open such a file's content for editing. If there is no content, start from `blank`."""
    text = YamlText(content if content and content.strip() else blank.encode())
    if text.is_empty:  # It has only comments.
        text.put(None, "format", FORMAT)
    return text


def check_edits(path: Path, runs: Collection[str]) -> Edits:
    """Read the edits, and refuse them if they use ids without saying which of several runs those belong to."""
    edits = read_edits(path)
    if edits.uses_ids and not edits.run and len(runs) > 1:
        raise ShoalError(
            f'{path} has ids, and each run has its own. Add a line "run: NAME", with one of {", ".join(runs)}.'
        )
    return edits


def is_untouched(path: Path) -> bool:
    """Whether the file holds nothing of the user's, not even a comment."""
    if not path.exists():
        return True
    content = path.read_bytes().replace(f"\nids: {read_edits(path).ids}\n".encode(), b'\nids: ""\n')
    return content == blank_edits().encode() or hashlib.sha256(content).hexdigest() in RELEASED_BLANKS


def ensure_edits(path: Path, ids: str = "") -> None:
    """Write a blank edits.yaml, unless the file exists."""
    if not path.exists():
        write_text(blank_edits(ids), path)


def blank_edits(ids: str = "") -> str:
    """The text of a new edits.yaml: commented examples, and the default non-answers."""
    quoted = [f'"{text}",' for text in NON_ANSWERS]
    lines = (quoted[start : start + NON_ANSWERS_PER_LINE] for start in range(0, len(quoted), NON_ANSWERS_PER_LINE))
    listed = "\n".join("  " + " ".join(line) for line in lines)
    return Template(TEMPLATE.read_text(encoding="utf-8")).substitute(ids=ids or '""', non_answers=listed)
