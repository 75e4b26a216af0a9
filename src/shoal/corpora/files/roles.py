"""The part that each column plays, kept the same from one file to the next."""

from typing import NamedTuple

from shoal.corpora.files.chunk import Chunk, unnamed
from shoal.corpora.files.columns import evident_text_column, find_column, fold
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source


class Roles(NamedTuple):
    text: list[str]
    id: str | None
    label: str | None
    time: str | None


class RoleFinder:
    def __init__(self, source: Source, notes: Notes) -> None:
        self._source, self._notes = source, notes
        self._by_file: dict[str, Roles] = {}
        self._first_found: dict[str, str] = {}

    def roles(self, chunk: Chunk) -> Roles:
        if chunk.file not in self._by_file:
            source = self._source
            options = {"--id": source.id, "--label": source.label, "--time": source.time}
            others = [None if given is None else self.find(given, flag, chunk) for flag, given in options.items()]
            text = [self.find(given, "--text", chunk) for given in source.text] or [self._evident(chunk, others)]
            self._by_file[chunk.file] = Roles(list(dict.fromkeys(text)), *others)
        return self._by_file[chunk.file]

    def find(self, given: str, flag: str, chunk: Chunk) -> str:
        """A position means the column that it found in the first file, wherever a later file has it."""
        name = _in_chunk(self._first_found.get(given), chunk)
        name = name or find_column(given, flag, list(chunk.columns), chunk.file)
        self._first_found.setdefault(given, name)
        return name

    def _evident(self, chunk: Chunk, taken: list[str | None]) -> str:
        for earlier in self._notes.text_columns:
            if earlier != unnamed(1) and (name := _in_chunk(earlier, chunk)):
                return name
        name = evident_text_column(chunk, taken)
        if list(chunk.columns) != [unnamed(1)]:
            self._notes.remarks.append(
                f'Took the texts of {chunk.file} from the column "{name}". Choose another with --text.'
            )
        return name


def _in_chunk(wanted: str | None, chunk: Chunk) -> str | None:
    return next((name for name in chunk.columns if wanted and fold(name) == fold(wanted)), None)
