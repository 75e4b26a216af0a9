"""The headers of two or three rows that survey tools write."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shoal.corpora.files.chunk import NUMBER_OR_DATE, Rows, column_names
from shoal.corpora.files.columns import bare, count_words, fold

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
_QUESTION_ID = re.compile(r"(?:Q|QID|V)\d[\w.#]*")
_OPEN_ENDED = "open-ended response"
_WHOLE_ANSWER = {"", "response", _OPEN_ENDED}


class Header(NamedTuple):
    height: int
    titles: Sequence[str]
    aliases: Sequence[Sequence[str]] = ()  # For each column, what else it may be called.


def survey_header(rows: Rows) -> Header | None:
    """The header that starts with the first of `rows`, if it has more than that row."""
    if len(rows) < 2 or any(NUMBER_OR_DATE.fullmatch(cell.strip()) for cell in rows[0]):
        return None
    width = max(len(rows[0]), len(rows[1]))
    top, second, *below = ([cell.strip() for cell in [*row, *[""] * width][:width]] for row in rows)
    if _is_import_ids(second):
        return Header(2, top)
    if not any(top) or top == second:
        return None
    has_import_ids = bool(below) and _is_import_ids(below[0])
    if has_import_ids or _is_wording(top, second, below):
        titles = [wording or short for short, wording in zip(top, second, strict=True)]
        return Header(2 + has_import_ids, titles, [[short] for short in column_names(top)])
    return _with_options(top, second) if _is_options(top, second, below) else None


def _is_import_ids(row: Sequence[str]) -> bool:
    return any(map(_IMPORT_ID.match, row))


def _is_wording(ids: Sequence[str], row: Sequence[str], below: Rows) -> bool:
    """Qualtrics: "StartDate" above "Start Date", and "Q1" above its question. A first answer must not pass for it."""
    if any(bool(short) != bool(cell) or NUMBER_OR_DATE.fullmatch(cell) for short, cell in zip(ids, row, strict=True)):
        return False
    echoes = sum(
        bare(short) == bare(cell) != ""
        for short, cell in zip(ids, row, strict=True)
        if not _QUESTION_ID.fullmatch(short)
    )
    answers = [[other[place] for other in below if other[place]] for place in range(len(row))]
    above_numbers = [
        cell for cell, cells in zip(row, answers, strict=True) if cells and all(map(NUMBER_OR_DATE.fullmatch, cells))
    ]
    questions = [place for place, short in enumerate(ids) if _QUESTION_ID.fullmatch(short)]
    if echoes:
        return bool(questions or above_numbers)
    if not questions:  # Short names above their wording, as SPSS and R write them.
        is_apart = not any(cell in cells for cell, cells in zip(row, answers, strict=True))
        asks, worded = sum(map(_is_question, row, answers)), sum(count_words(cell) > 1 for cell in above_numbers)
        is_above_short_names = asks > 1 and not any(" " in short for short in ids)
        return is_above_short_names or (is_apart and bool(above_numbers) and (asks > 0 or worded > 1))
    if any(count_words(cell) >= 5 or cell.endswith("?") for cell in above_numbers) or len(above_numbers) > 2:
        return True
    return len(questions) > 1 and all(_is_question(row[place], answers[place]) for place in questions)


def _is_question(cell: str, answers: Sequence[str]) -> bool:
    return cell.endswith("?") and 10 * sum(answer.endswith("?") for answer in answers) < max(len(answers), 1)


def _is_options(questions: Sequence[str], row: Sequence[str], below: Rows) -> bool:
    """SurveyMonkey: nothing below "Respondent ID", and below each question its options or the kind of its answer."""
    if _OPEN_ENDED in map(fold, row):
        return bool(questions[0])
    if (
        row[0]
        or not questions[0]
        or sum(map(bool, questions)) < 2
        or not all(other[0] for other in below if any(other))
    ):
        return False
    spans = any(option and not question for question, option in zip(questions, row, strict=True))
    leads = all(not option for option in row[:2]) and not any(map(NUMBER_OR_DATE.fullmatch, row))
    return "Response" in row or (bare(questions[0]) == "respondentid" and any(row) and not row[1]) or (spans and leads)


def _with_options(questions: Sequence[str], options: Sequence[str]) -> Header:
    """A question stands above the first of its columns only. If none is the whole answer, it names them all."""
    titles, aliases, question, is_shared = [], [], "", False
    for cell, option, plain in zip(questions, options, column_names(questions), strict=True):
        is_whole = fold(option) in _WHOLE_ANSWER
        if cell:
            question, is_shared = cell, not is_whole
        titles.append(cell if is_whole and (cell or not option) else f"{question} - {option}")
        aliases.append([plain, *[question] * (is_shared and bool(option))])
    return Header(2, titles, aliases)
