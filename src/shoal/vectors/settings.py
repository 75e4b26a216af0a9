"""How vectors are made."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from shoal.device import Device
from shoal.settings.section import Section

# The special values of the setting `encoder`, besides "auto".
BEST = "best"
NO_ENCODER = "none"
OWN_VECTORS = "own"

# The report's note on texts that were truncated.
TRUNCATION_NOTE = "Texts of which the encoder read only the first {limit:,} characters: {count:,}."


class EncoderSettings(Section):
    """Which encoder gives each text its vector, and where it runs."""

    encoder: Annotated[str, Field(min_length=1)] = "auto"
    """What gives each text its vector: a sentence-transformers model on the hub or in a folder, or a `.parquet` file of
    your own vectors. `auto` chooses a small English or multilingual model, `best` takes a larger one if the texts are
    English, and `none` trains word vectors on your texts, with no download."""
    device: Device = "auto"
    """Where the encoder runs. `auto` uses an NVIDIA GPU if one works, and otherwise the CPU; `cuda` (NVIDIA) and `mps`
    (Apple) fail if that GPU cannot be used."""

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
    """How word vectors are trained, or where pretrained ones come from."""

    algorithm: Literal["cbow", "skipgram"] = "skipgram"
    """How word2vec learns: `skipgram` predicts the words around each word, and `cbow` predicts each word from those
    around it."""
    dimensions: PositiveInt = 300
    """How many numbers each word vector has."""
    epochs: PositiveInt | Literal["auto"] = "auto"
    """How many passes to make over the distinct texts. `auto` makes more passes over a smaller corpus, up to 200, and
    reads 7 million tokens in all from a corpus of more than 500,000."""
    window: PositiveInt = 5
    """How many words on each side of a word count as its context."""
    seed: NonNegativeInt = 0
    """The random seed of training."""
    pretrained: str | None = None
    """Vectors to look the words up in: the absolute path of a word2vec or GloVe file, or `minilm` for all-MiniLM-L6-v2.
    The other `word2vec` settings then have no effect; with `null`, vectors are trained on your texts."""


class Doc2VecSettings(Section):
    """How Doc2Vec is trained, for a protocol with `representation: doc2vec`."""

    algorithm: Literal["dm", "dbow"] = "dm"
    """How Doc2Vec learns: `dm` predicts each word from the text's vector and the words around it, and `dbow` from the
    text's vector alone."""
    dimensions: PositiveInt = 100
    """How many numbers each text's vector has."""
    epochs: PositiveInt = 40
    """How many passes to make over the texts."""
    window: PositiveInt = 5
    """How many words on each side of a word count as its context."""
