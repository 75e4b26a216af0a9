"""Read the data files of SPSS and Stata, with value labels in place of numbers, and missing values blank."""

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
    """Read an SPSS or Stata file. A column is named by its variable's label, with the variable's name as an alias."""
    content = file.load()
    read = pyreadstat.read_sav if content.startswith(b"$FL") else pyreadstat.read_dta
    try:
        table, metadata = read(io.BytesIO(content), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ShoalError(f"{file.name} is not a whole SPSS or Stata file ({error}). {IF_CUT_SHORT}") from None
    variables = dict(
        zip(
            column_names(metadata.column_names_to_labels[variable] or variable for variable in table),
            table,
            strict=True,
        )
    )
    cells = {
        name: _labelled(table[variable], metadata.variable_value_labels.get(variable, {}))
        for name, variable in variables.items()
    }
    aliases = with_questions(
        {name: [variable] for name, variable in variables.items() if variable != name}, list(variables)
    )
    rows = max(map(len, cells.values()), default=0)
    for start in range(0, rows, CHUNK_ROWS):
        columns = {name: strings(values[start : start + CHUNK_ROWS]) for name, values in cells.items()}
        yield Chunk(file.name, columns, "row", range(start + 1, min(start + CHUNK_ROWS, rows) + 1), aliases)


def _labelled(values: Any, labels: Mapping[Any, str]) -> list[str]:
    """A variable's values as strings, each replaced by its label if it has one.

    A scale with labels on only some steps keeps its numbers, as in "0 - Not at all likely".
    """
    if any(spell(value) and value not in labels for value in values):
        labels = {value: f"{spell(value)} - {label}" for value, label in labels.items()}
    return [labels.get(value) or spell(value) for value in values]
