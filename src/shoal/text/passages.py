"""Learn the passages that recur word for word in texts that otherwise differ: signatures, disclaimers and templates."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, pairwise
from math import log

Words = tuple[str, ...]
Span = tuple[int, int]  # the first word, and the one after the last
Found = list[tuple[Words, Span]]  # the candidates in one text

RUN = 8  # words. A passage of so many is known anywhere; a shorter one only as a whole line, sentence or label.
SHORT, LONG = 4, 12  # words
MIN_TEXTS, SHARE, SHARE_IF_SHORT = 5, 0.003, 0.02  # of the distinct texts
MIN_LEFT = 3  # words of its own, for a text to be more than a long passage
MAX_ALONE, MAX_ALONE_IF_SHORT = 0.3, 0.02
MIN_MOVED = 0.1  # the share of its texts that a passage must open, and close, to be more than a wrapper
EDGE = 0.9  # A passage ends where fewer than this share of its texts go on alike.

# The end of a line, of a sentence or of a label is in the second group. Addresses and links count as one word,
# as does each Chinese or Japanese character.
_PIECE = re.compile(
    r"""
      (https?://\S+|[\u3041-\u30ff\u4e00-\u9fff]|[\w@\#][^\W\u3041-\u9fff]*+(?:['’.@-]\w++)*+)
    | (\n|[.!?:\]|]++["')”]*+(?!\S)|[。！？：])
    """,
    re.VERBOSE,
)
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Split:
    """A text's words, in lower case and with every number as 0, and its lines, sentences and labels."""

    words: Words
    segments: list[Span]

    @classmethod
    def of(cls, text: str) -> "Split":
        words, segments, start = list[str](), list[Span](), 0
        for word, _ in (*_PIECE.findall(_DIGITS.sub("0", text.replace("İ", "i").lower())), ("", "\n")):
            if word:
                words.append("@" if word[0] == "@" or "://" in word else word)
            elif start < len(words):
                segments.append((start, start := len(words)))
        return cls(tuple(words), segments)

    def runs(self) -> dict[int, Words]:
        """By their first word. None leaves its segment, or a label would take the words that often follow it."""
        return {at: self.words[at : at + RUN] for start, end in self.segments for at in range(start, end + 1 - RUN)}

    def outside(self, spans: Collection[Span]) -> set[str]:
        """The words that say something, apart from those in these spans."""
        covered = {at for span in spans for at in range(*span)}
        return {word for at, word in enumerate(self.words) if at not in covered and _says(word)}


@dataclass(frozen=True)
class Passages:
    known: frozenset[Words] = frozenset()

    @cached_property
    def _runs(self) -> frozenset[Words]:
        return frozenset(run for words in self.known for run in Split(words, [(0, len(words))]).runs().values())

    def remove(self, text: str) -> tuple[str, list[str]]:
        """What is left, and the lines that were taken out."""
        if not self.known:
            return text, []
        split = Split.of(text)
        spans = [span for span in split.segments if split.words[slice(*span)] in self.known]
        spans += [(start, start + RUN) for start, run in split.runs().items() if run in self._runs]
        if not spans:
            return text, []
        is_gone, starts = [False] * len(split.words), [piece.start() for piece in _PIECE.finditer(text) if piece[1]]
        if len(starts) != len(is_gone):  # Lower case has changed where the words end.
            return text, []
        for start, end in spans:
            is_gone[start:end] = [True] * (end - start)
        turns = [at for at in range(1, len(is_gone)) if is_gone[at] != is_gone[at - 1]]
        # A word goes with the punctuation after it, and with any that it has before it.
        cuts = [0, *(_after_gap(text, starts[at - 1], starts[at]) for at in turns), len(text)]
        left, gone = "", []
        for at, cut in zip([0, *turns], pairwise(cuts), strict=True):
            goes, part = is_gone[at], text[slice(*cut)]
            left += "\n" * ("\n" in part) if goes else part
            gone += [" ".join(part.split())] * goes
        return left, gone


def _after_gap(text: str, word: int, following: int) -> int:
    return max(text.rfind(" ", word, following), text.rfind("\n", word, following)) + 1 or following


def learn_passages(copies: Mapping[str, int]) -> Passages:
    """From a sample's texts, each with its number of copies."""
    by_words, splits = Counter[Words](), {}
    for typed, count in copies.items():
        split = Split.of(typed)
        splits[split.words], by_words[split.words] = split, by_words[split.words] + count
    texts = list(splits.values())
    found = _candidates(texts)
    counts = Counter(words for own in found for words in {words for words, _ in own})
    counts = Counter({words: count for words, count in counts.items() if count >= _fewest(len(words), len(texts))})

    found = [[(words, span) for words, span in own if words in counts] for own in found]
    alone = _count_alone(texts, found, by_words)
    rests = defaultdict[Words, list[set[str]]](list)  # of each candidate: what its texts say besides
    for text, own in zip(texts, found, strict=True):
        # A far rarer candidate is no wrapper of this one's text, but its content.
        wrappers = {
            words: tuple(span for other, span in own if 2 * counts[other] >= counts[words]) for words in dict(own)
        }
        besides = {spans: text.outside(spans) for spans in set(wrappers.values())}
        for words, spans in wrappers.items():
            rests[words].append(besides[spans])
    if not rests:
        return Passages()
    moving = _find_moving(texts, found)
    frequencies = Counter(chain.from_iterable(set(text.words) for text in texts))
    weights = {word: log(1 + len(texts) / count) for word, count in frequencies.items()}
    usual = _likeness([set(text.words) for text in texts[:: 1 + len(texts) // 1000]], weights)
    return Passages(
        frozenset(
            words
            for words, rest in rests.items()
            if not _is_an_answer(words, rest, alone[words])
            and words not in moving
            and (len(words) >= LONG or _likeness(rest, weights) <= 2 * usual + 0.02)  # Otherwise it is their subject.
        )
    )


def _fewest(length: int, texts: int) -> float:
    return max(MIN_TEXTS, texts * (SHARE_IF_SHORT if length <= SHORT else SHARE))


def _says(word: str) -> bool:
    return word not in ("0", "@", "rt", "via") and word[0] != "#"


def _candidates(texts: Sequence[Split]) -> list[Found]:
    """Each text's segments, and its stretches of runs that recur."""
    runs, fewest, found = [text.runs() for text in texts], _fewest(RUN, len(texts)), []
    counts = Counter(chain.from_iterable(set(own.values()) for own in runs))
    for text, own in zip(texts, runs, strict=True):
        spans, shared = list(text.segments), {at: count for at, run in own.items() if (count := counts[run]) >= fewest}
        for _, group in groupby(enumerate(shared), lambda pair: pair[1] - pair[0]):  # each stretch with no gap
            starts = [at for _, at in group]
            # Many texts open with the same word, which does not make it a part of what comes before.
            while shared[starts[0]] < EDGE * max(shared[at] for at in starts[:RUN]):
                del starts[0]
            while shared[starts[-1]] < EDGE * max(shared[at] for at in starts[-RUN:]):
                del starts[-1]
            spans.append((starts[0], starts[-1] + RUN))
        found.append([(words, span) for span in spans if any(map(_says, words := text.words[slice(*span)]))])
    return found


def _count_alone(texts: Sequence[Split], found: Sequence[Found], copies: Mapping[Words, int]) -> Counter[Words]:
    """How often each candidate is all that a text says. Of several in such a text, it is the one most often in one."""
    everywhere, bare, choices = Counter[Words](), Counter[Words](), []
    for text, own in zip(texts, found, strict=True):
        everywhere.update(counts := dict.fromkeys(dict(own), copies[text.words]))
        if own and len({at for _, span in own for at in range(*span)}) == len(text.words):
            bare.update(counts)
            choices.append(counts)
    alone = Counter[Words]()
    for counts in choices:
        answer = max(counts, key=lambda words: bare[words] / everywhere[words])
        alone[answer] += counts[answer]
    return alone


def _find_moving(texts: Sequence[Split], found: Sequence[Found]) -> set[Words]:
    """The candidates that open some texts and close others. People wrote those: a tool puts its words in one place."""
    uses, first, last = Counter[Words](), Counter[Words](), Counter[Words]()
    for text, candidates in zip(texts, found, strict=True):
        if len(text.segments) > 1:
            spans = dict(candidates)
            uses.update(spans.keys())
            first.update(words for words, (_, end) in spans.items() if end <= text.segments[0][1])
            last.update(words for words, (start, _) in spans.items() if start >= text.segments[-1][0])
    return {words for words, count in uses.items() if min(first[words], last[words]) >= MIN_MOVED * count}


def _is_an_answer(words: Words, rests: Sequence[Collection[str]], copies_alone: int) -> bool:
    """Whether people also write it with little or nothing else, as they do "Too expensive" or a forwarded headline."""
    is_short = len(words) <= SHORT
    alone = sum(len(rest) < (1 if is_short else MIN_LEFT) for rest in rests)
    most = (MAX_ALONE_IF_SHORT if is_short else MAX_ALONE) * len(rests)
    return alone > MAX_ALONE * len(rests) or copies_alone > max(most, 1)


def _likeness(texts: Sequence[Collection[str]], weights: Mapping[str, float]) -> float:
    """The mean cosine of two of these sets of words."""
    texts, sums = [text for text in texts if text], defaultdict[str, float](float)
    for text in texts[:1000]:
        length = sum(weights[word] ** 2 for word in text) ** 0.5
        for word in text:
            sums[word] += weights[word] / length
    count = min(len(texts), 1000)
    return (sum(value**2 for value in sums.values()) - count) / max(count * (count - 1), 1)
