"""How a corpus is preprocessed."""

from typing import Literal

from pydantic import PositiveInt, field_validator

from shoal.settings.section import Section

NO_LANGUAGE = "none"


def languages() -> list[str]:
    import stopwordsiso

    return sorted(stopwordsiso.langs())


class PreprocessSettings(Section):
    language: str = "auto"
    clean: bool = True  # False keeps markup, quoted mail, signatures and templates.
    stop_words: bool = True
    extra_stop_words: tuple[str, ...] = ()
    stem: bool = True
    min_count: PositiveInt | Literal["auto"] = "auto"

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
