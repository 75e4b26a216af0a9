"""How vectors are trained."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from shoal.section import Section


class Word2VecSettings(Section):
    algorithm: Literal["cbow", "skipgram"] = "skipgram"
    dimensions: PositiveInt = 300
    epochs: PositiveInt | Literal["auto"] = "auto"
    window: PositiveInt = 5
    seed: NonNegativeInt = 0
    # A word2vec or GloVe file, or minilm. With one, nothing is trained, and the settings above have no effect.
    pretrained: str | None = None


class Doc2VecSettings(Section):
    algorithm: Literal["dm", "dbow"] = "dm"
    dimensions: PositiveInt = 100
    epochs: PositiveInt = 40
    window: PositiveInt = 5
