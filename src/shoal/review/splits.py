"""Show what a split would do, before it is made."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from shoal.briefing.edited import read_edited
from shoal.edits.model import Id
from shoal.errors import ShoalError
from shoal.review.corrections import Editor, NewPart, Split
from shoal.review.desk import Desk
from shoal.settings.section import Section
from shoal.store.encodings import read_encodings
from shoal.store.tokens import read_vocabulary
from shoal.topics.distinct import spread
from shoal.topics.splitting import propose_parts
from shoal.vectors.geometry import unit

SAMPLE, EXAMPLES = 2000, 3


class Trial(Section):
    """Without `words`, they are proposed for `count` parts, one of which is what stays."""

    cluster: Id
    count: Annotated[int, Field(ge=2, le=8)] = 2
    words: Annotated[list[list[str]], Field(max_length=7)] = Field(default_factory=list)


def get_ready(desk: Desk) -> None:
    """The stemmer takes seconds to load, which the first correction should not wait for."""
    read_vocabulary(desk.result.path("vocabulary")).encode(["ready"])


def try_split(desk: Desk, trial: Trial) -> list[dict[str, Any]]:
    """What stays, and then each part."""
    editor = Editor(desk, desk.contents())
    if not (words := trial.words or _propose(desk, editor, trial)):
        raise ShoalError("No words tell groups of these texts apart. Type the words for a part yourself.")
    split = Split(kind="split", cluster=trial.cluster, parts=[NewPart(words=own) for own in words])
    split.write(editor)
    edited = read_edited(desk.settings, desk.paths, desk.result.name, editor.after())
    described = {one.cluster: one for one in edited.clusters}
    return [
        {"name": one.name, "size": one.size, "examples": one.examples[:EXAMPLES], "words": own}
        for cluster, own in zip([trial.cluster, *split.ids(editor)], [[], *words], strict=True)
        if (one := described[cluster])
    ]


def _propose(desk: Desk, editor: Editor, trial: Trial) -> list[list[str]]:
    edited = read_edited(desk.settings, desk.paths, desk.result.name, editor.before)
    own = np.flatnonzero(np.maximum(edited.placed.counted, edited.placed.shelved) == trial.cluster)
    rows, vectors = (
        spread(np.sort(own[np.unique(edited.described.traits.copy[own], return_index=True)[1]]), SAMPLE),
        None,
    )
    if desk.result.settings.encoding:
        vectors = unit(read_encodings(desk.result.path("encodings"))[rows].astype(np.float32))
    texts, tokenizer = (
        edited.assignments["cleaned"].take(rows).to_pylist(),
        read_vocabulary(desk.result.path("vocabulary")).tokenizer,
    )
    return propose_parts(texts, vectors, tokenizer.term, trial.count)
