"""Posts.xml from a Stack Exchange dump, of any size."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.parsers import expat

from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT, opened
from shoal.corpora.rows import Row
from shoal.errors import ShoalError

_QUESTION = "1"
_TAG = re.compile(r"[^<>|]+")  # Older dumps spell tags <a><b>, newer ones |a|b|.
_CHUNK_BYTES = 1 << 18

_Post = tuple[int, dict[str, str]]  # The line it starts on, and its attributes.


def read_dump(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The titles of the questions that have one tag, labelled by that tag (Zhang et al. 2021)."""
    for path in files:
        for line, post in _posts(path):
            try:
                if post["PostTypeId"] != _QUESTION:
                    notes.skipped["not a question"] += 1
                elif len(tags := _TAG.findall(post.get("Tags", ""))) != 1:
                    notes.skipped["several tags" if tags else "no tag"] += 1
                else:
                    yield Row(post["Id"], post["Title"], tags[0])
            except KeyError as error:
                raise ShoalError(
                    f'{path}, line {line}: the row has no "{error.args[0]}". Is this a dump\'s Posts.xml?'
                ) from None


def _posts(path: Path) -> Iterator[_Post]:
    """Parse with expat itself, which builds no tree and knows the line it is on."""
    parser = expat.ParserCreate()
    posts: list[_Post] = []

    def collect(element: str, attributes: dict[str, str]) -> None:
        if element == "row":
            posts.append((parser.CurrentLineNumber, attributes))

    parser.StartElementHandler = collect
    with opened(path) as file:
        at_end = False
        while not at_end:
            chunk = file.read(_CHUNK_BYTES)
            at_end = not chunk
            try:
                parser.Parse(chunk, at_end)
            except expat.ExpatError as error:
                raise ShoalError(
                    f"{path}, line {error.lineno}: not valid XML ({expat.ErrorString(error.code)}). "
                    f"It must be a dump's Posts.xml, unpacked and in UTF-8. {IF_CUT_SHORT}"
                ) from None
            yield from posts
            posts.clear()
