"""What each correction in the page changes in edits.yaml."""

from abc import abstractmethod
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, NonNegativeInt

from shoal.edits.keys import keys_in
from shoal.edits.model import FIRST_OWN_CLUSTER, FIRST_OWN_THEME, Id, Tone
from shoal.errors import ShoalError
from shoal.report.sentences import counted
from shoal.review.state import Review
from shoal.review.steps import Action, Change, Name, Step, as_loaded, edits_text

TONE_WORDS = {"negative": "a complaint", "neutral": "neutral", "positive": "praise"}


def _check_theme_name(name: str) -> str:
    if name.isdecimal():
        raise ValueError(f"A number alone would be taken for a theme's id. Add a word, as in “Theme {name}”.")
    return name


def _require_some(items: list[int]) -> list[int]:
    if not items:
        raise ValueError("Nothing is selected.")
    return list(dict.fromkeys(items))


ThemeName = Annotated[Name, AfterValidator(_check_theme_name)]
Ids = Annotated[list[Id], AfterValidator(_require_some)]
Rows = Annotated[list[NonNegativeInt], AfterValidator(_require_some)]


class Editor:
    """Collects the changes that one correction makes to edits.yaml, and looks up the names of what they affect."""

    def __init__(self, review: Review) -> None:
        self.review, self.changes = review, list[Change]()
        self.corrections = review.edited().corrections
        self._file = edits_text(review.contents()[review.paths.edits])

    def put(self, section: str, key: int, value: Any) -> None:
        """Set the entry for an id in a section. A value of None removes the entry."""
        before = next((old for typed, old in self._file.entries(section) if int(str(typed)) == key), None)
        if before != as_loaded(value):
            self.changes.append(Change(section=section, key=str(key), before=before, after=value))

    def items(self, section: str) -> list[Any]:
        return [value for _, value in self._file.entries(section)]

    def swap(self, section: str, before: Any, after: Any) -> None:
        """Replace an item of a list. With `before` None the item is added, and with `after` None it is removed."""
        self.changes.append(Change(section=section, before=before, after=after))

    def set_listed(self, section: str, wanted: int, is_listed: bool) -> None:
        """Add an id to a section's list, or remove it."""
        listings = [typed for typed in self.items(section) if int(typed) == wanted]
        for typed in [] if is_listed else listings:
            self.swap(section, typed, None)
        if is_listed and not listings:
            self.swap(section, None, wanted)

    def name(self, kind: str, group: int) -> str:
        if (name := self.review.names().get((kind, group))) is None:
            raise ShoalError(f"There is no {kind} {group}.")
        return name

    def spell(self, kind: str, groups: list[int]) -> str:
        """Name groups for a message: one by its name, and several by their number."""
        names = [self.name(kind, group) for group in groups]
        return f"“{names[0]}”" if len(groups) == 1 else counted(len(groups), kind)

    def target(self, theme: int) -> int | str:
        """How a move refers to a theme: by id, or by name if the user made the theme, since its id can change."""
        name = self.name("theme", theme)
        return name if theme >= FIRST_OWN_THEME else theme

    def claim_theme_name(self, name: str, by: int | None = None) -> None:
        """Free a name for the theme `by`. Raises an error if a theme with texts has it; an empty theme gives it up."""
        themes = {one.theme: one.name for one in self.review.edited().themes}
        if any(other.casefold() == name.casefold() for theme, other in themes.items() if theme != by):
            raise ShoalError(f"There is a theme “{name}” already. Choose another name, or move this into that theme.")
        for theme, other in self.corrections.edits.rename_themes.items():
            if other.casefold() == name.casefold() and theme != by:
                self.put("rename_themes", theme, None)

    def new_cluster_ids(self, count: int) -> range:
        """Unused ids for clusters that the user makes."""
        edits = self.corrections.edits
        first = max(FIRST_OWN_CLUSTER - 1, *edits.split, *edits.clusters, *self.review.grouping.themes) + 1
        return range(first, first + count)


class Correction(Action):
    """An action that changes only edits.yaml."""

    @abstractmethod
    def write(self, editor: Editor) -> str:
        """Add this correction's changes to the editor, and return a sentence on what was done."""

    def step(self, review: Review) -> Step:
        editor = Editor(review)
        words = self.write(editor)
        return Step(words=words, changes=editor.changes)


class Rename(Correction):
    """Rename a cluster or a point."""

    kind: Literal["rename"]
    """Names this action in a request."""
    of: Literal["cluster", "point"]
    """Whether `id` is a cluster's or a point's."""
    id: Id
    """The id of what is renamed."""
    name: Name
    """The new name."""

    def write(self, editor: Editor) -> str:
        if (old := editor.name(self.of, self.id)) != self.name:
            editor.put(f"rename_{self.of}s", self.id, self.name)
        return f"Renamed “{old}” to “{self.name}”."


class RenameTheme(Correction):
    """Rename a theme, and update the moves that refer to it by name."""

    kind: Literal["rename_theme"]
    """Names this action in a request."""
    id: Id
    """The theme's id."""
    name: ThemeName
    """The new name, which cannot be a number alone."""

    def write(self, editor: Editor) -> str:
        old, corrections = editor.name("theme", self.id), editor.corrections
        editor.claim_theme_name(self.name, by=self.id)
        if self.id < FIRST_OWN_THEME:
            editor.put("rename_themes", self.id, self.name)
        given = corrections.theme_names.get(self.id, "").casefold()
        for cluster, target in (corrections.edits.new_clusters | corrections.edits.move).items():
            if target.casefold() == given:  # A move may go by the theme's name.
                editor.put("move", cluster, self.name)
        return f"Renamed the theme “{old}” to “{self.name}”."


class Merge(Correction):
    """Merge clusters, or points, into one."""

    kind: Literal["merge"]
    """Names this action in a request."""
    of: Literal["cluster", "point"]
    """Whether the ids are those of clusters or of points."""
    ids: Ids
    """The ids to merge. They may include `into`."""
    into: Id
    """The id that stays."""
    name: Name | None = None
    """A name for the result, or null to keep the name of `into`."""

    def write(self, editor: Editor) -> str:
        if not (others := [one for one in self.ids if one != self.into]):
            raise ShoalError(f"Choose another {self.of} to merge it with.")
        if self.of == "point":
            tones = editor.review.said().points.set_index("point")["tone"].reindex([self.into, *others])
            if {"negative", "positive"} <= set(tones):
                raise ShoalError("A complaint and praise cannot be one point. Change the tone of one first.")
        editor.swap("merge" if self.of == "cluster" else "merge_points", None, [self.into, *others])
        if self.name and self.name != editor.name(self.of, self.into):
            editor.put(f"rename_{self.of}s", self.into, self.name)
        return f"Merged {editor.spell(self.of, others)} into “{self.name or editor.name(self.of, self.into)}”."


class Move(Correction):
    """Move clusters to a theme. A cluster that was set aside is brought back."""

    kind: Literal["move"]
    """Names this action in a request."""
    clusters: Ids
    """The ids of the clusters to move."""
    theme: Id | None = None
    """The id of the theme to move them to, or null to use `new_theme`."""
    new_theme: ThemeName | None = None
    """The name of a theme to make for them."""

    def write(self, editor: Editor) -> str:
        if self.theme is not None:
            name, target = editor.name("theme", self.theme), editor.target(self.theme)
        elif self.new_theme:
            name = self.new_theme
            editor.claim_theme_name(name)
            target = name
        else:
            raise ShoalError("Choose a theme.")
        for cluster in self.clusters:
            editor.put("move", cluster, None if editor.review.grouping.themes.get(cluster) == target else target)
            editor.set_listed("set_aside_clusters", cluster, is_listed=False)
        return f"Moved {editor.spell('cluster', self.clusters)} to the theme “{name}”."


class SetAside(Correction):
    """Set clusters or points aside, or bring them back."""

    kind: Literal["set_aside"]
    """Names this action in a request."""
    of: Literal["cluster", "point"]
    """Whether the ids are those of clusters or of points."""
    ids: Ids
    """The ids to set aside or bring back."""
    aside: bool = True
    """True sets them aside, and false brings them back."""

    def write(self, editor: Editor) -> str:
        for group in self.ids:
            editor.set_listed(f"set_aside_{self.of}s", group, self.aside)
        sizes = {one.cluster: one.size for one in editor.review.edited().clusters}
        texts = f", with {counted(sum(sizes.get(one, 0) for one in self.ids), 'text')}" if self.of == "cluster" else ""
        return f"{'Set aside' if self.aside else 'Brought back'} {editor.spell(self.of, self.ids)}{texts}."


class PointTone(Correction):
    """Set the tone of some points."""

    kind: Literal["point_tone"]
    """Names this action in a request."""
    ids: Ids
    """The ids of the points."""
    tone: Tone
    """The tone to give them."""

    def write(self, editor: Editor) -> str:
        tones = editor.review.said().points.set_index("point")["tone"]
        for point in self.ids:
            if tones.get(point) != self.tone:
                editor.put("point_tones", point, self.tone)
        return f"Marked {editor.spell('point', self.ids)} as {TONE_WORDS[self.tone]}."


class MoveTexts(Correction):
    """Move texts to a cluster. A new cluster joins the theme that most of the texts are in."""

    kind: Literal["move_texts"]
    """Names this action in a request."""
    rows: Rows
    """The rows of the texts. Their duplicates move too."""
    to: Id | None = None
    """The id of the cluster to move them to, or null to use `new_cluster`."""
    new_cluster: Name | None = None
    """The name of a cluster to make for them."""

    def write(self, editor: Editor) -> str:
        keys, texts = editor.review.keys(self.rows)
        if self.to is not None:
            target, name = self.to, editor.name("cluster", self.to)
        elif self.new_cluster:
            (target,), name = editor.new_cluster_ids(1), self.new_cluster
            editor.put("new_clusters", target, name)
            themes = Counter(theme for theme in editor.review.edited().placed.themes[self.rows].tolist() if theme >= 0)
            editor.put("move", target, editor.target(themes.most_common(1)[0][0]) if themes else None)
        else:
            raise ShoalError("Choose a cluster.")
        _bring_back(editor, keys)
        editor.swap("move_texts", None, {"to": target, "text": " ".join(keys)})
        return f"Moved {texts} to “{name}”."


class SetTextsAside(Correction):
    """Set texts aside, or bring them back."""

    kind: Literal["set_texts_aside"]
    """Names this action in a request."""
    rows: Rows
    """The rows of the texts. The edit applies to their duplicates too."""
    aside: bool = True
    """True sets them aside, and false brings them back."""

    def write(self, editor: Editor) -> str:
        keys, texts = editor.review.keys(self.rows)
        listed = {key for entry in editor.items("set_aside_texts") for key in keys_in(entry)}
        if not self.aside:
            _bring_back(editor, keys)
            if not editor.changes:
                raise ShoalError("These were not set aside one by one. To make them count, move them to a cluster.")
        elif new := [key for key in keys if key not in listed]:
            editor.swap("set_aside_texts", None, " ".join(new))
        return f"{'Set aside' if self.aside else 'Brought back'} {texts}."


def _bring_back(editor: Editor, keys: list[str]) -> None:
    """Take these texts off the list of those that are set aside."""
    restored = set(keys)
    for entry in editor.items("set_aside_texts"):
        entry_keys = keys_in(entry)
        if not restored.isdisjoint(entry_keys):
            editor.swap("set_aside_texts", entry, " ".join(key for key in entry_keys if key not in restored) or None)


class TextTone(Correction):
    """Set the tone of some texts."""

    kind: Literal["text_tone"]
    """Names this action in a request."""
    rows: Rows
    """The rows of the texts. The edit applies to their duplicates too."""
    tone: Tone
    """The tone to give them."""

    def write(self, editor: Editor) -> str:
        if not editor.review.said().has_tone:
            raise ShoalError("No tone was read for these texts. Cluster them again with --tone.")
        keys, texts = editor.review.keys(self.rows)
        entry = {"tone": self.tone, "text": " ".join(keys)}
        if [entry] != editor.items("tones")[-1:]:
            editor.swap("tones", None, entry)
        return f"Marked {texts} as {TONE_WORDS[self.tone]}. Similar texts learn from that."
