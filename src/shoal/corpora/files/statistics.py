"""The data files of SPSS and Stata, with their labels in place of numbers, and their missing values blank."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

import pyreadstat

from shoal.corpora.files.chunk import CHUNK_ROWS, Chunk, column_names, spell, strings
from shoal.corpora.files.inputs import Input
from shoal.corpora.files.options import with_questions
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.errors import ShoalError


def statistics_chunks(file: Input) -> Iterator[Chunk]:
    """A column is called by its label, and also answers to its variable's name."""
    content = file.load()
    read = pyreadstat.read_sav if content.startswith(b"$FL") else pyreadstat.read_dta
    try:
        table, about = read(io.BytesIO(content), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ShoalError(f"{file.name} is not a whole SPSS or Stata file ({error}). {IF_CUT_SHORT}") from None
    variables = dict(zip(column_names(about.column_names_to_labels[one] or one for one in table), table, strict=True))
    cells = {name: _spelt(table[one], about.variable_value_labels.get(one, {})) for name, one in variables.items()}
    aliases = with_questions({name: [one] for name, one in variables.items() if one != name}, list(variables))
    rows = max(map(len, cells.values()), default=0)
    for start in range(0, rows, CHUNK_ROWS):
        columns = {name: strings(own[start : start + CHUNK_ROWS]) for name, own in cells.items()}
        yield Chunk(file.name, columns, "row", range(start + 1, min(start + CHUNK_ROWS, rows) + 1), aliases)


def _spelt(values: Any, labels: Mapping[Any, str]) -> list[str]:
    """A scale with words on only some steps keeps its numbers, as in "0 - Not at all likely"."""
    if any(spell(value) and value not in labels for value in values):
        labels = {value: f"{spell(value)} - {label}" for value, label in labels.items()}
    return [labels.get(value) or spell(value) for value in values]
