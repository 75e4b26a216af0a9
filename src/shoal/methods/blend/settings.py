"""The settings of blend. docs/methods.md has what each part is worth."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from shoal.methods.core.neighbours import WORD_SHARE
from shoal.section import Section


class BlendSettings(Section):
    sample: Annotated[int, Field(ge=100)] = 30_000  # the most texts to fit on; the rest are assigned
    word_share: Annotated[float, Field(ge=0, le=1)] = WORD_SHARE  # of the likeness of two texts, in the graph
    sizes: Literal["auto", "even", "uneven"] = "auto"
    drafts: PositiveInt = 5
    rounds: NonNegativeInt = 15
    # How much each kind of evidence counts, when a text is assigned.
    meaning_weight: NonNegativeFloat = 30.0
    word_weight: NonNegativeFloat = 3.0
