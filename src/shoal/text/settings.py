"""How a corpus is preprocessed."""

from typing import Literal

from pydantic import PositiveInt, field_validator

from shoal.settings.section import Section

NO_LANGUAGE = "none"


def languages() -> list[str]:
    """The codes of the languages that have a list of stop words."""
    import stopwordsiso

    return sorted(stopwordsiso.langs())


class PreprocessSettings(Section):
    """How a corpus's texts are cleaned and turned into tokens."""

    language: str = "auto"
    """The texts' language, as a code such as `en` or `de`, which chooses the stop words and the stemmer. `auto` detects
    one language for the whole corpus, and `none` uses neither."""
    clean: bool = True
    """Whether to remove markup, quoted mail, signatures and templates from the texts."""
    stop_words: bool = True
    """Whether to leave the language's commonest words, such as "the", out of the tokens."""
    extra_stop_words: tuple[str, ...] = ()
    """More words to leave out of the tokens, such as your product's name. They apply even with `stop_words: false`."""
    stem: bool = True
    """Whether to reduce words to their stems, so that "delay" and "delayed" count as one."""
    min_count: PositiveInt | Literal["auto"] = "auto"
    """How often a word must occur in the corpus to be kept. `auto` is the highest of 3, 2 and 1 that leaves at most
    0.5% of the distinct texts without a word."""

    @field_validator("extra_stop_words", mode="before")
    @classmethod
    def _allow_one_string(cls, given: object) -> object:
        return (given,) if isinstance(given, str) else given

    @field_validator("language")
    @classmethod
    def _require_known(cls, given: str) -> str:
        language = given.lower().replace("_", "-").partition("-")[0]  # pt-BR is pt
        if language not in ("auto", "en", NO_LANGUAGE) and language not in languages():  # The list takes time to load.
            raise ValueError(f'"{given}" is not known. Use auto, {NO_LANGUAGE}, or one of {", ".join(languages())}.')
        return language
