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
Candidates = list[tuple[Words, Span]]  # the possible passages in one text

RUN_WORDS = 8  # A passage this long is matched anywhere; a shorter one only as a whole line, sentence or label.
MAX_SHORT_WORDS = 4  # A short passage must meet the stricter thresholds below.
MIN_LONG_WORDS = 12  # A long passage is removed even if its texts share a subject.

# A passage must recur in this many distinct texts, and in this share of them.
MIN_TEXTS = 5
MIN_SHARE = 0.003
MIN_SHARE_IF_SHORT = 0.02

# A passage that stands alone in more than this share of its texts is an answer, and stays.
MAX_ALONE_SHARE = 0.3
MAX_ALONE_SHARE_IF_SHORT = 0.02
MIN_OTHER_WORDS = 3  # With fewer other words in its text, a passage that is not short stands alone.

MIN_MOVED_SHARE = 0.1  # A passage stays if it opens this share of its texts, and closes as many.
MIN_CONTINUING_SHARE = 0.9  # A passage ends where fewer than this share of its texts continue with the same words.

# The first group is a word, and the second is the end of a line, a sentence or a label. An address or a link counts as
# one word, as does each Chinese or Japanese character.
_WORD_OR_BOUNDARY = re.compile(
    r"""
      (https?://\S+|[\u3041-\u30ff\u4e00-\u9fff]|[\w@\#][^\W\u3041-\u9fff]*+(?:['’.@-]\w++)*+)
    | (\n|[.!?:\]|]++["')”]*+(?!\S)|[。！？：])
    """,
    re.VERBOSE,
)
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Split:
    """A text split into words, and into segments: its lines, sentences and labels.

    The words are in lower case, with every number as 0, and every link or handle as @.
    """

    words: Words
    segments: list[Span]

    @classmethod
    def of(cls, text: str) -> "Split":
        words, segments, start = list[str](), list[Span](), 0
        for word, _ in (*_WORD_OR_BOUNDARY.findall(_DIGITS.sub("0", text.replace("İ", "i").lower())), ("", "\n")):
            if word:
                words.append("@" if word[0] == "@" or "://" in word else word)
            elif start < len(words):
                segments.append((start, len(words)))
                start = len(words)
        return cls(tuple(words), segments)

    def runs(self) -> dict[int, Words]:
        """Every run of `RUN_WORDS` words, by the index of its first word.

        No run crosses the end of a segment, or a label would take along the words that often follow it.
        """
        return {
            at: self.words[at : at + RUN_WORDS]
            for start, end in self.segments
            for at in range(start, end + 1 - RUN_WORDS)
        }

    def outside(self, spans: Collection[Span]) -> set[str]:
        """The content words that lie outside these spans."""
        covered = {at for span in spans for at in range(*span)}
        return {word for at, word in enumerate(self.words) if at not in covered and _is_content(word)}


@dataclass(frozen=True)
class Passages:
    """The recurring passages that were learnt from a corpus, each as its words."""

    known: frozenset[Words] = frozenset()

    @cached_property
    def _runs(self) -> frozenset[Words]:
        return frozenset(run for words in self.known for run in Split(words, [(0, len(words))]).runs().values())

    def remove(self, text: str) -> tuple[str, list[str]]:
        """Remove the known passages from a text. Return what is left, and each removed stretch on one line."""
        if not self.known:
            return text, []
        split = Split.of(text)
        spans = [span for span in split.segments if split.words[slice(*span)] in self.known]
        spans += [(start, start + RUN_WORDS) for start, run in split.runs().items() if run in self._runs]
        if not spans:
            return text, []
        is_removed = [False] * len(split.words)
        starts = [match.start() for match in _WORD_OR_BOUNDARY.finditer(text) if match[1]]
        if len(starts) != len(is_removed):  # Lower case has changed where the words end.
            return text, []
        for start, end in spans:
            is_removed[start:end] = [True] * (end - start)
        boundaries = [index for index in range(1, len(is_removed)) if is_removed[index] != is_removed[index - 1]]
        # Cuts fall at spaces, so that a word takes along the punctuation that is attached to it.
        cuts = [0, *(_after_gap(text, starts[index - 1], starts[index]) for index in boundaries), len(text)]
        kept, removed = "", []
        for index, cut in zip([0, *boundaries], pairwise(cuts), strict=True):
            part = text[slice(*cut)]
            if is_removed[index]:
                kept += "\n" if "\n" in part else ""
                removed.append(" ".join(part.split()))
            else:
                kept += part
        return kept, removed


def _after_gap(text: str, word: int, following: int) -> int:
    """The offset just after the last space or newline between two words, or else that of the second word."""
    return max(text.rfind(" ", word, following), text.rfind("\n", word, following)) + 1 or following


def learn_passages(copies: Mapping[str, int]) -> Passages:
    """Learn the passages to remove, from a sample's distinct texts and the number of duplicates of each."""
    copies_by_words, splits = Counter[Words](), {}
    for typed, count in copies.items():
        split = Split.of(typed)
        splits[split.words] = split
        copies_by_words[split.words] += count
    texts = list(splits.values())
    candidates = _candidates(texts)
    counts = Counter(words for in_text in candidates for words in {words for words, _ in in_text})
    counts = Counter({words: count for words, count in counts.items() if count >= _min_texts(len(words), len(texts))})

    candidates = [[(words, span) for words, span in in_text if words in counts] for in_text in candidates]
    copies_alone = _count_alone(texts, candidates, copies_by_words)
    remainders = defaultdict[Words, list[set[str]]](list)  # for each candidate, the other words in each of its texts
    for text, in_text in zip(texts, candidates, strict=True):
        # Beside a candidate, another that is under half as common counts as the text's content, and not as boilerplate.
        boilerplate = {
            words: tuple(span for other, span in in_text if 2 * counts[other] >= counts[words])
            for words in dict(in_text)
        }
        other_words = {spans: text.outside(spans) for spans in set(boilerplate.values())}
        for words, spans in boilerplate.items():
            remainders[words].append(other_words[spans])
    if not remainders:
        return Passages()
    moving = _find_moving(texts, candidates)
    frequencies = Counter(chain.from_iterable(set(text.words) for text in texts))
    weights = {word: log(1 + len(texts) / count) for word, count in frequencies.items()}
    usual_similarity = _mean_similarity([set(text.words) for text in texts[:: 1 + len(texts) // 1000]], weights)
    # A candidate whose texts are much more similar than usual is their subject, and so stays unless it is long.
    return Passages(
        frozenset(
            words
            for words, remainder in remainders.items()
            if not _is_an_answer(words, remainder, copies_alone[words])
            and words not in moving
            and (len(words) >= MIN_LONG_WORDS or _mean_similarity(remainder, weights) <= 2 * usual_similarity + 0.02)
        )
    )


def _min_texts(length: int, n_texts: int) -> float:
    """In how many distinct texts a passage of `length` words must recur."""
    return max(MIN_TEXTS, n_texts * (MIN_SHARE_IF_SHORT if length <= MAX_SHORT_WORDS else MIN_SHARE))


def _is_content(word: str) -> bool:
    """Whether a word is more than a number, a link, a handle, a hashtag or a sign of a retweet."""
    return word not in ("0", "@", "rt", "via") and word[0] != "#"


def _candidates(texts: Sequence[Split]) -> list[Candidates]:
    """Each text's possible passages: its segments, and its stretches of runs that recur in enough texts."""
    runs = [text.runs() for text in texts]
    min_texts = _min_texts(RUN_WORDS, len(texts))
    candidates = []
    counts = Counter(chain.from_iterable(set(text_runs.values()) for text_runs in runs))
    for text, text_runs in zip(texts, runs, strict=True):
        spans = list(text.segments)
        recurring = {at: counts[run] for at, run in text_runs.items() if counts[run] >= min_texts}
        for _, group in groupby(enumerate(recurring), lambda pair: pair[1] - pair[0]):  # each stretch with no gap
            starts = [at for _, at in group]
            # Many texts open with the same word, which does not make it a part of what comes before.
            while recurring[starts[0]] < MIN_CONTINUING_SHARE * max(recurring[at] for at in starts[:RUN_WORDS]):
                del starts[0]
            while recurring[starts[-1]] < MIN_CONTINUING_SHARE * max(recurring[at] for at in starts[-RUN_WORDS:]):
                del starts[-1]
            spans.append((starts[0], starts[-1] + RUN_WORDS))
        stretches = [(text.words[slice(*span)], span) for span in spans]
        candidates.append([(words, span) for words, span in stretches if any(map(_is_content, words))])
    return candidates


def _count_alone(
    texts: Sequence[Split], candidates: Sequence[Candidates], copies: Mapping[Words, int]
) -> Counter[Words]:
    """For each candidate, count the texts, duplicates included, in which it stands alone.

    A text that is wholly covered by several candidates counts for the one that most often occurs in such texts.
    """
    in_all_texts, in_covered_texts, choices = Counter[Words](), Counter[Words](), []
    for text, in_text in zip(texts, candidates, strict=True):
        counts = dict.fromkeys(dict(in_text), copies[text.words])
        in_all_texts.update(counts)
        if in_text and len({at for _, span in in_text for at in range(*span)}) == len(text.words):
            in_covered_texts.update(counts)
            choices.append(counts)
    alone = Counter[Words]()
    for counts in choices:
        answer = max(counts, key=lambda words: in_covered_texts[words] / in_all_texts[words])
        alone[answer] += counts[answer]
    return alone


def _find_moving(texts: Sequence[Split], candidates: Sequence[Candidates]) -> set[Words]:
    """The candidates that open some texts and close others. People wrote those: a tool puts its words in one place."""
    uses, opens, closes = Counter[Words](), Counter[Words](), Counter[Words]()
    for text, in_text in zip(texts, candidates, strict=True):
        if len(text.segments) > 1:
            spans = dict(in_text)
            uses.update(spans.keys())
            opens.update(words for words, (_, end) in spans.items() if end <= text.segments[0][1])
            closes.update(words for words, (start, _) in spans.items() if start >= text.segments[-1][0])
    return {words for words, count in uses.items() if min(opens[words], closes[words]) >= MIN_MOVED_SHARE * count}


def _is_an_answer(words: Words, remainders: Sequence[Collection[str]], copies_alone: int) -> bool:
    """Whether people also write a candidate with little or nothing else, as they do "Too expensive" or a headline."""
    is_short = len(words) <= MAX_SHORT_WORDS
    alone = sum(len(remainder) < (1 if is_short else MIN_OTHER_WORDS) for remainder in remainders)
    max_copies_alone = (MAX_ALONE_SHARE_IF_SHORT if is_short else MAX_ALONE_SHARE) * len(remainders)
    return alone > MAX_ALONE_SHARE * len(remainders) or copies_alone > max(max_copies_alone, 1)


def _mean_similarity(texts: Sequence[Collection[str]], weights: Mapping[str, float]) -> float:
    """The mean cosine between pairs of texts, each a set of weighted words. At most 1,000 texts are read."""
    texts, sums = [text for text in texts if text], defaultdict[str, float](float)
    for text in texts[:1000]:
        length = sum(weights[word] ** 2 for word in text) ** 0.5
        for word in text:
            sums[word] += weights[word] / length
    count = min(len(texts), 1000)
    return (sum(value**2 for value in sums.values()) - count) / max(count * (count - 1), 1)
