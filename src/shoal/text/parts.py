"""Cut a text into the parts that may each be about something else, and find them in the text as typed."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from shoal.text.words import plain_text, split_sentences

Span = tuple[int, int]  # character offsets: the start, and one past the end

MIN_WORDS_TO_CUT_AT_PAUSE = 6  # A shorter sentence is cut only at a contrast.
MIN_WORDS_TO_CUT_AT_CONNECTIVE = 14
MAX_PARTS = 30

# Where a sentence may be cut, from the strongest break to the weakest.
_CONTRAST = regex.compile(
    r"[;；]|\s[-–—]\s|,?\s(?=(?:but|however|although|though|whereas|except|aber|jedoch|mais|pero|maar|mas|но)\b)|(?=但是)",
    regex.IGNORECASE,
)
_PAUSE = regex.compile(r",(?!\d|[^()]{0,40}\))|，|\.{2,}|//|\s(?=(?:and|und|et)\s|&\s)", regex.IGNORECASE)
_PAUSE_OR_CONNECTIVE = regex.compile(
    rf"{_PAUSE.pattern}|\s(?=(?:because|when|while|after|before|so|which|with|plus|also|until|if|since)\s)|\s\(|:\s",
    regex.IGNORECASE,
)
_ANY_CUT = regex.compile(rf"[.!?…؟।。！？\n]\s*\S|{_CONTRAST.pattern}|{_PAUSE_OR_CONNECTIVE.pattern}", regex.IGNORECASE)
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{L}[\p{L}\p{M}'’]*")
_EDGES = regex.compile(
    r"^(?:[\s,;:；，./\-–—&]|(?:and|but|und|aber|et|mais)\b)*(.*?)[\s,;；，/\-–—]*$", regex.S | regex.I
)
_LINK = regex.compile(r"(?:https?://|www\.)\S+(?<![.,;!?])")
_ALPHANUMERIC_RUN = regex.compile(r"\w+")


@lru_cache(maxsize=2**14)  # Mentions and points each ask twice: to learn from a sample, and for every text.
def split_parts(text: str) -> tuple[Span, ...]:
    """The spans of a text's parts, or none if it has only one part.

    Each sentence is cut at a contrast, such as "but". A longer one is also cut at a pause, such as a comma or "and",
    and a long one at a connective, such as "because".
    """
    text = _LINK.sub(lambda link: "_" * len(link[0]), text)  # A link is never cut, and adds no words.
    if not _ANY_CUT.search(text):
        return ()
    spans, start = list[Span](), 0
    for sentence in split_sentences(text):
        n_words = _count_words(sentence)
        end = start + len(sentence)
        for clause in _cut(text, (start, end), _CONTRAST):
            if n_words >= MIN_WORDS_TO_CUT_AT_CONNECTIVE:
                spans += _cut(text, clause, _PAUSE_OR_CONNECTIVE)
            elif n_words >= MIN_WORDS_TO_CUT_AT_PAUSE:
                spans += _cut(text, clause, _PAUSE)
            else:
                spans.append(clause)
        start = end
    spans = [_trimmed(text, span) for span in spans if _count_words(plain_text(text[slice(*span)]))]
    if len(spans) > MAX_PARTS:
        step = -(-len(spans) // MAX_PARTS)
        spans = [(spans[at][0], spans[at : at + step][-1][1]) for at in range(0, len(spans), step)]
    return tuple(spans) if len(spans) > 1 else ()


def clause_around(text: str, span: Span) -> Span:
    """Widen a span on each side to the nearest sentence boundary or contrast, such as "but"."""
    ends = list(accumulate(map(len, split_sentences(text)), initial=0))
    cuts = [start for sentence in pairwise(ends) for start, _ in _cut(text, sentence, _CONTRAST)]
    before, after = [cut for cut in cuts if cut <= span[0]], [cut for cut in cuts if cut >= span[1]]
    return max(before, default=0), min(after, default=len(text))


def _cut(text: str, span: Span, pattern: regex.Pattern[str]) -> list[Span]:
    """Cut a span at each match of the pattern that has a word before it and at least two after it."""
    cuts = [span[0]]
    for gap in pattern.finditer(text, *span):
        # Each side is read only so far, which keeps a text of a thousand commas quick.
        before = text[max(cuts[-1], gap.start() - 99) : gap.start()]
        after = text[gap.end() : min(span[1], gap.end() + 99)]
        if _count_words(before) and _count_words(after) > 1:
            cuts.append(gap.start())
    return list(pairwise([*cuts, span[1]]))


def _count_words(text: str) -> int:
    return len(_WORD.findall(text))


def _trimmed(text: str, span: Span) -> Span:
    """A span without the punctuation at its edges, or a conjunction at its start."""
    core = _EDGES.match(text[slice(*span)])
    return (span[0] + core.start(1), span[0] + core.end(1)) if core and core[1] else span


def spans_as_typed(typed: str, cleaned: str, spans: Sequence[Span]) -> list[Span]:
    """Map spans of the cleaned text to spans of the text as typed.

    A span that had markup inside it runs from its first word to its last.
    """
    if typed == cleaned:
        return list(spans)
    typed_spans, search_from = [], 0
    for start, end in spans:
        if (offset := typed.find(cleaned[start:end], search_from)) >= 0:
            typed_spans.append((offset, offset + end - start))
        else:
            typed_spans.append(_locate_by_words(typed, _ALPHANUMERIC_RUN.findall(cleaned[start:end]), search_from))
        search_from = typed_spans[-1][0]
    return typed_spans


def _locate_by_words(typed: str, words: Sequence[str], search_from: int) -> Span:
    """The span of the typed text that has these words in order, or the whole text if it has none of them.

    The search goes forwards to the last word and then back, as removed text before the span may hold the first too.
    """
    end, present = search_from, []
    for word in words:
        if (offset := typed.find(word, end)) >= 0:
            end = offset + len(word)
            present.append(word)
    start = end
    for word in reversed(present):
        start = typed.rfind(word, search_from, start)
    return (start, end) if present else (0, len(typed))
