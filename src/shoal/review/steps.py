"""A step: all that one action changes in people's files, entry by entry.

The page keeps its own steps. To undo one it sends it back reversed, so a comment or another tab's work is not touched.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from shoal.coding.codebook import LONGEST_NAME, Code, Codebook, entries_of
from shoal.coding.codebook_edits import entry_of, read_codes, with_swaps
from shoal.coding.coded import BLANK, CodedTexts
from shoal.edits.apply import Corrections
from shoal.edits.file import blank_edits, decisions_text, parse_decisions
from shoal.edits.model import Edits
from shoal.edits.yaml_text import YamlText
from shoal.errors import ShoalError
from shoal.review.files import ConflictError, Contents
from shoal.review.state import CODEBOOK, Review
from shoal.settings.section import Section

CODES, IN_CODED = "codes", ("coded", "codebooks")  # The sections of any other name are those of edits.yaml.


def _check_name(name: str) -> str:
    if not (name := " ".join(name.split())):
        raise ValueError("Type a name.")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"A name can have {LONGEST_NAME} characters, and this has {len(name):,}. Shorten it.")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class Change(Section):
    """One entry before and after, with None where there is none. An item of a list has no key."""

    section: str
    key: str | None = None
    before: Any = None
    after: Any = None


class Step(Section):
    words: str  # what was done
    changes: list[Change]


class Action(Section, ABC):
    @abstractmethod
    def step(self, review: Review) -> Step: ...


def take_step(review: Review, seen: Contents, changes: Sequence[Change]) -> dict[Path, bytes]:
    """The files as they would then be. A step is refused if any entry is not as it expects, or would not apply."""
    in_codebook = [one for one in changes if one.section == CODES]
    in_coded = [one for one in changes if one.section in IN_CODED and (one.after or one.section != "codebooks")]
    contents = _with_codes(review, seen, in_codebook) if in_codebook else {}
    if in_coded:
        file = decisions_text(seen[review.paths.coded], BLANK)
        listed = dict(file.entries("codebooks"))  # Later texts may name such a list too, so none is ever taken out.
        apply_changes(file, [one for one in in_coded if one.key not in listed])
        contents[review.paths.coded] = bytes(file)
    if contents:
        _check_codes_in_use(review, seen, contents, in_codebook)
    if in_edits := [one for one in changes if one.section not in (CODES, *IN_CODED)]:
        contents[review.paths.edits] = with_edits(review, seen, in_edits)[0]
    return contents


def edits_text(content: bytes | None) -> YamlText:
    """With each merge in a list of its own, though one alone may be typed as a plain list."""
    file = decisions_text(content, blank_edits())
    for section in ("merge", "merge_points"):
        if (ids := [value for _, value in file.entries(section)]) and isinstance(ids[0], str):
            file.put(None, section, [list(map(int, ids))])
    return file


def with_edits(review: Review, seen: Contents, changes: Sequence[Change]) -> tuple[bytes, Corrections]:
    path, run = review.paths.edits, review.result.name
    before = Corrections(parse_decisions(Edits, seen[path] or b"", path), review.grouping)
    apply_changes(file := edits_text(seen[path]), changes)
    edits = before.edits
    if (new := parse_decisions(Edits, bytes(file), path)).uses_ids:
        if edits.uses_ids and edits.run not in ("", run):
            raise ShoalError(f'The ids in edits.yaml are those of the run "{edits.run}". Review that one.')
        marks = {"run": run} if len(review.settings.runs) > 1 or edits.run else {}
        marks |= {} if edits.ids and edits.uses_ids else {"ids": review.grouping.ids}
        for key, mark in marks.items():
            if getattr(edits, key) != mark:
                file.put(None, key, mark)
        new = new.model_copy(update=marks)
    after = Corrections(new, review.grouping)
    if faults := [sentence for sentence in after.unapplied if sentence not in before.unapplied]:
        raise ShoalError(faults[0])
    return bytes(file), after


def apply_changes(file: YamlText, changes: Sequence[Change]) -> None:
    for section, own in groupby(sorted(changes, key=attrgetter("section")), attrgetter("section")):
        entries, swaps, added = [(_key(key), value) for key, value in file.entries(section)], {}, []
        for change in own:
            entry = change.key, as_loaded(change.before)
            if change.before is None and all(key != change.key for key, _ in entries if key):
                added.append(change)
            elif entry in entries:
                place = len(entries) - 1 - entries[::-1].index(entry)  # Of two that are alike, the later goes.
                entries[place] = None, None
                swaps[place] = None if change.after is None else (_as_typed(change.key), _as_typed(change.after))
            else:
                raise ConflictError(
                    "That has been changed since, so it is left as it is. History has what is in force."
                )
        file.replace(section, swaps)
        for change in added:
            if change.key is None:
                file.append(section, _as_typed(change.after))
            else:
                file.put(section, _as_typed(change.key), _as_typed(change.after))


def as_loaded(value: Any) -> Any:
    """As it is read back from a file, in which every value is a text."""
    if isinstance(value, dict):
        return {key: as_loaded(one) for key, one in value.items()}
    return list(map(as_loaded, value)) if isinstance(value, list) else value if value is None else str(value)


def _as_typed(value: Any) -> Any:
    """A whole number needs no quotes."""
    if isinstance(value, dict):
        return {key: _as_typed(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_as_typed, value))
    return (
        int(value)
        if isinstance(value, str) and len(value) < 19 and _key(value) == value and value.isdecimal()
        else value
    )


def _key(typed: str | None) -> str | None:
    """An id is the same however it is typed: 07 is 7."""
    return str(int(typed)) if typed and typed.isdecimal() else typed


def code_of(entry: Any) -> Code:
    try:
        return Codebook.of([("", entry)], "").codes[0]
    except ShoalError as error:
        cause = str(error).removeprefix(": ")
        raise ShoalError(cause[0].upper() + cause[1:]) from None


def _with_codes(review: Review, seen: Contents, changes: Sequence[Change]) -> dict[Path, bytes]:
    """params.yaml names the codebook for as long as it has a code."""
    review.check_can_be_coded()
    swaps = [(one.before and code_of(one.before), one.after and code_of(one.after)) for one in changes]
    in_file = read_codes(review.codebook)
    codes = {code: code for code in in_file or review.codes()}
    if any(old and old not in codes for old, _ in swaps):
        raise ConflictError("That code has been changed since, so it is left as it is.")
    left = [
        *filter(None, (codes | {old: new for old, new in swaps if old}).values()),
        *(new for old, new in swaps if not old),
    ]
    # Without a codebook, the codes so far are those in the column of people's codes.
    swaps = swaps if in_file else [(None, code) for code in left]
    contents, named = (
        {review.codebook: with_swaps(review.codebook, swaps, review.paths.root)},
        review.settings.codes.codebook,
    )
    if bool(named) != bool(left):
        (params := YamlText(seen[review.params] or b"")).put("codes", "codebook", CODEBOOK if left else "")
        contents[review.params] = bytes(params)
    return contents


def _check_codes_in_use(review: Review, seen: Contents, contents: Contents, changes: Sequence[Change]) -> None:
    """No step may leave a text with a code that the codebook lacks."""
    path, codes = review.paths.coded, [entry_of(code) for code in review.codes()]
    gone = [entry_of(code_of(one.before)) for one in changes if one.before]
    after = [*(code for code in codes if code not in gone), *(one.after for one in changes if one.after)]

    def unknown(content: bytes | None, entries: list[Any]) -> set[str]:
        known = Codebook.of(entries_of(entries, ""), "") if entries else Codebook(())
        used = {name for one in parse_decisions(CodedTexts, content or b"", path).coded for name in one.codes}
        return {name for name in used | review.codes_in_columns() if not known.among([name])}

    if lacking := unknown(contents.get(path, seen[path]), after) - unknown(seen[path], codes):
        raise ShoalError(
            f"People have given texts the code “{min(lacking)}”, which would be lost. To put another code in its "
            "place, merge the two under Codebook."
        )
