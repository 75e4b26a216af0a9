"""What each correction in the page writes in edits.yaml."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt

from shoal.edits.file import blank_edits, decisions_text, parse_decisions
from shoal.edits.keys import as_key
from shoal.edits.model import FIRST_OWN_CLUSTER, FIRST_OWN_THEME, Edits, Id, Line
from shoal.errors import ShoalError
from shoal.review.desk import Desk
from shoal.review.files import Change, Contents
from shoal.settings.section import Section
from shoal.store.grouping import read_grouping
from shoal.store.tables import read_names
from shoal.topics.corrections import Corrections

Name = Annotated[Line, Field(max_length=200)]


class Editor:
    """edits.yaml as it is, and as it is to be."""

    def __init__(self, desk: Desk, seen: Contents) -> None:
        self.desk, self._grouping = desk, read_grouping(desk.result.path("grouping"))
        self.before = self._corrections(seen[desk.paths.edits] or b"")
        self.file = decisions_text(seen[desk.paths.edits], blank_edits())

    def cluster(self, cluster: int) -> str:
        return self._name("clusters", cluster)

    def theme(self, theme: int) -> str:
        return self._name("themes", theme)

    def wholes(self, cluster: int) -> list[int]:
        """The cluster, and those that are merged into it."""
        return [cluster, *(other for other, into in self.before.merged_into.items() if into == cluster)]

    def keep_name(self, cluster: int) -> None:
        """A cluster that gains or loses many texts would be named afresh."""
        if cluster not in self.before.names:
            self.file.put("rename_clusters", cluster, self.cluster(cluster))

    def after(self) -> Corrections:
        """An edit that would not apply is refused."""
        edits, run = self.before.edits, self.desk.result.name
        if self._corrections(bytes(self.file)).edits.uses_ids:
            if edits.uses_ids and edits.run not in ("", run):
                raise ShoalError(f'The ids in edits.yaml are those of the run "{edits.run}". Review that one.')
            if len(self.desk.settings.runs) > 1 or edits.run:
                self.file.put(None, "run", run)
            if not edits.ids or not edits.uses_ids:
                self.file.put(None, "ids", self._grouping.ids)
        after = self._corrections(bytes(self.file))
        if faults := [sentence for sentence in after.unapplied if sentence not in self.before.unapplied]:
            raise ShoalError(faults[0])
        return after

    def _name(self, table: str, group: int) -> str:
        self.desk.run()
        if (name := read_names(self.desk.paths(table, self.desk.result.name)).get(group)) is None:
            raise ShoalError(f"There is no {table[:-1]} {group}.")
        return name or f"Cluster {group}"

    def _corrections(self, content: bytes) -> Corrections:
        return Corrections(parse_decisions(Edits, content, self.desk.paths.edits), self._grouping)


class Correction(Section, ABC):
    @abstractmethod
    def write(self, editor: Editor) -> str:
        """Returns what was done, in words."""

    def change(self, desk: Desk, seen: Contents) -> Change:
        words = self.write(editor := Editor(desk, seen))
        editor.after()
        return Change(words, {desk.paths.edits: bytes(editor.file)})


class RenameCluster(Correction):
    kind: Literal["rename_cluster"]
    cluster: Id
    name: Name

    def write(self, editor: Editor) -> str:
        editor.file.put("rename_clusters", self.cluster, self.name)
        return f"Renamed “{editor.cluster(self.cluster)}” to “{self.name}”."


class RenameTheme(Correction):
    kind: Literal["rename_theme"]
    theme: Id
    name: Name

    def write(self, editor: Editor) -> str:
        old = editor.theme(self.theme)
        if self.theme < FIRST_OWN_THEME:
            editor.file.put("rename_themes", self.theme, self.name)
        for cluster, target in editor.before.edits.move.items():  # A move may go by the theme's name.
            if target.casefold() == editor.before.theme_names.get(self.theme, "").casefold():
                editor.file.put("move", cluster, self.name)
        return f"Renamed the theme “{old}” to “{self.name}”."


class Merge(Correction):
    kind: Literal["merge"]
    cluster: Id
    into: Id

    def write(self, editor: Editor) -> str:
        for section in ("rename_clusters", "move", "set_aside_clusters"):  # They would no longer apply.
            editor.file.drop(section, lambda cluster: int(cluster) == self.cluster)
        if (merges := editor.file.values.get("merge")) and isinstance(merges[0], str):  # One merge, as a plain list.
            editor.file.put(None, "merge", [list(map(int, merges))])
        editor.keep_name(self.into)
        editor.file.append("merge", [self.into, self.cluster])
        return f"Merged “{editor.cluster(self.cluster)}” into “{editor.cluster(self.into)}”."


class Move(Correction):
    kind: Literal["move"]
    cluster: Id
    theme: Id | None = None
    new_theme: Name | None = None

    def write(self, editor: Editor) -> str:
        name = self.new_theme if self.theme is None else editor.theme(self.theme)
        is_own = self.theme is None or self.theme >= FIRST_OWN_THEME
        editor.file.put("move", self.cluster, (name or "") if is_own else self.theme)
        return f"Moved “{editor.cluster(self.cluster)}” to the theme “{name}”."


class SetAside(Correction):
    kind: Literal["set_aside"]
    cluster: Id
    aside: bool

    def write(self, editor: Editor) -> str:
        editor.file.drop("set_aside_clusters", lambda cluster: int(cluster) == self.cluster)
        if self.aside:
            editor.file.append("set_aside_clusters", self.cluster)
        return f"{'Set aside' if self.aside else 'Brought back'} “{editor.cluster(self.cluster)}”."


class NewPart(Section):
    name: Annotated[str, Field(max_length=200)] = ""
    words: list[str]


class Split(Correction):
    kind: Literal["split"]
    cluster: Id
    name: Annotated[str, Field(max_length=200)] = ""  # of what stays
    parts: Annotated[list[NewPart], Field(min_length=1, max_length=20)]

    def ids(self, editor: Editor) -> range:
        used = {FIRST_OWN_CLUSTER - 1, *editor.before.edits.split, *editor.before.grouping.themes}
        return range(max(used) + 1, max(used) + 1 + len(self.parts))

    def write(self, editor: Editor) -> str:
        moved = editor.before.edits.move.get(self.cluster)
        for cluster, part in zip(self.ids(editor), self.parts, strict=True):
            if not part.words:
                raise ShoalError("Each part needs a word. Type one, or ask for fewer parts.")
            entry: dict[str, Any] = {"of": editor.wholes(self.cluster), "words": part.words}
            editor.file.put("split", cluster, entry | ({"name": part.name} if part.name.strip() else {}))
            if moved:
                editor.file.put("move", cluster, int(moved) if moved.isdecimal() else moved)
        if self.name.strip():
            editor.file.put("rename_clusters", self.cluster, self.name)
        return f"Split “{editor.cluster(self.cluster)}” in {len(self.parts) + 1}."


class MoveText(Correction):
    kind: Literal["move_text"]
    row: NonNegativeInt
    to: Id | None  # None sets it aside.

    def write(self, editor: Editor) -> str:
        key = editor.desk.key(self.row)
        editor.file.drop("move_texts", lambda entry: as_key(entry["text"]) == key)
        editor.file.drop("set_aside_texts", lambda other: as_key(other) == key)
        if self.to is None:
            editor.file.append("set_aside_texts", key)
            return "Set a text aside, with any copies."
        editor.file.append("move_texts", {"to": self.to, "text": key})
        return f"Moved a text to “{editor.cluster(self.to)}”, with any copies."
