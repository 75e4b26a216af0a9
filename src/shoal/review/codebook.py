"""List, add, change, merge and delete the codes of the codebook."""

from collections import Counter
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from shoal.coding.codebook import SEPARATOR, Code, Codebook, code_key
from shoal.coding.codebook_edits import entry_of
from shoal.coding.coded import BLANK, read_coded
from shoal.edits.file import decisions_text
from shoal.edits.model import Id
from shoal.errors import ShoalError
from shoal.report.sentences import counted
from shoal.review.state import Review
from shoal.review.steps import CODES, Action, Change, Name, Step, code_of
from shoal.run.first_codebook import codebook_entry
from shoal.settings.section import Section


def list_codes(review: Review) -> list[dict[str, Any]]:
    """The codebook's codes, each with the number of texts that people have given it to in this app."""
    book = Codebook(review.codes())
    given = Counter(index for text in read_coded(review.paths.coded).coded for index in book.among(text.codes))
    return [vars(code) | {"byPeople": given[index]} for index, code in enumerate(book.codes)]


class CodeFields(Section):
    """The parts of a code that the page's form can set."""

    name: Name
    """The code's name."""
    description: str = ""
    """What the code covers."""
    theme: str = ""
    """The theme that the code is listed under, if any."""
    keywords: list[str] = Field(default_factory=list)
    """A text with any of these words or phrases gets the code."""
    only_keywords: bool = False
    """Whether only the texts with a keyword get the code, so that the model adds none."""

    def fields(self) -> dict[str, Any]:
        if self.only_keywords and not self.keywords:
            raise ShoalError("A code that goes by its keywords alone needs a keyword.")
        return self.model_dump(include=set(CodeFields.model_fields))


class MakeCode(Action, CodeFields):
    """Add one code."""

    kind: Literal["make_code"]
    """Names this action in a request."""
    cluster: Id | None = None
    """A cluster whose typical texts become the code's examples, or null for none."""

    def step(self, review: Review) -> Step:
        entry = _from_cluster(review, self.cluster) if self.cluster is not None else {}
        code = code_of(entry | {key: value for key, value in self.fields().items() if value})
        return Step(words=f"Added the code “{self.name}”.{_reminder(review)}", changes=[_swap(None, code)])


class MakeCodes(Action):
    """Add a code for each of some themes and clusters."""

    kind: Literal["make_codes"]
    """Names this action in a request."""
    themes: list[Id] = Field(default_factory=list)
    """The ids of the themes to make codes of."""
    clusters: list[Id] = Field(default_factory=list)
    """The ids of the clusters to make codes of."""

    def step(self, review: Review) -> Step:
        entries = [_from_theme(review, theme) for theme in self.themes]
        entries += [_from_cluster(review, cluster) for cluster in self.clusters]
        codes = [code_of(entry | {"name": str(entry["name"]).replace(SEPARATOR, ",")}) for entry in entries]
        words = f"Added {counted(len(codes), 'code')}.{_reminder(review)}"
        return Step(words=words, changes=[_swap(None, code) for code in codes])


class EditCode(Action, CodeFields):
    """Change a code. If it is renamed, the texts that were coded under the old name keep it."""

    kind: Literal["edit_code"]
    """Names this action in a request."""
    code: str
    """The code's name before the change."""

    def step(self, review: Review) -> Step:
        old = _find(review, self.code)
        formerly = [name for name in (*old.formerly, old.name) if code_key(name) != code_key(self.name)]
        new = code_of(entry_of(old) | self.fields() | {"formerly": formerly})
        return Step(words=f"Changed the code “{self.name}”.", changes=[_swap(old, new)] if new != old else [])


class MergeCodes(Action):
    """Merge one code into another, which takes over its examples, keywords and coded texts."""

    kind: Literal["merge_codes"]
    """Names this action in a request."""
    code: str
    """The name of the code that goes."""
    into: str
    """The name of the code that stays."""

    def step(self, review: Review) -> Step:
        gone, old = _find(review, self.code), _find(review, self.into)
        if gone == old:
            raise ShoalError("Choose another code to merge it with.")
        new = replace(
            old,
            examples=old.examples + gone.examples,
            keywords=old.keywords + gone.keywords,
            formerly=(*old.formerly, gone.name, *gone.formerly),
            only_keywords=old.only_keywords and gone.only_keywords,
        )
        changes = [_swap(gone, None), _swap(old, code_of(entry_of(new)))]
        return Step(words=f"Merged the code “{gone.name}” into “{old.name}”.", changes=changes)


class DeleteCode(Action):
    """Delete a code, and take it off the texts that people gave it to. They keep their other codes."""

    kind: Literal["delete_code"]
    """Names this action in a request."""
    code: str
    """The name of the code to delete."""

    def step(self, review: Review) -> Step:
        code = _find(review, self.code)
        changes = []
        for _, entry in decisions_text(review.contents()[review.paths.coded], BLANK).entries("coded"):
            names = entry["codes"].split(SEPARATOR) if isinstance(entry["codes"], str) else entry["codes"]
            if (left := [name for name in names if not Codebook((code,)).among([name])]) != names:
                changes.append(Change(section="coded", before=entry, after=entry | {"codes": left}))
        taken = f", and took it off {counted(len(changes), 'coded text')}" if changes else ""
        return Step(words=f"Deleted the code “{code.name}”{taken}.", changes=[_swap(code, None), *changes])


def _find(review: Review, name: str) -> Code:
    if not (found := [code for code in review.codes() if code.name == name]):
        raise ShoalError(f"There is no code “{name}”.")
    return found[0]


def _swap(old: Code | None, new: Code | None) -> Change:
    return Change(section=CODES, before=old and entry_of(old), after=new and entry_of(new))


def _from_cluster(review: Review, cluster: int) -> dict[str, Any]:
    """A codebook entry made from a cluster."""
    edited = review.edited()
    described = next((one for one in edited.clusters if one.cluster == cluster), None)
    if not described:
        raise ShoalError(f"There is no cluster {cluster}.")
    theme = review.names().get(("theme", edited.theme_of.get(cluster, -1)), "")
    return codebook_entry(described.name, described.keywords, theme, described.examples)


def _from_theme(review: Review, theme: int) -> dict[str, Any]:
    """A codebook entry made from a theme. Its clusters give examples in turn, the largest first."""
    edited = review.edited()
    clusters = sorted(
        (cluster for cluster in edited.clusters if edited.theme_of.get(cluster.cluster) == theme),
        key=lambda cluster: -cluster.size,
    )
    if not clusters:
        raise ShoalError(f"There is no theme {theme}.")
    examples = [text for rank in range(5) for cluster in clusters for text in cluster.examples[rank : rank + 1]]
    return codebook_entry(review.names()["theme", theme], [cluster.name for cluster in clusters], "", examples)


def _reminder(review: Review) -> str:
    """A reminder to commit params.yaml, when a project gets its first code."""
    is_first = review.is_project and not review.settings.codes.codebook
    return " Commit params.yaml, or a schedule will not use the codebook." if is_first else ""
