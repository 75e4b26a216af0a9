"""Find the column that the user means, and detect which holds the texts if they do not say."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import mean
from typing import Any, NamedTuple

import pyarrow.compute as pc

from shoal.corpora.files.chunk import Aliases, Chunk, unnamed
from shoal.corpora.files.options import split_answers
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError, did_you_mean

TEXT_NAMES = frozenset({
    "text", "texts", "texte", "texto", "body", "content", "message", "comment", "comments", "review", "tweet",
    "title", "headline", "subject", "summary", "description", "question", "answer", "response", "feedback", "sentence",
})  # fmt: skip

# A cell that is merged down several rows is copied into each if it has at most this many words. A longer one is a text.
MAX_LABEL_WORDS = 6

_FIRST_SUFFIX = " (1)"  # After a repeated name, it means the first such column alone.
_SAMPLE_VALUES = 500  # distinct cells, by which a column is judged
_NAME_CHARACTERS = 80  # the most that an error shows of a column's name
_WORDS_IN_PROSE = 3
_MAX_CHOICES = 11  # of a closed question
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words: two characters count as one.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_NOT_A_WORD = re.compile(r"[\d@_/]|^[\W]+$")


class Roles(NamedTuple):
    """The columns of one file that hold the texts, the id, the label and the time."""

    text: list[str]
    id: str | None
    label: str | None
    time: str | None


class RoleFinder:
    """Resolves the settings' columns in each file, so that a setting means the same column in all the files."""

    def __init__(self, source: Source, notes: Notes) -> None:
        self._source, self._notes = source, notes
        self._by_file: dict[str, Roles] = {}
        self._text_names: dict[str, list[str]] = {}  # by file. A later chunk may have more columns of these names.
        self._first_found: dict[str, str] = {}  # for each column as given, the name that it first resolved to

    def roles(self, chunk: Chunk) -> Roles:
        """The roles of a chunk's columns. A file's first chunk settles them, but a later one can add text columns."""
        if chunk.file not in self._by_file:
            source = self._source
            options = {"--id": source.id, "--label": source.label, "--time": source.time}
            id_column, label, time = (
                None if given is None else self._find_one(given, flag, chunk) for flag, given in options.items()
            )
            coded = [name for given in source.coded for name in _named(given, chunk.columns, chunk.aliases)]
            text, taken = [], [id_column, label, time, *coded]
            for given in source.text or [None]:
                matches = (
                    self._default_text_columns(chunk, taken) if given is None else self.find(given, "--text", chunk)
                )
                stable_name = _stable_name(matches, chunk)
                register(stable_name, self._notes.text_columns)
                self._text_names.setdefault(chunk.file, []).append(stable_name)
                text += matches
            self._by_file[chunk.file] = Roles(list(dict.fromkeys(text)), id_column, label, time or chunk.time)
        roles = self._by_file[chunk.file]
        namesakes = [
            column for name in self._text_names[chunk.file] for column in _named(name, chunk.columns, chunk.aliases)
        ]
        return roles._replace(
            text=list(dict.fromkeys([*roles.text, *(column for column in namesakes if column not in roles[1:])]))
        )

    def find(self, given: str, flag: str, chunk: Chunk) -> list[str]:
        """The columns that an option's value names.

        A position means the column that it found in the first file, wherever a later file has that column.
        """
        matches = _named(self._first_found.get(given, ""), chunk.columns, chunk.aliases)
        matches = matches or find_columns(given, flag, list(chunk.columns), chunk.aliases, chunk.file)
        self._first_found.setdefault(given, _stable_name(matches, chunk))
        return matches

    def _find_one(self, given: str, flag: str, chunk: Chunk) -> str:
        first, *others = self.find(given, flag, chunk)
        if others:
            self._notes.remarks.append(
                f'{chunk.file} has {len(others) + 1} columns called "{given}", and {flag} takes one: the first. '
                f'Choose another as in {flag} "{others[0]}".'
            )
        return first

    def _default_text_columns(self, chunk: Chunk, taken: list[str | None]) -> list[str]:
        """The text columns when none is given: the format's own, or else an earlier file's, or else detected."""
        if chunk.text:
            return [chunk.text]
        for earlier in self._notes.text_columns:
            if earlier != unnamed(1) and (matches := _named(earlier, chunk.columns, chunk.aliases)):
                return matches
        matches = detect_text_columns(chunk, taken)
        if list(chunk.columns) != [unnamed(1)]:
            plural = "s" if len(matches) > 1 else ""
            self._notes.remarks.append(
                f"Took the texts of {chunk.file} from the column{plural} "
                f'"{_stable_name(matches, chunk)}". Choose another with --text.'
            )
        return matches


def _named(wanted: str, names: Collection[str], aliases: Aliases) -> list[str]:
    """The columns that have this name or alias."""
    matches = [name for name in names if wanted and fold(wanted) in map(fold, (name, *aliases.get(name, ())))]
    return (
        _named(wanted.removesuffix(_FIRST_SUFFIX), names, aliases)[:1]
        if not matches and wanted.endswith(_FIRST_SUFFIX)
        else matches
    )


def _stable_name(columns: list[str], chunk: Chunk) -> str:
    """A name that means just these columns, and still does in a later export that repeats the name more often."""
    candidates = (columns[0], *chunk.aliases.get(columns[0], ()), columns[0] + _FIRST_SUFFIX)
    return next((name for name in candidates if _named(name, chunk.columns, chunk.aliases) == columns), columns[0])


def fold(name: str) -> str:
    """Normalise a name or a value for comparison, so that case, spacing and Unicode form make no difference."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def register(name: str, known: list[str]) -> str:
    """Add a column's name to `known` unless it is there in some spelling, and return the spelling that is there."""
    if name not in known:
        for earlier in known:
            if fold(earlier) == fold(name):
                return earlier
        known.append(name)
    return name


def count_words(cell: str) -> float:
    """Estimate the words in a cell's first 1,000 characters. Numbers, addresses and punctuation do not count."""
    spaced, unspaced = _UNSPACED.subn(" ", cell[:1000])
    return unspaced / 2 + sum(1 for word in spaced.split() if not _NOT_A_WORD.search(word))


def find_columns(given: str, flag: str, names: Sequence[str], aliases: Aliases, file: str) -> list[str]:
    """The columns that the user means by a name, or else a position, or else a part of a name.

    There are several only if they share that name. No match, or an ambiguous one, is an error that lists the columns.
    """
    if exact := _named(given, names, aliases):
        return exact
    wanted = fold(given)
    spellings = [spelling for name in names for spelling in (name, *aliases.get(name, ()))]
    bare_matches = {fold(spelling) for spelling in spellings if bare(spelling) == bare(given) != ""}
    if len(bare_matches) == 1:
        return _named(bare_matches.pop(), names, aliases)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    # A part must start a word, so that "id" does not find "provider".
    partial_matches = [
        candidate for candidate in spellings if wanted and not wanted.isdecimal() and _starts_a_word(wanted, candidate)
    ]
    groups = [_named(spelling, names, aliases) for spelling in partial_matches]
    matches = [name for name in names if any(name in group for group in groups)]
    if matches in groups:
        return matches
    if matches:
        raise ShoalError(
            f'{file} has several columns with "{given}" in their name. Give {flag} more of the name, or the position:'
            f"{_listed(matches, names)}"
        )
    hint = "\nIf its lines have several fields, give --delimiter." if list(names) == [unnamed(1)] else ""
    raise ShoalError(
        f'{file} has no column "{given}" ({flag}).{did_you_mean(given, spellings)} '
        f"Its columns:{_listed(names, names)}{hint}"
    )


def find_extra_columns(by: Sequence[str], notes: Mapping[str, Any], flag: str = "--by") -> list[str]:
    """The columns that an option such as --by names, which must not be those of the texts or the ids.

    The list is empty for a published corpus, which has no header.
    """
    names = list(dict.fromkeys([*notes["header"], *notes["columns"]]))
    aliases = notes.get("aliases", {})  # Notes from an earlier release have no aliases.
    matches = [name for given in by if names for name in find_columns(given, flag, names, aliases, "The input")]
    for name in matches:
        if name not in notes["columns"]:
            others = ", ".join(notes["columns"]) or "none"
            raise ShoalError(f'{flag} cannot take "{name}", which holds the texts or the ids. Other columns: {others}.')
    return list(dict.fromkeys(matches))


def find_extra_column(given: str, flag: str, notes: Mapping[str, Any]) -> str:
    """The single column that an option names, which must not be that of the texts or the ids."""
    matches = find_extra_columns([given], notes, flag)
    if len(matches) != 1:
        raise ShoalError(f'{flag} takes one column, and the input has {len(matches)} called "{given}".')
    return matches[0]


def detect_text_columns(chunk: Chunk, taken: Collection[str | None]) -> list[str]:
    """Detect which column holds the texts, from its name, the length of its cells and how much they vary.

    Several are returned only if they share a name. Any other tie is an error, and so is finding none.
    """
    names = list(chunk.columns)
    mean_words = {}
    varied = set()  # the columns with many distinct cells
    closed = set()  # the columns with a few fixed answers, as a closed question has
    for name in (name for name in names if name not in taken):
        cells = chunk.columns[name].filter(pc.not_equal(chunk.columns[name], ""))
        distinct = pc.unique(cells)
        if len(distinct):
            mean_words[name] = mean(map(count_words, distinct[:_SAMPLE_VALUES].to_pylist()))
        lists = split_answers(distinct[:_SAMPLE_VALUES].to_pylist())
        choices = len({answer for answers in lists.values() for answer in answers}) if lists else len(distinct)
        if choices <= min(len(cells) / 4, _MAX_CHOICES * (2 if lists else 1)):
            closed.add(name)
        elif len(distinct) > min(len(cells) / 3, _SAMPLE_VALUES / 5):
            varied.add(name)
    prose = [name for name in mean_words if mean_words[name] >= _WORDS_IN_PROSE]
    with_words = [name for name in mean_words if mean_words[name] >= 0.75]
    open_ended = [name for name in with_words if name not in closed]
    # A closed question's few answers can be longer than an open one's, so length alone must not decide.
    if open_ended and closed.issuperset(prose) and prose:
        questions = [name for name in open_ended if name.endswith("?") or count_words(name) > _WORDS_IN_PROSE]
        prose = questions or prose + ([] if any(fold(name) in TEXT_NAMES for name in prose) else open_ended)
        varied -= set() if questions else set(open_ended) - {name for name in open_ended if fold(name) in TEXT_NAMES}
    # From the strongest evidence to the weakest. The first that finds any column decides.
    for candidates in (
        [name for name in with_words if fold(name) == "text"],
        [name for name in with_words if name in varied and (name in prose or fold(name) in TEXT_NAMES)],
        [name for name in mean_words if name in prose or fold(name) in TEXT_NAMES],
        [name for name in with_words if name in varied],
        with_words,
        [name for name in names if fold(name) in TEXT_NAMES] or (names if len(names) == 1 else []),
    ):
        for spelling in (candidates[0], *chunk.aliases.get(candidates[0], ())) if candidates else ():
            namesakes = _named(spelling, names, chunk.aliases)
            if set(namesakes) >= set(candidates):
                return [name for name in namesakes if name not in taken]
        if candidates:
            raise ShoalError(
                f"Several columns of {chunk.file} could hold the texts. Choose by name or position, as in "
                f"--text {names.index(candidates[0]) + 1}; repeat --text to take more than one:"
                f"{_listed(candidates, names)}"
            )
    raise ShoalError(f"No column of {chunk.file} looks like text. Name one with --text:{_listed(names, names)}")


def bare(name: str) -> str:
    """A folded name without spaces, underscores or hyphens, so that "Ticket ID" matches "ticket_id"."""
    return re.sub(r"[\s_-]", "", fold(name))


def _starts_a_word(part: str, name: str) -> bool:
    """Whether `part` occurs at the start of a word of `name`, camelCase included.

    A part that does not start with an ASCII letter may occur anywhere.
    """
    if not (part[0].isascii() and part[0].isalpha()):
        return part in fold(name)
    spellings = (name, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return part in fold(name) and any(
        re.search(f"(?<![a-z]){re.escape(part)}", fold(spelling)) for spelling in spellings
    )


def _listed(shown: Iterable[str], names: Sequence[str]) -> str:
    """Columns for an error message, one a line, each after its position."""
    return "".join(f"\n  {names.index(name) + 1:>2}  {_shortened(name)}" for name in shown)


def _shortened(name: str) -> str:
    """Shorten a long name in the middle, since the questions of a survey tend to differ at their start or end."""
    half = _NAME_CHARACTERS // 2
    return name if len(name) <= _NAME_CHARACTERS else f"{name[:half]}...{name[3 - half :]}"
