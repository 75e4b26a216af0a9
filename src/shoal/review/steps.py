"""Apply steps. A step is everything that one action changes in the files that people edit, entry by entry.

The page keeps its own steps, and undoes one by sending it back reversed. Comments in the files and another tab's work
are therefore left alone.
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

# A change's section says which file it is in. Any section but these is in edits.yaml.
CODES = "codes"  # the codebook
CODED_SECTIONS = ("coded", "codebooks")  # coded.yaml


def _check_name(name: str) -> str:
    if not (name := " ".join(name.split())):
        raise ValueError("Type a name.")
    if len(name) > LONGEST_NAME:
        raise ValueError(f"A name can have {LONGEST_NAME} characters, and this has {len(name):,}. Shorten it.")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class Change(Section):
    """A change to one entry of a file."""

    section: str
    """The section of the file that holds the entry."""
    key: str | None = None
    """The entry's key, or null for an item of a list."""
    before: Any = None
    """The entry's old value, or null if it is being added."""
    after: Any = None
    """The entry's new value, or null if it is being removed."""


class Step(Section):
    """The changes that one action makes, which are undone together."""

    words: str
    """What was done, as a sentence for the user."""
    changes: list[Change]
    """The entries that change."""


class Action(Section, ABC):
    """A request from the page to change something. Its `kind` says which subclass it is."""

    @abstractmethod
    def step(self, review: Review) -> Step:
        """Work out the changes that this action makes, without writing them."""


def take_step(review: Review, seen: Contents, changes: Sequence[Change]) -> dict[Path, bytes]:
    """The new contents of the files that the changes touch. Nothing is written.

    A step is refused if an entry is not as it expects, or if an edit would not apply.
    """
    in_codebook = [change for change in changes if change.section == CODES]
    in_coded = [
        change
        for change in changes
        if change.section in CODED_SECTIONS and (change.after or change.section != "codebooks")
    ]
    contents = _with_codes(review, seen, in_codebook) if in_codebook else {}
    if in_coded:
        file = decisions_text(seen[review.paths.coded], BLANK)
        listed = dict(file.entries("codebooks"))  # Later texts may use these lists of codes, so none is removed.
        apply_changes(file, [change for change in in_coded if change.key not in listed])
        contents[review.paths.coded] = bytes(file)
    if contents:
        _check_codes_in_use(review, seen, contents, in_codebook)
    if in_edits := [change for change in changes if change.section not in (CODES, *CODED_SECTIONS)]:
        contents[review.paths.edits] = with_edits(review, seen, in_edits)[0]
    return contents


def edits_text(content: bytes | None) -> YamlText:
    """Open edits.yaml for changing. A single merge that was typed as a flat list becomes a list of one merge."""
    file = decisions_text(content, blank_edits())
    for section in ("merge", "merge_points"):
        if (ids := [value for _, value in file.entries(section)]) and isinstance(ids[0], str):
            file.put(None, section, [list(map(int, ids))])
    return file


def with_edits(review: Review, seen: Contents, changes: Sequence[Change]) -> tuple[bytes, Corrections]:
    """Apply changes to edits.yaml in memory, and return its new bytes and its corrections.

    Edits that use ids also record which run and fit those ids belong to.
    """
    path, run = review.paths.edits, review.result.name
    before = Corrections(parse_decisions(Edits, seen[path] or b"", path), review.grouping)
    file = edits_text(seen[path])
    apply_changes(file, changes)
    edits = before.edits
    if (new := parse_decisions(Edits, bytes(file), path)).uses_ids:
        if edits.uses_ids and edits.run not in ("", run):
            raise ShoalError(f'The ids in edits.yaml are those of the run "{edits.run}". Review that one.')
        provenance = {"run": run} if len(review.settings.runs) > 1 or edits.run else {}
        provenance |= {} if edits.ids and edits.uses_ids else {"ids": review.grouping.ids}
        for key, value in provenance.items():
            if getattr(edits, key) != value:
                file.put(None, key, value)
        new = new.model_copy(update=provenance)
    after = Corrections(new, review.grouping)
    if faults := [sentence for sentence in after.unapplied if sentence not in before.unapplied]:
        raise ShoalError(faults[0])
    return bytes(file), after


def apply_changes(file: YamlText, changes: Sequence[Change]) -> None:
    """Apply changes to a YAML file in place. Raises a conflict if an entry is not as a change expects."""
    for section, section_changes in groupby(sorted(changes, key=attrgetter("section")), attrgetter("section")):
        entries = [(_key(key), value) for key, value in file.entries(section)]
        swaps, added = {}, []
        for change in section_changes:
            entry = change.key, as_loaded(change.before)
            if change.before is None and all(key != change.key for key, _ in entries if key):
                added.append(change)
            elif entry in entries:
                index = len(entries) - 1 - entries[::-1].index(entry)  # Of two equal entries, the later is changed.
                entries[index] = None, None
                swaps[index] = None if change.after is None else (_as_typed(change.key), _as_typed(change.after))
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
    """A value as it is read back from a file, where every scalar is a string."""
    if isinstance(value, dict):
        return {key: as_loaded(item) for key, item in value.items()}
    return list(map(as_loaded, value)) if isinstance(value, list) else value if value is None else str(value)


def _as_typed(value: Any) -> Any:
    """A value as it is written to a file: strings of digits become integers, so that they get no quotes."""
    if isinstance(value, dict):
        return {key: _as_typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_typed, value))
    return (
        int(value)
        if isinstance(value, str) and len(value) < 19 and _key(value) == value and value.isdecimal()
        else value
    )


def _key(typed: str | None) -> str | None:
    """Normalise a key, so that an id is the same however it is typed: 07 is 7."""
    return str(int(typed)) if typed and typed.isdecimal() else typed


def code_of(entry: Any) -> Code:
    """Parse one entry of a codebook. An error's message is worded to stand alone in the page."""
    try:
        return Codebook.of([("", entry)], "").codes[0]
    except ShoalError as error:
        cause = str(error).removeprefix(": ")
        raise ShoalError(cause[0].upper() + cause[1:]) from None


def _with_codes(review: Review, seen: Contents, changes: Sequence[Change]) -> dict[Path, bytes]:
    """The codebook's new contents, with those of params.yaml if they change too.

    params.yaml names the codebook for as long as the codebook has a code.
    """
    review.check_can_be_coded()
    swaps = [(change.before and code_of(change.before), change.after and code_of(change.after)) for change in changes]
    in_file = read_codes(review.codebook)
    codes = {code: code for code in in_file or review.codes()}
    if any(old and old not in codes for old, _ in swaps):
        raise ConflictError("That code has been changed since, so it is left as it is.")
    remaining = [
        *filter(None, (codes | {old: new for old, new in swaps if old}).values()),
        *(new for old, new in swaps if not old),
    ]
    # Without a codebook, the codes so far are those in the column of people's codes.
    swaps = swaps if in_file else [(None, code) for code in remaining]
    contents = {review.codebook: with_swaps(review.codebook, swaps, review.paths.root)}
    named = review.settings.codes.codebook
    if bool(named) != bool(remaining):
        params = YamlText(seen[review.params] or b"")
        params.put("codes", "codebook", CODEBOOK if remaining else "")
        contents[review.params] = bytes(params)
    return contents


def _check_codes_in_use(review: Review, seen: Contents, contents: Contents, changes: Sequence[Change]) -> None:
    """Refuse a step that would leave a text with a code that the codebook lacks."""
    path, codes = review.paths.coded, [entry_of(code) for code in review.codes()]
    removed = [entry_of(code_of(change.before)) for change in changes if change.before]
    after = [*(code for code in codes if code not in removed), *(change.after for change in changes if change.after)]

    def unknown(content: bytes | None, entries: list[Any]) -> set[str]:
        known = Codebook.of(entries_of(entries, ""), "") if entries else Codebook(())
        used = {name for text in parse_decisions(CodedTexts, content or b"", path).coded for name in text.codes}
        return {name for name in used | review.codes_in_columns() if not known.among([name])}

    if lacking := unknown(contents.get(path, seen[path]), after) - unknown(seen[path], codes):
        raise ShoalError(
            f"People have given texts the code “{min(lacking)}”, which would be lost. To put another code in its "
            "place, merge the two under Codebook."
        )
