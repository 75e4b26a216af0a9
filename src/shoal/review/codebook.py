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
from shoal.run.first_codebook import code_for
from shoal.settings.section import Section


def list_codes(review: Review) -> list[dict[str, Any]]:
    """Each with how many texts people have given it to in this app."""
    book = Codebook(review.codes())
    given = Counter(place for one in read_coded(review.paths.coded).coded for place in book.among(one.codes))
    return [vars(code) | {"byPeople": given[place]} for place, code in enumerate(book.codes)]


class Described(Section):
    name: Name
    description: str = ""
    theme: str = ""
    keywords: list[str] = Field(default_factory=list)
    only_keywords: bool = False

    def fields(self) -> dict[str, Any]:
        if self.only_keywords and not self.keywords:
            raise ShoalError("A code that goes by its keywords alone needs a keyword.")
        return self.model_dump(include=set(Described.model_fields))


class MakeCode(Action, Described):
    kind: Literal["make_code"]
    cluster: Id | None = None  # whose typical texts are its examples

    def step(self, review: Review) -> Step:
        entry = _from_cluster(review, self.cluster) if self.cluster is not None else {}
        code = code_of(entry | {key: value for key, value in self.fields().items() if value})
        return Step(words=f"Added the code “{self.name}”.{_reminder(review)}", changes=[_swap(None, code)])


class MakeCodes(Action):
    """One for each theme, or for each cluster."""

    kind: Literal["make_codes"]
    themes: list[Id] = Field(default_factory=list)
    clusters: list[Id] = Field(default_factory=list)

    def step(self, review: Review) -> Step:
        entries = [_from_theme(review, one) for one in self.themes] + [
            _from_cluster(review, one) for one in self.clusters
        ]
        codes = [code_of(entry | {"name": str(entry["name"]).replace(SEPARATOR, ",")}) for entry in entries]
        words = f"Added {counted(len(codes), 'code')}.{_reminder(review)}"
        return Step(words=words, changes=[_swap(None, code) for code in codes])


class EditCode(Action, Described):
    kind: Literal["edit_code"]
    code: str

    def step(self, review: Review) -> Step:
        """Texts that were coded under the old name keep the code."""
        old = _find(review, self.code)
        formerly = [name for name in (*old.formerly, old.name) if code_key(name) != code_key(self.name)]
        new = code_of(entry_of(old) | self.fields() | {"formerly": formerly})
        return Step(words=f"Changed the code “{self.name}”.", changes=[_swap(old, new)] if new != old else [])


class MergeCodes(Action):
    kind: Literal["merge_codes"]
    code: str
    into: str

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
    kind: Literal["delete_code"]
    code: str

    def step(self, review: Review) -> Step:
        """The texts that people gave it keep their other codes."""
        code, changes = _find(review, self.code), []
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
    edited = review.edited()
    if not (one := next((one for one in edited.clusters if one.cluster == cluster), None)):
        raise ShoalError(f"There is no cluster {cluster}.")
    theme = review.names().get(("theme", edited.theme_of.get(cluster, -1)), "")
    return code_for(one.name, one.keywords, theme, one.examples)


def _from_theme(review: Review, theme: int) -> dict[str, Any]:
    """Its examples are those of its largest clusters, in turn."""
    edited = review.edited()
    own = sorted(
        (one for one in edited.clusters if edited.theme_of.get(one.cluster) == theme), key=lambda one: -one.size
    )
    if not own:
        raise ShoalError(f"There is no theme {theme}.")
    examples = [text for rank in range(5) for one in own for text in one.examples[rank : rank + 1]]
    return code_for(review.names()["theme", theme], [one.name for one in own], "", examples)


def _reminder(review: Review) -> str:
    is_first = review.is_project and not review.settings.codes.codebook
    return " Commit params.yaml, or a schedule will not use the codebook." if is_first else ""
