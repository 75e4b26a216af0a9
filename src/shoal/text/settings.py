"""How a corpus is preprocessed."""

from typing import Literal

from pydantic import PositiveInt

from shoal.section import Section


class PreprocessSettings(Section):
    stop_words: bool = True
    extra_stop_words: tuple[str, ...] = ()
    stem: bool = True
    min_count: PositiveInt | Literal["auto"] = "auto"
