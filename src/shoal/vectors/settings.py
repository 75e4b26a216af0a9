"""How word vectors are trained."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from shoal.section import Section


class Word2VecSettings(Section):
    algorithm: Literal["cbow", "skipgram"] = "skipgram"
    dimensions: PositiveInt = 300
    epochs: PositiveInt | Literal["auto"] = "auto"
    window: PositiveInt = 5
    seed: NonNegativeInt = 0
