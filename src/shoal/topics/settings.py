"""How clusters are described."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from shoal.settings.section import Section
from shoal.topics.llm.settings import LanguageModel

ThemeCount = Annotated[int, Field(ge=1, le=100)] | Literal["auto"]  # at most so many, or as many as the texts show

MAX_THEMES = 25  # with `themes: auto`. A longer list is no overview.
TONES = ("negative", "neutral", "positive")


class DescribeSettings(Section):
    keywords: PositiveInt = 10
    examples: PositiveInt = 5  # typical texts, and as many borderline ones
    map_texts: int = Field(default=3000, ge=0, le=5000)  # 0 turns the map off; a run keeps vectors for 5,000 texts
    themes: ThemeCount = "auto"
    unusual: NonNegativeInt = 50
    by: tuple[str, ...] = ()  # columns
    weight: str = ""  # a column
    respondent: str = ""  # a column. Without one, each row of a file is a person.
    rating: str = ""  # a column
    scale: tuple[str, ...] = ()  # its steps from worst to best, or its two ends. By default they are worked out.
    missing: tuple[str, ...] = ()  # values that mean no answer: VALUE for every column, or COL=VALUE
    period: Literal["auto", "hour", "day", "week", "month", "year"] = "auto"
    baseline: PositiveInt = 8  # periods before the latest
    tone: bool | Literal["auto"] = "auto"  # if the texts state opinions, and the encoder is a default one
    tone_model: Annotated[str, Field(min_length=1)] = "auto"  # or a model on the hub, or a folder
    llm: LanguageModel = LanguageModel()

    @field_validator("by", "missing", mode="before")
    @classmethod
    def _accept_one_column_or_a_position(cls, by: Any) -> Any:
        columns = by if isinstance(by, list | tuple) else [by]
        return tuple(str(column) for column in columns if column not in (None, ""))

    @field_validator("scale", mode="before")
    @classmethod
    def _accept_one_line(cls, scale: Any) -> Any:
        given = scale if isinstance(scale, list | tuple) else str(scale or "").split(",")
        if len(steps := tuple(filter(None, (str(step).strip() for step in given)))) == 1 or len(set(steps)) < len(
            steps
        ):
            raise ValueError('give different steps from worst to best, such as "Bad,So-so,Good", or two ends: "5,1".')
        return steps

    @field_validator("weight", "respondent", "rating", mode="before")
    @classmethod
    def _accept_a_position(cls, column: Any) -> Any:
        return "" if column is None else str(column) if type(column) is int else column


def theme_limit(asked: ThemeCount) -> int:
    return MAX_THEMES if asked == "auto" else asked
