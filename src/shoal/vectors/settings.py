"""How vectors are made."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from shoal.device import Device
from shoal.settings.section import Section

BEST, NO_ENCODER, OWN_VECTORS = "best", "none", "own"
CUT = "Texts of which the encoder read only the first {limit:,} characters: {count:,}."


class EncoderSettings(Section):
    # auto, best, none, a model on the hub, a folder with one, or a .parquet file of the user's own vectors
    encoder: Annotated[str, Field(min_length=1)] = "auto"
    device: Device = "auto"

    @property
    def has_own_file(self) -> bool:
        return self.encoder.lower().endswith(".parquet")

    @property
    def path(self) -> Path | None:
        """The file or folder that `encoder` names, if it names one."""
        path = Path(self.encoder).expanduser()
        is_folder = self.encoder not in ("auto", BEST, NO_ENCODER, OWN_VECTORS) and path.is_dir()
        return path.resolve() if self.has_own_file or is_folder else None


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
