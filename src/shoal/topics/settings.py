"""The settings for describing clusters."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from shoal.settings.section import Section
from shoal.topics.llm.settings import LanguageModel

ThemeCount = Annotated[int, Field(ge=1, le=100)] | Literal["auto"]  # at most so many, or as many as the texts show

MAX_THEMES = 25  # the limit with `themes: auto`. A longer list would not be an overview.
TONES = ("negative", "neutral", "positive")


class DescribeSettings(Section):
    """How clusters are described, grouped into themes, and counted."""

    keywords: PositiveInt = 10
    """How many keywords to list for each cluster."""
    examples: PositiveInt = 5
    """How many typical texts to quote for each cluster. As many borderline texts are quoted too."""
    map_texts: int = Field(default=3000, ge=0, le=5000)
    """The most texts to draw on the map, up to the 5,000 whose vectors a run keeps. 0 turns the map off."""
    themes: ThemeCount = "auto"
    """The most themes to group the clusters into. `auto` lets the texts decide, up to 25."""
    unusual: NonNegativeInt = 50
    """How many of the texts that fit no cluster well to list. At most a tenth of the distinct texts are listed."""
    by: tuple[str, ...] = ()
    """Columns to break the counts down by. A category gives a count for each value, and a number gives a mean."""
    weight: str = ""
    """A column of survey weights, for shares and means. If empty, nothing is weighted."""
    respondent: str = ""
    """A column that identifies the person who wrote each row. If empty, each row is one person."""
    rating: str = ""
    """A column of ratings, such as stars. The report then shows what drives the rating up or down."""
    scale: tuple[str, ...] = ()
    """The rating's steps from worst to best, such as `Bad,So-so,Good`, or its two ends, such as `5,1`. If empty, the
    scale is worked out from the column.
    """
    missing: tuple[str, ...] = ()
    """Values that mean no answer: `VALUE` for every column, or `COLUMN=VALUE` for one. Codes such as -99 are recognised
    without being listed, and `none` turns that off.
    """
    period: Literal["auto", "hour", "day", "week", "month", "year"] = "auto"
    """The length of the periods that are compared in the test for change. `auto` takes the timeline's unit, or a longer
    one until periods average 100 texts.
    """
    baseline: PositiveInt = 8
    """How many earlier periods the latest one is compared with, in the test for change."""
    tone: bool | Literal["auto"] = "auto"
    """Whether to label mentions and points as negative, neutral or positive. `auto` does so if there are at least
    50 texts, a quarter or more state an opinion, and the encoder is a default one.
    """
    tone_model: Annotated[str, Field(min_length=1)] = "auto"
    """The text classifier that reads the tone: a name on the model hub, or a folder. `auto` uses the small model that
    comes with Shoal and, for English, asks DistilBERT where that is unsure.
    """
    llm: LanguageModel = LanguageModel()
    """An optional language model, which names the clusters and themes and rewords the commonest points."""

    @field_validator("by", "missing", mode="before")
    @classmethod
    def _accept_one_column_or_a_position(cls, by: Any) -> Any:
        columns = by if isinstance(by, list | tuple) else [by]
        return tuple(str(column) for column in columns if column not in (None, ""))

    @field_validator("scale", mode="before")
    @classmethod
    def _accept_one_line(cls, scale: Any) -> Any:
        given = scale if isinstance(scale, list | tuple) else str(scale or "").split(",")
        steps = tuple(filter(None, (str(step).strip() for step in given)))
        if len(steps) == 1 or len(set(steps)) < len(steps):
            raise ValueError('give different steps from worst to best, such as "Bad,So-so,Good", or two ends: "5,1".')
        return steps

    @field_validator("weight", "respondent", "rating", mode="before")
    @classmethod
    def _accept_a_position(cls, column: Any) -> Any:
        return "" if column is None else str(column) if type(column) is int else column


def theme_limit(asked: ThemeCount) -> int:
    return MAX_THEMES if asked == "auto" else asked
