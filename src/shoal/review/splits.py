"""Split a cluster by words, and show what a split would do before it is made."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from shoal.arrays import Ints
from shoal.briefing.edited import read_edited
from shoal.edits.model import Id
from shoal.edits.splitting import propose_parts
from shoal.errors import ShoalError
from shoal.review.corrections import Correction, Editor
from shoal.review.state import Review
from shoal.review.steps import Name, with_edits
from shoal.settings.section import Section
from shoal.store.encodings import read_encodings
from shoal.store.tokens import read_vocabulary
from shoal.text.keywords import check_keyword, keyword_rule
from shoal.topics.distinct import spread
from shoal.vectors.geometry import unit

SAMPLE, EXAMPLES = 2000, 3


class NewPart(Section):
    name: Name | None = None  # Without one, it is named from its texts.
    words: list[str]


class Split(Correction):
    kind: Literal["split"]
    cluster: Id
    name: Name | None = None  # of what stays
    parts: Annotated[list[NewPart], Field(max_length=20)]

    def write(self, editor: Editor) -> str:
        name, corrections = editor.name("cluster", self.cluster), editor.corrections
        self._check_parts(editor.review)
        wholes = [self.cluster, *(other for other, into in corrections.merged_into.items() if into == self.cluster)]
        for cluster, part in zip(editor.new_cluster_ids(len(self.parts)), self.parts, strict=True):
            editor.put("split", cluster, {"of": wholes, **part.model_dump(exclude_none=True)})
            editor.put("move", cluster, corrections.edits.move.get(self.cluster))
        if self.name:
            editor.put("rename_clusters", self.cluster, self.name)
        return f"Split “{name}” in {len(self.parts) + 1}."

    def _check_parts(self, review: Review) -> None:
        """A text goes to the first part that has one of its words. Texts that were moved here one by one stay."""
        edited = review.edited()
        if not self.parts or not all(part.words for part in self.parts):
            raise ShoalError("Each part needs a word. Type one, or ask for fewer parts.")
        if self.cluster in edited.corrections.edits.new_clusters:
            raise ShoalError(
                "This cluster was made of texts that you chose. Search it, and make a new cluster of those."
            )
        rows = [row for row in _rows_of(review, self.cluster) if review.row_keys[row] not in edited.corrections.moved]
        texts = edited.assignments["cleaned"].take(np.array(rows, int)).to_pylist()
        for part in self.parts:
            try:
                has_word = keyword_rule(tuple(map(check_keyword, part.words)))
            except ValueError as error:
                raise ShoalError(f"Check the words: {error}") from None
            if len(left := [text for text in texts if not has_word(text)]) == len(texts):
                raise ShoalError(f"No text is left here with “{'” or “'.join(part.words[:3])}”. Check the spelling.")
            texts = left
        if not texts:
            raise ShoalError("Every text has one of these words, so nothing would stay. Take a word out.")


class Trial(Section):
    """Without `words`, they are proposed for `count` parts, one of which is what stays."""

    cluster: Id
    count: Annotated[int, Field(ge=2, le=8)] = 2
    words: Annotated[list[list[str]], Field(max_length=7)] = Field(default_factory=list)


def load_stemmer(review: Review) -> None:
    """It takes seconds, which the first correction should not wait for."""
    read_vocabulary(review.result.path("vocabulary")).encode(["ready"])


def try_split(review: Review, trial: Trial) -> list[dict[str, Any]]:
    """What stays, and then each part."""
    if not (words := trial.words or _propose(review, trial)):
        raise ShoalError("No words tell groups of these texts apart. Type the words for a part yourself.")
    Split(kind="split", cluster=trial.cluster, parts=[NewPart(words=own) for own in words]).write(
        editor := Editor(review)
    )
    corrections = with_edits(review, review.contents(), editor.changes)[1]
    edited = read_edited(review.settings, review.paths, review.result.name, corrections)
    described = {one.cluster: one for one in edited.clusters}
    return [
        {"name": one.name, "size": one.size, "examples": one.examples[:EXAMPLES], "words": own}
        for cluster, own in zip([trial.cluster, *editor.new_cluster_ids(len(words))], [[], *words], strict=True)
        if (one := described[cluster])
    ]


def _rows_of(review: Review, cluster: int) -> Ints:
    placed = review.edited().placed
    return np.flatnonzero(np.maximum(placed.counted, placed.aside_clusters) == cluster)


def _propose(review: Review, trial: Trial) -> list[list[str]]:
    edited, own, vectors = review.edited(), _rows_of(review, trial.cluster), None
    rows = spread(np.sort(own[np.unique(edited.described.traits.copy[own], return_index=True)[1]]), SAMPLE)
    if review.result.settings.encoding:
        vectors = unit(read_encodings(review.result.path("encodings"))[rows].astype(np.float32))
    tokenizer = read_vocabulary(review.result.path("vocabulary")).tokenizer
    return propose_parts(edited.assignments["cleaned"].take(rows).to_pylist(), vectors, tokenizer.term, trial.count)
