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

MAX_SAMPLE = 2000  # the most texts from which words are proposed
EXAMPLES_PER_PART = 3


class NewPart(Section):
    """A cluster to be split off another."""

    name: Name | None = None
    """The new cluster's name. Without one, it is named from its texts."""
    words: list[str]
    """A text with any of these words goes to this part."""


class Split(Correction):
    """Split new clusters off a cluster, by words."""

    kind: Literal["split"]
    """Names this action in a request."""
    cluster: Id
    """The id of the cluster to split."""
    name: Name | None = None
    """A new name for what stays, or null to leave the name alone."""
    parts: Annotated[list[NewPart], Field(max_length=20)]
    """The new clusters. A text goes to the first that has one of its words."""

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
        """Refuse a split in which a part would get no text, or no text would stay.

        A text goes to the first part that has one of its words. Texts that were moved here one by one are left out.
        """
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
            remaining = [text for text in texts if not has_word(text)]
            if len(remaining) == len(texts):
                raise ShoalError(f"No text is left here with “{'” or “'.join(part.words[:3])}”. Check the spelling.")
            texts = remaining
        if not texts:
            raise ShoalError("Every text has one of these words, so nothing would stay. Take a word out.")


class Trial(Section):
    """A request to preview a split."""

    cluster: Id
    """The id of the cluster to split."""
    count: Annotated[int, Field(ge=2, le=8)] = 2
    """How many parts to propose, counting what stays. It is used only without `words`."""
    words: Annotated[list[list[str]], Field(max_length=7)] = Field(default_factory=list)
    """The words of each new part. If there are none, words are proposed."""


def load_stemmer(review: Review) -> None:
    """Load the stemmer ahead of time. That takes seconds, which the first correction should not wait for."""
    read_vocabulary(review.result.path("vocabulary")).encode(["ready"])


def try_split(review: Review, trial: Trial) -> list[dict[str, Any]]:
    """Preview a split without saving it: the name, size, examples and words of what stays, and then of each part."""
    if not (words := trial.words or _propose(review, trial)):
        raise ShoalError("No words tell groups of these texts apart. Type the words for a part yourself.")
    split = Split(kind="split", cluster=trial.cluster, parts=[NewPart(words=part_words) for part_words in words])
    editor = Editor(review)
    split.write(editor)
    corrections = with_edits(review, review.contents(), editor.changes)[1]
    edited = read_edited(review.settings, review.paths, review.result.name, corrections)
    described = {part.cluster: part for part in edited.clusters}
    return [
        {"name": part.name, "size": part.size, "examples": part.examples[:EXAMPLES_PER_PART], "words": part_words}
        for cluster, part_words in zip([trial.cluster, *editor.new_cluster_ids(len(words))], [[], *words], strict=True)
        if (part := described[cluster])
    ]


def _rows_of(review: Review, cluster: int) -> Ints:
    """The rows of a cluster's texts, even if the cluster is set aside."""
    placed = review.edited().placed
    return np.flatnonzero(np.maximum(placed.counted, placed.aside_clusters) == cluster)


def _propose(review: Review, trial: Trial) -> list[list[str]]:
    """Propose words for each new part, from a sample of the cluster's distinct texts."""
    edited = review.edited()
    members = _rows_of(review, trial.cluster)
    vectors = None
    rows = spread(np.sort(members[np.unique(edited.described.traits.copy[members], return_index=True)[1]]), MAX_SAMPLE)
    if review.result.settings.encoding:
        vectors = unit(read_encodings(review.result.path("encodings"))[rows].astype(np.float32))
    tokenizer = read_vocabulary(review.result.path("vocabulary")).tokenizer
    return propose_parts(edited.assignments["cleaned"].take(rows).to_pylist(), vectors, tokenizer.term, trial.count)
