"""Every correction that is in force, as the files have it, and how any one of them is taken back."""

from collections.abc import Iterator
from typing import Any, Literal

from shoal.coding.coded import BLANK
from shoal.edits.file import decisions_text
from shoal.edits.keys import keys_in
from shoal.edits.model import FIRST_OWN_CLUSTER
from shoal.report.budget import shorten
from shoal.report.sentences import counted
from shoal.review.corrections import TONE_WORDS, Editor
from shoal.review.state import Review
from shoal.review.steps import Action, Change, Step, edits_text

HEADINGS = {
    "Themes": ("rename_themes", "move"),
    "Clusters": ("rename_clusters", "merge", "split", "new_clusters", "set_aside_clusters"),
    "Points": ("rename_points", "merge_points", "point_tones", "set_aside_points"),
    "Texts": ("move_texts", "set_aside_texts", "tones"),
    "Coded texts": ("coded",),
}
QUOTED = 90  # characters


def list_corrections(review: Review) -> list[dict[str, Any]]:
    """The `heading`, `section`, `place` and `words` of each. The newest of a section comes first."""
    return [
        {"heading": heading, "section": section, "place": place, "words": _words(review, section, *entry)}
        for heading, section, entries in _sections(review)
        for place, entry in reversed(list(enumerate(entries)))
    ]


class TakeBack(Action):
    kind: Literal["take_back"]
    section: str
    place: int

    def step(self, review: Review) -> Step:
        """What was done to one of the user's own clusters goes with it."""
        entries = next(entries for _, section, entries in _sections(review) if section == self.section)
        key, value = entries[self.place]
        changes = [Change(section=self.section, key=key and str(int(key)), before=value)]
        if self.section in ("split", "new_clusters"):
            changes += _edits_of(Editor(review), int(str(key)))
        return Step(words=f"Took back: {_words(review, self.section, key, value)}", changes=changes)


def _sections(review: Review) -> Iterator[tuple[str, str, list[tuple[str | None, Any]]]]:
    review.edited()  # A mistake in the file is told as such.
    contents = review.contents()
    edits, coded = edits_text(contents[review.paths.edits]), decisions_text(contents[review.paths.coded], BLANK)
    for heading, sections in HEADINGS.items():
        yield from ((heading, one, (coded if one == "coded" else edits).entries(one)) for one in sections)


def _edits_of(editor: Editor, cluster: int) -> list[Change]:
    """Those that name it, or a part that was split off it alone."""
    gone = {cluster}
    for part, split in sorted(editor.corrections.edits.split.items()):
        if part != cluster and gone.issuperset(split.of):
            gone.add(part)
            editor.put("split", part, None)
    for one in gone:
        editor.put("rename_clusters", one, None)
        editor.put("move", one, None)
        editor.set_listed("set_aside_clusters", one, is_listed=False)
    for moved in editor.items("move_texts"):
        if int(moved["to"]) in gone:
            editor.swap("move_texts", moved, None)
    for group in editor.items("merge"):
        if len(left := [one for one in group if int(one) not in gone]) < len(group):
            editor.swap("merge", group, left if len(set(left)) > 1 else None)
    return editor.changes


def _words(review: Review, section: str, key: str | None, value: Any) -> str:
    def name(kind: str, typed: object, is_edited: bool = True) -> str:
        names = review.names() if is_edited else {}
        found = names.get(group := (kind, int(str(typed)))) or review.first_names().get(group)
        return f"“{found}”" if found else f"{kind} {typed}{'' if group[1] >= FIRST_OWN_CLUSTER else ', which is gone,'}"

    def texts(entry: str) -> str:
        if len(keys := keys_in(entry)) > 1:
            return counted(len(keys), "text")
        return f"“{shorten(text, QUOTED)}”" if (text := review.text_of(keys[0])) else "a text that is gone"

    kind = "point" if "point" in section else "theme" if "theme" in section else "cluster"
    match section:
        case "rename_themes" | "rename_clusters" | "rename_points":
            return f"Renamed {name(kind, key, is_edited=False)} to “{value}”."
        case "move":
            return f"Put {name(kind, key)} in the theme {name('theme', value) if value.isdecimal() else f'“{value}”'}."
        case "merge" | "merge_points":
            return f"Merged {', '.join(name(kind, one) for one in value[1:])} into {name(kind, value[0])}."
        case "split":
            part = review.edited().corrections.edits.split[int(str(key))]
            return (
                f"Split {name(kind, key)} off {name(kind, part.of[0])}, by: {shorten(', '.join(part.words), QUOTED)}."
            )
        case "new_clusters":
            return f"Made the cluster {name(kind, key)}."
        case "set_aside_clusters" | "set_aside_points":
            return f"Set aside {name(kind, value)}."
        case "point_tones":
            return f"Marked {name(kind, key)} as {TONE_WORDS[value]}."
        case "move_texts":
            return f"Moved {texts(value['text'])} to {name(kind, value['to'])}."
        case "set_aside_texts":
            return f"Set aside {texts(value)}."
        case "tones":
            return f"Marked {texts(value['text'])} as {TONE_WORDS[value['tone']]}."
    codes = value["codes"] if isinstance(value["codes"], str) else "; ".join(value["codes"])
    return f"{'Checked' if value.get('drawn_from') else 'Coded'} {texts(value['text'])} as {codes or 'no code'}."
