"""How texts are coded."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator

from shoal.settings.section import Section

PerText = Literal["auto", "one", "several"]


class CodeSettings(Section):
    codebook: str = ""  # a file; in a project, from its root
    corpus: str = ""  # by default, the first that is active
    per_text: PerText = "auto"
    random: bool | str = "auto"  # True if the coded rows were drawn at random, or a column that marks those that were
    question: str = ""  # Of several text columns, the one that people coded, if their columns' headings do not say.

    @property
    def own_files(self) -> list[str]:
        """The codebook, if it is inside the project."""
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
