"""Recognise questions with several answers, whether the answers share a cell or have a column each."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from shoal.corpora.files.chunk import Aliases

SEPARATORS = (";", "|", "\n", ",")
YES = ("1", "1.0", "x", "true", "yes", "y")
NO = ("0", "0.0", "false", "no", "n")
TICKED = (*YES, "checked", "selected", "mentioned", "quoted")
UNTICKED = ("", *NO, "unchecked", "not selected", "not mentioned", "not quoted")
MIN_MOVABLE_SHARE = 0.7  # Cells are lists if at least this share of their parts also occur in another position.
# As in "Areas - Pool", "Areas [Pool]", "Areas: Pool", "Areas/Pool" and "Areas (choice=Pool)".
_OPTION_HEADING = re.compile(r"(.+?)(?: - |: |/| ?\[| \(choice=)(.+?)[\])]?")


def split_answers(cells: Collection[str]) -> dict[str, list[str]] | None:
    """Split each of a column's distinct cells into the answers that it lists. None if the cells are not lists.

    In real lists, the same answer turns up alone, first or later. Cells such as "Leeds, UK" and "Yes, definitely" keep
    each part in one position, and so are not split.
    """
    for separator in SEPARATORS:
        if not any(separator in cell for cell in cells):
            continue
        lists = {cell: [part for piece in cell.split(separator) if (part := piece.strip())] for cell in cells}
        lists = _rejoined(lists) if separator == "," else lists
        folded = [[part.casefold() for part in parts] for parts in lists.values()]
        positions = {(part, index if len(parts) > 1 else -1) for parts in folded for index, part in enumerate(parts)}
        movable = {part for part, count in Counter(part for part, _ in positions).items() if count > 1}
        listed = [part for parts in folded if len(parts) > 1 for part in parts]
        is_terminated = all(cell.rstrip().endswith(";") for cell in cells if cell.strip())  # as in Microsoft Forms
        movable_count = sum(part in movable for part in listed)
        if is_terminated or (listed and len(movable) > 1 and movable_count >= MIN_MOVABLE_SHARE * len(listed)):
            return lists
    return None


def _rejoined(lists: dict[str, list[str]]) -> dict[str, list[str]]:
    """Join parts that only ever occur together, since they are one answer with a comma: "Ear, nose and throat"."""
    part_counts = Counter(part for parts in lists.values() for part in parts)
    pair_counts = Counter(pair for parts in lists.values() for pair in pairwise(parts))
    continuations = {
        second for (first, second), count in pair_counts.items() if part_counts[first] == count == part_counts[second]
    }

    def joined(parts: list[str]) -> list[str]:
        answers = list[str]()
        for part in parts:
            answers.append(f"{answers.pop()}, {part}" if part in continuations else part)
        return answers

    return {cell: joined(parts) for cell, parts in lists.items()}


def questions_of(headings: Sequence[str]) -> dict[str, str]:
    """Map each heading that is one of a question's several options, such as "Areas - Pool", to that question.

    A question that is itself a heading does not count, except in Kobo's layout: "Areas" beside "Areas/Pool".
    """
    candidates = {heading: match[1].strip() for heading in headings if (match := _OPTION_HEADING.fullmatch(heading))}
    option_counts = Counter(candidates.values())
    return {
        heading: question
        for heading, question in candidates.items()
        if option_counts[question] > 1
        and (question not in headings or heading.startswith(f"{question}/"))
        and not heading.endswith(" - Text")
    }


def with_questions(aliases: Aliases, headings: Sequence[str]) -> Aliases:
    """Add each question as an alias of its options' columns."""
    questions = questions_of(headings).items()
    return {
        **aliases,
        **{heading: list(dict.fromkeys([*aliases.get(heading, ()), question])) for heading, question in questions},
    }


def option_of(heading: str, cells: Iterable[str]) -> str | None:
    """The option that a column stands for, or None unless its cells only say who chose that option.

    A column for "Other" counts whatever it holds, since people write their own answers there.
    """
    filled = {cell.strip().casefold() for cell in cells} - set(UNTICKED)
    if not (match := _OPTION_HEADING.fullmatch(heading)):
        return None
    option = match[2].removeprefix("Selected Choice - ")
    if option.count("(") > option.count(")"):  # The pattern took the option's own closing bracket.
        option += ")"
    repeats_option = len(filled) == 1 and (option.casefold() in filled or min(filled).isdecimal())
    return option if repeats_option or filled <= set(TICKED) or re.match(r"(?i)other\b", option) else None


def is_ticked(cell: str, option: str) -> bool:
    """Whether a cell of an option's column says that the option was chosen. The option may itself be "No"."""
    return cell.strip().casefold() not in set(UNTICKED) - {option.casefold()}
