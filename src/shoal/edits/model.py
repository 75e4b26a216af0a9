"""What a user's corrections may say. The check stage reads them, so no numerical library is imported here."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from shoal.formats import short_hash
from shoal.settings.section import Section
from shoal.text.keywords import check_keyword
from shoal.text.non_answers import NON_ANSWERS

FIRST_OWN_THEME = 1000  # The user's themes are numbered out of the way of those that a refresh may add.
FIRST_OWN_CLUSTER = 10_000  # So are the user's clusters, whether new or split off.


def _one_line(text: str) -> str:
    if not text.strip():
        raise ValueError("this is empty. Fill it in or delete it; put quotes around a text that starts with #.")
    return " ".join(text.split())


Id = Annotated[int, Field(ge=0, lt=2**31)]
PartId = Annotated[int, Field(ge=FIRST_OWN_CLUSTER, lt=10 * FIRST_OWN_CLUSTER)]
Tone = Literal["negative", "neutral", "positive"]
Line = Annotated[str, AfterValidator(_one_line)]


class Part(Section):
    """A split: a new cluster for those texts of some clusters that have any of some words."""

    of: Annotated[list[Id], Field(min_length=1)]
    """The ids of the clusters to take texts from. Splits come before merges, so list every id of a merged cluster."""
    words: Annotated[list[Annotated[Line, AfterValidator(check_keyword)]], Field(min_length=1)]
    """A text goes to the new cluster if it has any of these. They match as a code's keywords do."""
    name: Line | None = None
    """The new cluster's name. Without one, it is named from its texts."""

    @field_validator("of", "words", mode="before")
    @classmethod
    def _accept_one(cls, items: Any) -> Any:
        return [items] if isinstance(items, str) else items


class MovedText(Section):
    """A text that the user has put in another cluster."""

    to: Id
    """The id of the cluster that the text goes to."""
    text: Line
    """The text itself, or the keys of one or more texts with spaces between them."""


class TonedText(Section):
    """A text whose tone the user has corrected."""

    tone: Tone
    """The tone that the whole text gets."""
    text: Line
    """The text itself, or the keys of one or more texts with spaces between them."""


class Edits(Section):
    """What edits.yaml may hold. Every value arrives as text."""

    ids: str = ""
    """The numbering that the ids in this file belong to. Under another numbering, edits that use an id are not applied.
    If empty, they apply to any fit.
    """
    run: str = ""
    """The run whose ids are meant, in a project with several runs."""
    rename_clusters: dict[Id, Line] = Field(default_factory=dict)
    """New names for clusters, by id."""
    rename_themes: dict[Id, Line] = Field(default_factory=dict)
    """New names for themes, by id."""
    merge: list[list[Id]] = Field(default_factory=list)
    """Lists of clusters to merge. The first of each list gives the id and the theme."""
    move: dict[Id, Line] = Field(default_factory=dict)
    """The theme to move each cluster to: a theme's id, or a name of your own. A new name starts a new theme."""
    split: dict[PartId, Part] = Field(default_factory=dict)
    """Clusters to split off by their words, each under a new id from 10000."""
    new_clusters: dict[PartId, Line] = Field(default_factory=dict)
    """The names of new clusters, each under a new id from 10000. They hold the texts that are moved to them."""
    move_texts: list[MovedText] = Field(default_factory=list)
    """Texts to put in another cluster. A moved text counts even if it is a non-answer."""
    set_aside_clusters: list[Id] = Field(default_factory=list)
    """The ids of clusters whose texts keep their rows, but count in no share."""
    set_aside_texts: list[Line] = Field(default_factory=list)
    """Texts, or their keys, that keep their rows but count in no share. A text must match exactly, but for spacing."""
    non_answers: list[Line] = Field(default_factory=lambda: list(NON_ANSWERS))
    """Texts to set aside, such as "n/a". Each matches a whole text, whatever its case, punctuation and spacing."""
    rename_points: dict[Id, Line] = Field(default_factory=dict)
    """New wordings for points, by id."""
    merge_points: list[list[Id]] = Field(default_factory=list)
    """Lists of points to merge. The first of each list gives the id, the wording and the tone."""
    set_aside_points: list[Id] = Field(default_factory=list)
    """The ids of points to leave out."""
    point_tones: dict[Id, Tone] = Field(default_factory=dict)
    """Corrected tones for points, by id."""
    tones: list[TonedText] = Field(default_factory=list)
    """Corrected tones for texts. The mentions in similar texts learn from them."""
    answers: dict[Line, list[Line]] = Field(default_factory=dict)
    """For each question, the non-answers that are real answers to it, and so count."""

    @field_validator("answers", mode="before")
    @classmethod
    def _require_lists(cls, pairs: Any) -> Any:
        if pairs != "" and not isinstance(pairs, dict):
            raise ValueError('write an indented line such as "What was good?: [nothing]" for each question.')
        return {question: cls._accept_one_or_none(texts) for question, texts in (pairs or {}).items()}

    @field_validator(
        "rename_clusters", "rename_themes", "rename_points", "move", "new_clusters", "point_tones", mode="before"
    )
    @classmethod
    def _require_pairs(cls, pairs: Any) -> Any:
        if pairs != "" and not isinstance(pairs, dict):
            raise ValueError('write an indented line such as "3: A name" for each, with a space after the colon.')
        for key, name in (pairs or {}).items():
            _require_text(name, f"what follows {key}")
        return pairs or {}

    @field_validator("set_aside_clusters", "set_aside_points", "set_aside_texts", "non_answers", mode="before")
    @classmethod
    def _accept_one_or_none(cls, items: Any) -> Any:
        items = items if isinstance(items, list) else [items] if items else []
        for number, item in enumerate(items, start=1):
            _require_text(item, f"item {number}")
        return items

    @field_validator("split", mode="before")
    @classmethod
    def _require_parts(cls, parts: Any) -> Any:
        if parts != "" and not (isinstance(parts, dict) and all(isinstance(one, dict) for one in parts.values())):
            raise ValueError('write an indented line such as "10000: {of: 3, words: [lost, missing]}" for each part.')
        return parts or {}

    @field_validator("move_texts", "tones", mode="before")
    @classmethod
    def _require_entries(cls, entries: Any, field: ValidationInfo) -> Any:
        if entries != "" and not (isinstance(entries, list) and all(isinstance(one, dict) for one in entries)):
            first = "tone: neutral" if field.field_name == "tones" else "to: 3"
            raise ValueError(f'write an indented line such as - {{{first}, text: "Where is it?"}} for each text.')
        return entries or []

    @field_validator("merge", "merge_points", mode="before")
    @classmethod
    def _require_groups(cls, groups: Any) -> Any:
        if groups and isinstance(groups, list) and all(str(item).isdecimal() for item in groups):
            groups = [groups]
        if not all(isinstance(group, list) and len(set(map(str, group))) > 1 for group in groups or ()):
            raise ValueError('write a line such as "- [3, 17]" for each merge, with two ids or more.')
        return groups or []

    @property
    def uses_ids(self) -> bool:
        return bool(self.clusters or self.rename_themes or self.points)

    @property
    def points(self) -> set[int]:
        """The ids of all the points that the edits refer to."""
        return {*self.rename_points, *self.set_aside_points, *self.point_tones}.union(*self.merge_points)

    @property
    def clusters(self) -> set[int]:
        """The ids of all the clusters that the edits refer to."""
        named = {*self.rename_clusters, *self.move, *self.set_aside_clusters, *(one.to for one in self.move_texts)}
        return named.union(self.new_clusters, *self.merge, *(part.of for part in self.split.values()))

    @property
    def digest(self) -> str:
        """A digest of the edits, by which a table records which ones it was written under."""
        newer = ("answers", "split", "move_texts", "rename_points", "merge_points", "set_aside_points", "tones")
        unused = {key for key in (*newer, "new_clusters", "point_tones") if not getattr(self, key)}
        return short_hash([self.model_dump_json(exclude=unused)])  # so that the first release's digests stay valid

    def without_ids(self) -> "Edits":
        """Only the edits that use no id, and so hold for any run."""
        return Edits(
            set_aside_texts=self.set_aside_texts, non_answers=self.non_answers, answers=self.answers, tones=self.tones
        )


def _require_text(value: Any, what: str) -> None:
    if not isinstance(value, str):
        raise ValueError(f"YAML does not read {what} as one text. Put quotes around it.")
