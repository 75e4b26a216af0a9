"""Recognise the headers of two or three rows that survey tools write."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shoal.corpora.files.chunk import NUMBER_OR_DATE, Rows, column_names
from shoal.corpora.files.columns import bare, count_words, fold

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
_QUESTION_ID = re.compile(r"(?:Q|QID|V)\d[\w.#]*")
_OPEN_ENDED = "open-ended response"
_WHOLE_ANSWER = {"", "response", _OPEN_ENDED}  # What SurveyMonkey puts below a question in place of an option.


class Header(NamedTuple):
    """A table's header: how many rows it takes, and each column's title."""

    height: int
    titles: Sequence[str]
    aliases: Sequence[Sequence[str]] = ()  # For each column, what else it may be called.


def survey_header(rows: Rows) -> Header | None:
    """Read the first two or three rows as one header, or return None if they are not a survey tool's."""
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
        return Header(3 if has_import_ids else 2, titles, [[short] for short in column_names(top)])
    return _with_options(top, second) if _is_options(top, second, below) else None


def _is_import_ids(row: Sequence[str]) -> bool:
    """Whether this is Qualtrics' row of {"ImportId": ...} cells."""
    return any(map(_IMPORT_ID.match, row))


def _is_wording(ids: Sequence[str], row: Sequence[str], below: Rows) -> bool:
    """Whether `row` is the full wording of the short names above it, and not the first person's answers.

    Qualtrics puts "StartDate" above "Start Date", and "Q1" above its question.
    """
    if any(bool(short) != bool(cell) or NUMBER_OR_DATE.fullmatch(cell) for short, cell in zip(ids, row, strict=True)):
        return False
    repeated_ids = sum(
        bare(short) == bare(cell) != ""
        for short, cell in zip(ids, row, strict=True)
        if not _QUESTION_ID.fullmatch(short)
    )
    answers = [[other[column] for other in below if other[column]] for column in range(len(row))]
    above_numbers = [
        cell for cell, cells in zip(row, answers, strict=True) if cells and all(map(NUMBER_OR_DATE.fullmatch, cells))
    ]
    question_columns = [column for column, short in enumerate(ids) if _QUESTION_ID.fullmatch(short)]
    if repeated_ids:
        return bool(question_columns or above_numbers)
    if not question_columns:  # Short names above their wording, as SPSS and R write them.
        differs_from_answers = not any(cell in cells for cell, cells in zip(row, answers, strict=True))
        question_count = sum(map(_is_question, row, answers))
        phrases_above_numbers = sum(count_words(cell) > 1 for cell in above_numbers)
        is_above_short_names = question_count > 1 and not any(" " in short for short in ids)
        return is_above_short_names or (
            differs_from_answers and bool(above_numbers) and (question_count > 0 or phrases_above_numbers > 1)
        )
    if any(count_words(cell) >= 5 or cell.endswith("?") for cell in above_numbers) or len(above_numbers) > 2:
        return True
    return len(question_columns) > 1 and all(_is_question(row[column], answers[column]) for column in question_columns)


def _is_question(cell: str, answers: Sequence[str]) -> bool:
    """Whether a cell ends in a question mark, while under a tenth of the answers below it do."""
    return cell.endswith("?") and 10 * sum(answer.endswith("?") for answer in answers) < max(len(answers), 1)


def _is_options(questions: Sequence[str], row: Sequence[str], below: Rows) -> bool:
    """Whether `row` is the second row of a SurveyMonkey header.

    That row has nothing below "Respondent ID", and below each question its options or the kind of its answer.
    """
    if _OPEN_ENDED in map(fold, row):
        return bool(questions[0])
    if (
        row[0]
        or not questions[0]
        or sum(map(bool, questions)) < 2
        or not all(other[0] for other in below if any(other))
    ):
        return False
    has_spanning_question = any(option and not question for question, option in zip(questions, row, strict=True))
    starts_like_options = all(not option for option in row[:2]) and not any(map(NUMBER_OR_DATE.fullmatch, row))
    return (
        "Response" in row
        or (bare(questions[0]) == "respondentid" and any(row) and not row[1])
        or (has_spanning_question and starts_like_options)
    )


def _with_options(questions: Sequence[str], options: Sequence[str]) -> Header:
    """Merge a row of questions and a row of options into titles such as "How did you reach us? - Phone".

    A question stands above only the first of its columns. Unless that one holds the whole answer, the question becomes
    an alias of them all.
    """
    titles, aliases = [], []
    question = ""
    is_shared = False
    for cell, option, plain in zip(questions, options, column_names(questions), strict=True):
        is_whole = fold(option) in _WHOLE_ANSWER
        if cell:
            question, is_shared = cell, not is_whole
        titles.append(cell if is_whole and (cell or not option) else f"{question} - {option}")
        aliases.append([plain, question] if is_shared and option else [plain])
    return Header(2, titles, aliases)
