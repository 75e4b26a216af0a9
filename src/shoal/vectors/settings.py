"""How word vectors are trained."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from shoal.section import Section


class Word2VecSettings(Section):
    algorithm: Literal["cbow", "skipgram"] = "cbow"
    dimensions: PositiveInt = 300
    epochs: PositiveInt = 200
    window: PositiveInt = 5
    seed: NonNegativeInt = 0
