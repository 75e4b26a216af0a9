"""Which column the user means, and which holds the texts if they do not say."""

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

LONGEST_LABEL = 6  # words. A cell that is merged down holds for each row, unless it is longer, and so a text.

_FIRST = " (1)"  # After a repeated name, it means the first such column alone.
_SAMPLE_VALUES = 500
_NAME_CHARACTERS = 80
_WORDS_IN_PROSE = 3
_MAX_CHOICES = 11  # of a closed question
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words: two characters count as one.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_NOT_A_WORD = re.compile(r"[\d@_/]|^[\W]+$")


class Roles(NamedTuple):
    text: list[str]
    id: str | None
    label: str | None
    time: str | None


class RoleFinder:
    def __init__(self, source: Source, notes: Notes) -> None:
        self._source, self._notes = source, notes
        self._by_file: dict[str, Roles] = {}
        self._text_names: dict[str, list[str]] = {}  # by file. A later chunk may have more columns of these names.
        self._first_found: dict[str, str] = {}

    def roles(self, chunk: Chunk) -> Roles:
        if chunk.file not in self._by_file:
            source = self._source
            options = {"--id": source.id, "--label": source.label, "--time": source.time}
            key, label, time = (
                None if given is None else self._find_one(given, flag, chunk) for flag, given in options.items()
            )
            coded = [name for given in source.coded for name in _named(given, chunk.columns, chunk.aliases)]
            text, taken = [], [key, label, time, *coded]
            for given in source.text or [None]:
                found = self._evident(chunk, taken) if given is None else self.find(given, "--text", chunk)
                register(lasting := _lasting_name(found, chunk), self._notes.text_columns)
                self._text_names.setdefault(chunk.file, []).append(lasting)
                text += found
            self._by_file[chunk.file] = Roles(list(dict.fromkeys(text)), key, label, time or chunk.time)
        roles = self._by_file[chunk.file]
        more = [one for name in self._text_names[chunk.file] for one in _named(name, chunk.columns, chunk.aliases)]
        return roles._replace(text=list(dict.fromkeys([*roles.text, *(one for one in more if one not in roles[1:])])))

    def find(self, given: str, flag: str, chunk: Chunk) -> list[str]:
        """A position means the column that it found in the first file, wherever a later file has it."""
        found = _named(self._first_found.get(given, ""), chunk.columns, chunk.aliases)
        found = found or find_columns(given, flag, list(chunk.columns), chunk.aliases, chunk.file)
        self._first_found.setdefault(given, _lasting_name(found, chunk))
        return found

    def _find_one(self, given: str, flag: str, chunk: Chunk) -> str:
        first, *others = self.find(given, flag, chunk)
        if others:
            self._notes.remarks.append(
                f'{chunk.file} has {len(others) + 1} columns called "{given}", and {flag} takes one: the first. '
                f'Choose another as in {flag} "{others[0]}".'
            )
        return first

    def _evident(self, chunk: Chunk, taken: list[str | None]) -> list[str]:
        if chunk.text:
            return [chunk.text]
        for earlier in self._notes.text_columns:
            if earlier != unnamed(1) and (found := _named(earlier, chunk.columns, chunk.aliases)):
                return found
        found = evident_text_columns(chunk, taken)
        if list(chunk.columns) != [unnamed(1)]:
            self._notes.remarks.append(
                f"Took the texts of {chunk.file} from the column{'s' * (len(found) > 1)} "
                f'"{_lasting_name(found, chunk)}". Choose another with --text.'
            )
        return found


def _named(wanted: str, names: Collection[str], aliases: Aliases) -> list[str]:
    """The columns that have this name or alias."""
    found = [name for name in names if wanted and fold(wanted) in map(fold, (name, *aliases.get(name, ())))]
    return _named(wanted.removesuffix(_FIRST), names, aliases)[:1] if not found and wanted.endswith(_FIRST) else found


def _lasting_name(found: list[str], chunk: Chunk) -> str:
    """What means just these columns, and their like in a later export, which may repeat a name more often."""
    candidates = (found[0], *chunk.aliases.get(found[0], ()), found[0] + _FIRST)
    return next((name for name in candidates if _named(name, chunk.columns, chunk.aliases) == found), found[0])


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def register(name: str, known: list[str]) -> str:
    """Add a column to `known`, and give its name there. It keeps the spelling of the first file that had it."""
    if name not in known:
        for earlier in known:
            if fold(earlier) == fold(name):
                return earlier
        known.append(name)
    return name


def count_words(cell: str) -> float:
    spaced, unspaced = _UNSPACED.subn(" ", cell[:1000])
    return unspaced / 2 + sum(1 for word in spaced.split() if not _NOT_A_WORD.search(word))


def find_columns(given: str, flag: str, names: Sequence[str], aliases: Aliases, file: str) -> list[str]:
    """By a name, else a position, else a part of a name. There are several only if they share that name."""
    if found := _named(given, names, aliases):
        return found
    wanted = fold(given)
    spellings = [spelling for name in names for spelling in (name, *aliases.get(name, ()))]
    if len(same := {fold(spelling) for spelling in spellings if bare(spelling) == bare(given) != ""}) == 1:
        return _named(same.pop(), names, aliases)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    # A part must start a word, so that "id" does not find "provider".
    parts = [one for one in spellings if wanted and not wanted.isdecimal() and _starts_a_word(wanted, one)]
    groups = [_named(spelling, names, aliases) for spelling in parts]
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


def find_slicing_columns(by: Sequence[str], notes: Mapping[str, Any], flag: str = "--by") -> list[str]:
    """None for a corpus that is not the user's own files, and so has no header."""
    names = list(dict.fromkeys([*notes["header"], *notes["columns"]]))
    aliases = notes.get("aliases", {})  # An earlier release stored none.
    found = [name for given in by if names for name in find_columns(given, flag, names, aliases, "The input")]
    for name in found:
        if name not in notes["columns"]:
            others = ", ".join(notes["columns"]) or "none"
            raise ShoalError(f'{flag} cannot take "{name}", which holds the texts or the ids. Other columns: {others}.')
    return list(dict.fromkeys(found))


def find_other_column(given: str, flag: str, notes: Mapping[str, Any]) -> str:
    if len(found := find_slicing_columns([given], notes, flag)) != 1:
        raise ShoalError(f'{flag} takes one column, and the input has {len(found)} called "{given}".')
    return found[0]


def evident_text_columns(chunk: Chunk, taken: Collection[str | None]) -> list[str]:
    names = list(chunk.columns)
    words, varied, closed = {}, set(), set()
    for name in (name for name in names if name not in taken):
        cells = chunk.columns[name].filter(pc.not_equal(chunk.columns[name], ""))
        distinct = pc.unique(cells)
        if len(distinct):
            words[name] = mean(map(count_words, distinct[:_SAMPLE_VALUES].to_pylist()))
        lists = split_answers(distinct[:_SAMPLE_VALUES].to_pylist())
        choices = len({answer for own in lists.values() for answer in own}) if lists else len(distinct)
        if choices <= min(len(cells) / 4, _MAX_CHOICES * (2 if lists else 1)):
            closed.add(name)
        elif len(distinct) > min(len(cells) / 3, _SAMPLE_VALUES / 5):
            varied.add(name)
    prose = [name for name in words if words[name] >= _WORDS_IN_PROSE]
    worded = [name for name in words if words[name] >= 0.75]
    # A closed question's few answers can be longer than an open one's.
    if (opened := [name for name in worded if name not in closed]) and closed.issuperset(prose) and prose:
        asked = [name for name in opened if name.endswith("?") or count_words(name) > _WORDS_IN_PROSE]
        prose = asked or prose + ([] if any(fold(name) in TEXT_NAMES for name in prose) else opened)
        varied -= set() if asked else set(opened) - {name for name in opened if fold(name) in TEXT_NAMES}
    # From the strongest evidence to the weakest. The first that finds any column decides.
    for candidates in (
        [name for name in worded if fold(name) == "text"],
        [name for name in worded if name in varied and (name in prose or fold(name) in TEXT_NAMES)],
        [name for name in words if name in prose or fold(name) in TEXT_NAMES],
        [name for name in worded if name in varied],
        worded,
        [name for name in names if fold(name) in TEXT_NAMES] or (names if len(names) == 1 else []),
    ):
        for spelling in (candidates[0], *chunk.aliases.get(candidates[0], ())) if candidates else ():
            if set(namesakes := _named(spelling, names, chunk.aliases)) >= set(candidates):
                return [name for name in namesakes if name not in taken]
        if candidates:
            raise ShoalError(
                f"Several columns of {chunk.file} could hold the texts. Choose by name or position, as in "
                f"--text {names.index(candidates[0]) + 1}; repeat --text to take more than one:"
                f"{_listed(candidates, names)}"
            )
    raise ShoalError(f"No column of {chunk.file} looks like text. Name one with --text:{_listed(names, names)}")


def bare(name: str) -> str:
    """So that "Ticket ID" in one export is "ticket_id" in the next."""
    return re.sub(r"[\s_-]", "", fold(name))


def _starts_a_word(part: str, name: str) -> bool:
    if not (part[0].isascii() and part[0].isalpha()):
        return part in fold(name)
    spellings = (name, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return part in fold(name) and any(re.search(f"(?<![a-z]){re.escape(part)}", fold(one)) for one in spellings)


def _listed(some: Iterable[str], names: Sequence[str]) -> str:
    return "".join(f"\n  {names.index(name) + 1:>2}  {_brief(name)}" for name in some)


def _brief(name: str) -> str:
    """The questions of a survey tend to differ at their start or their end."""
    half = _NAME_CHARACTERS // 2
    return name if len(name) <= _NAME_CHARACTERS else f"{name[:half]}...{name[3 - half :]}"
