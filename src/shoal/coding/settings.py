"""The settings for coding texts."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator

from shoal.settings.section import Section

PerText = Literal["auto", "one", "several"]


class CodeSettings(Section):
    """How texts are given codes from a codebook."""

    codebook: str = ""
    """The codebook's file: CSV, Excel, YAML, REFI-QDA or a plain list of names. In a project, a relative path starts
    from its root. If empty, the codes are those that people gave in the coded columns, if any.
    """
    corpus: str = ""
    """The corpus to code. If empty, it is the first active one."""
    per_text: PerText = "auto"
    """How many codes a text gets: exactly `one`, or any number with `several`. `auto` means `one` if at least 150 rows
    are coded, 98% of them have one code, and none seems to have been skipped.
    """
    random: bool | str = "auto"
    """Which coded rows were drawn at random, and so can check the counts: `true` for all, or the name of a column with
    1 for those that were. With `auto` or `false`, none was.
    """
    question: str = ""
    """The text column that people coded, if there are several and the coded columns' headings do not say which."""

    @property
    def own_files(self) -> list[str]:
        """The codebook's path in a list, if it is inside the project; otherwise an empty list."""
        path = Path(self.codebook).expanduser()
        return [path.as_posix()] if path.parts and not path.is_absolute() else []

    @field_validator("question", mode="before")
    @classmethod
    def _accept_a_position(cls, question: object) -> object:
        return str(question) if type(question) is int else question

    @field_validator("codebook")
    @classmethod
    def _stay_inside(cls, codebook: str) -> str:
        if ".." in Path(codebook).parts:
            raise ValueError("give a path inside the project, or a full one.")
        return codebook
