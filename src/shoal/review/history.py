"""List every correction that is in the files, and take any one of them back."""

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
LONGEST_QUOTE = 90  # characters


def list_corrections(review: Review) -> list[dict[str, Any]]:
    """Every correction in force, as its `heading`, `section`, `place` and `words`. A section's newest comes first."""
    return [
        {"heading": heading, "section": section, "place": place, "words": _describe(review, section, *entry)}
        for heading, section, entries in _sections(review)
        for place, entry in reversed(list(enumerate(entries)))
    ]


class TakeBack(Action):
    """Remove one correction from the files."""

    kind: Literal["take_back"]
    """Names this action in a request."""
    section: str
    """The section of edits.yaml or coded.yaml that holds the correction."""
    place: int
    """The correction's index in its section, from 0."""

    def step(self, review: Review) -> Step:
        """Remove the entry. If it made a cluster, the edits to that cluster are removed too."""
        entries = next(entries for _, section, entries in _sections(review) if section == self.section)
        key, value = entries[self.place]
        changes = [Change(section=self.section, key=key and str(int(key)), before=value)]
        if self.section in ("split", "new_clusters"):
            changes += _edits_of(Editor(review), int(str(key)))
        return Step(words=f"Took back: {_describe(review, self.section, key, value)}", changes=changes)


def _sections(review: Review) -> Iterator[tuple[str, str, list[tuple[str | None, Any]]]]:
    """Yield each section's heading in the history, its name, and its entries."""
    review.edited()  # Raises a clear error if edits.yaml has a mistake.
    contents = review.contents()
    edits, coded = edits_text(contents[review.paths.edits]), decisions_text(contents[review.paths.coded], BLANK)
    for heading, sections in HEADINGS.items():
        yield from (
            (heading, section, (coded if section == "coded" else edits).entries(section)) for section in sections
        )


def _edits_of(editor: Editor, cluster: int) -> list[Change]:
    """The changes that remove every edit naming this cluster, or a part that was split off it alone."""
    removed = {cluster}
    for part, split in sorted(editor.corrections.edits.split.items()):
        if part != cluster and removed.issuperset(split.of):
            removed.add(part)
            editor.put("split", part, None)
    for member in removed:
        editor.put("rename_clusters", member, None)
        editor.put("move", member, None)
        editor.set_listed("set_aside_clusters", member, is_listed=False)
    for moved in editor.items("move_texts"):
        if int(moved["to"]) in removed:
            editor.swap("move_texts", moved, None)
    for group in editor.items("merge"):
        remaining = [member for member in group if int(member) not in removed]
        if len(remaining) < len(group):
            editor.swap("merge", group, remaining if len(set(remaining)) > 1 else None)
    return editor.changes


def _describe(review: Review, section: str, key: str | None, value: Any) -> str:
    """One correction as a sentence."""

    def name(kind: str, typed: object, is_edited: bool = True) -> str:
        names = review.names() if is_edited else {}
        group = (kind, int(str(typed)))
        known_name = names.get(group) or review.first_names().get(group)
        return (
            f"“{known_name}”"
            if known_name
            else f"{kind} {typed}{'' if group[1] >= FIRST_OWN_CLUSTER else ', which is gone,'}"
        )

    def texts(entry: str) -> str:
        keys = keys_in(entry)
        if len(keys) > 1:
            return counted(len(keys), "text")
        return f"“{shorten(text, LONGEST_QUOTE)}”" if (text := review.text_of(keys[0])) else "a text that is gone"

    kind = "point" if "point" in section else "theme" if "theme" in section else "cluster"
    match section:
        case "rename_themes" | "rename_clusters" | "rename_points":
            return f"Renamed {name(kind, key, is_edited=False)} to “{value}”."
        case "move":
            return f"Put {name(kind, key)} in the theme {name('theme', value) if value.isdecimal() else f'“{value}”'}."
        case "merge" | "merge_points":
            return f"Merged {', '.join(name(kind, member) for member in value[1:])} into {name(kind, value[0])}."
        case "split":
            part = review.edited().corrections.edits.split[int(str(key))]
            words = shorten(", ".join(part.words), LONGEST_QUOTE)
            return f"Split {name(kind, key)} off {name(kind, part.of[0])}, by: {words}."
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
