"""How texts are coded."""

from pathlib import PurePath
from typing import Literal

from pydantic import field_validator

from shoal.settings.section import Section

PerText = Literal["auto", "one", "several"]


class CodeSettings(Section):
    codebook: str = ""  # a file; in a project, from its root
    corpus: str = ""  # by default, the first that is active
    per_text: PerText = "auto"
    random: bool | str = "auto"  # whether the coded rows were drawn at random, or a column that marks those that were

    @field_validator("codebook")
    @classmethod
    def _stay_inside(cls, codebook: str) -> str:
        if ".." in PurePath(codebook).parts:
            raise ValueError("give a path inside the project, or a full one.")
        return codebook
