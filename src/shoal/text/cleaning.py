"""Take a text out of its wrapping. Tokens, vectors, names and quotations all start from what is left."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.text.markup import RULES
from shoal.text.passages import Passages, Split, learn_passages
from shoal.text.words import plain_text

VERSION = 2  # of the rules; the first mended no letters. A model keeps its own, so a change needs a new one beside it.
SAMPLE, SAMPLE_CHARACTERS = 10_000, 4_000_000  # texts to learn from
PASSAGE, GARBLED = "Recurring passage", "Garbled letters"
MAX_LISTED = 30  # passages

Removal = tuple[str, str]  # its kind, and the passage if it is one


@dataclass(frozen=True)
class Cleaner:
    """With no `passages`, as in a model from the first release, it changes nothing."""

    passages: Passages | None = None
    rules: int = VERSION

    def __call__(self, text: str) -> str:
        return self.clean(text)[0]

    def clean(self, text: str) -> tuple[str, list[Removal]]:
        """What is left, and what went. A step that would leave nothing is skipped."""
        if self.passages is None:
            return text, []
        left, removed = _unwrap(text, self.rules)
        rest, gone = self.passages.remove(left)
        if gone and plain_text(rest):
            left, removed = rest.strip(), removed + [(PASSAGE, passage) for passage in gone]
        return left if removed else text, removed

    def to_json(self) -> dict[str, Any] | None:
        return None if self.passages is None else {"rules": self.rules, "passages": sorted(self.passages.known)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self:
        if stored and stored["rules"] > VERSION:
            raise ShoalError("These texts were cleaned by a later release of Shoal. Upgrade it.")
        return cls(Passages(frozenset(map(tuple, stored["passages"]))), stored["rules"]) if stored else cls()


def _unwrap(text: str, rules: int = VERSION) -> tuple[str, list[Removal]]:
    text, removed = text.replace("\r\n", "\n"), []
    if rules > 1 and not text.isascii() and len(mended := _mended(text)) < len(text):  # as in "didnâ€™t"
        text = mended
        removed.append((GARBLED, ""))
    for kind, rule in RULES.items():
        if (left := rule(text)) != text and (left := left.strip()) != text.strip() and plain_text(left):
            text = left
            removed.append((kind, ""))
    return text, removed


def _mended(text: str) -> str:
    from ftfy import fix_encoding  # Most corpora need not wait for its import.

    return fix_encoding(text)


def learn_cleaner(texts: Iterable[str], count: int) -> Cleaner:
    """From texts all over a corpus of `count`."""
    sample = list(islice(texts, 0, None, -(-count // SAMPLE) or 1))
    sample = sample[:: 1 + sum(map(len, sample)) // SAMPLE_CHARACTERS]
    unwrapped = Counter[str]()
    for text, copies in Counter(sample).items():
        unwrapped[_unwrap(text)[0]] += copies
    return Cleaner(learn_passages(unwrapped))


@dataclass
class Tally:
    """In how many texts each thing was removed."""

    changed: int = 0
    _counts: Counter[tuple[str, tuple[str, ...]]] = field(default_factory=Counter)
    _spellings: dict[tuple[str, ...], str] = field(default_factory=dict)

    def clean(self, cleaner: Cleaner, texts: Iterable[str], advance: Advance) -> Iterator[str]:
        for left, removed in map(cleaner.clean, texts):
            if removed:
                self.changed += 1
                keys = {(kind, Split.of(passage).words): passage for kind, passage in removed}
                self._counts.update(keys.keys())
                self._spellings |= {
                    words: passage for (_, words), passage in keys.items() if words not in self._spellings
                }
            advance(1)
            yield left

    def rows(self) -> list[dict[str, Any]]:
        """Each kind of markup, and then the commonest passages."""
        rows = [
            {"kind": kind, "passage": self._spellings[words] or None, "texts": texts}
            for (kind, words), texts in self._counts.most_common()
        ]
        return [row for row in rows if not row["passage"]] + [row for row in rows if row["passage"]][:MAX_LISTED]
