"""Clean a text of markup, quoted mail and recurring passages such as signatures.

Tokens, vectors, names and quotations all start from the cleaned text.
"""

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

# A saved model cleans by the rules that it was fitted with, so changed rules need a new version beside the old ones.
# Version 1 does not repair garbled letters.
RULES_VERSION = 2
SAMPLE = 10_000  # the most texts to learn recurring passages from
SAMPLE_CHARACTERS = 4_000_000  # A sample with more characters than this is thinned.
MAX_LISTED_PASSAGES = 30  # in the report

# The report's names for the two kinds of removal that are not among `RULES`.
PASSAGE = "Recurring passage"
GARBLED = "Garbled letters"

Removal = tuple[str, str]  # the kind of thing removed, and its text if it is a recurring passage


@dataclass(frozen=True)
class Cleaner:
    """Cleans a text by the fixed rules, and then removes the passages that were learnt from its corpus.

    With no `passages`, as when cleaning is off or in a model from the first release, it changes nothing.
    """

    passages: Passages | None = None
    rules: int = RULES_VERSION

    def __call__(self, text: str) -> str:
        return self.clean(text)[0]

    def clean(self, text: str) -> tuple[str, list[Removal]]:
        """The cleaned text, and what was removed from it. A step that would leave nothing is skipped."""
        if self.passages is None:
            return text, []
        cleaned, removed = _apply_rules(text, self.rules)
        without_passages, passages = self.passages.remove(cleaned)
        if passages and plain_text(without_passages):
            cleaned = without_passages.strip()
            removed += [(PASSAGE, passage) for passage in passages]
        return cleaned if removed else text, removed

    def to_json(self) -> dict[str, Any] | None:
        return None if self.passages is None else {"rules": self.rules, "passages": sorted(self.passages.known)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any] | None) -> Self:
        if stored and stored["rules"] > RULES_VERSION:
            raise ShoalError("These texts were cleaned by a later release of Shoal. Upgrade it.")
        return cls(Passages(frozenset(map(tuple, stored["passages"]))), stored["rules"]) if stored else cls()


def _apply_rules(text: str, rules: int = RULES_VERSION) -> tuple[str, list[Removal]]:
    """Repair garbled letters and apply each markup rule. Return the text and what was removed."""
    text, removed = text.replace("\r\n", "\n"), []
    if rules > 1 and not text.isascii():
        repaired = _repair_encoding(text)
        if len(repaired) < len(text):  # as in "didnâ€™t"
            text = repaired
            removed.append((GARBLED, ""))
    for kind, rule in RULES.items():
        if (cleaned := rule(text)) != text and (cleaned := cleaned.strip()) != text.strip() and plain_text(cleaned):
            text = cleaned
            removed.append((kind, ""))
    return text, removed


def _repair_encoding(text: str) -> str:
    from ftfy import fix_encoding  # Most corpora need not wait for its import.

    return fix_encoding(text)


def learn_cleaner(texts: Iterable[str], count: int) -> Cleaner:
    """Learn a corpus's recurring passages from an evenly spaced sample of its `count` texts."""
    sample = list(islice(texts, 0, None, -(-count // SAMPLE) or 1))
    sample = sample[:: 1 + sum(map(len, sample)) // SAMPLE_CHARACTERS]
    cleaned = Counter[str]()
    for text, copies in Counter(sample).items():
        cleaned[_apply_rules(text)[0]] += copies
    return Cleaner(learn_passages(cleaned))


@dataclass
class Tally:
    """Counts the texts that cleaning changed, and those from which each kind of markup or passage was removed."""

    changed: int = 0
    _counts: Counter[tuple[str, tuple[str, ...]]] = field(default_factory=Counter)
    _spellings: dict[tuple[str, ...], str] = field(default_factory=dict)

    def clean(self, cleaner: Cleaner, texts: Iterable[str], advance: Advance) -> Iterator[str]:
        """Yield each text cleaned, and count what was removed from it."""
        for cleaned, removed in map(cleaner.clean, texts):
            if removed:
                self.changed += 1
                keys = {(kind, Split.of(passage).words): passage for kind, passage in removed}
                self._counts.update(keys.keys())
                self._spellings |= {
                    words: passage for (_, words), passage in keys.items() if words not in self._spellings
                }
            advance(1)
            yield cleaned

    def rows(self) -> list[dict[str, Any]]:
        """The counts as rows of a table: each kind of markup, and then the commonest passages."""
        rows = [
            {"kind": kind, "passage": self._spellings[words] or None, "texts": texts}
            for (kind, words), texts in self._counts.most_common()
        ]
        return [row for row in rows if not row["passage"]] + [row for row in rows if row["passage"]][
            :MAX_LISTED_PASSAGES
        ]
