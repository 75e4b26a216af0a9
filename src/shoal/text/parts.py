"""Cut a text into the parts that may each be about something else, and find them in the text as typed."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from shoal.text.words import plain_text, split_sentences

Span = tuple[int, int]

SHORT, LONG = 6, 14  # the words from which a sentence is cut at its pauses, and at its joints too
MAX_PARTS = 30

_TURN = regex.compile(
    r"[;；]|\s[-–—]\s|,?\s(?=(?:but|however|although|though|whereas|except|aber|jedoch|mais|pero|maar|mas|но)\b)|(?=但是)",
    regex.IGNORECASE,
)
_PAUSE = regex.compile(r",(?!\d|[^()]{0,40}\))|，|\.{2,}|//|\s(?=(?:and|und|et)\s|&\s)", regex.IGNORECASE)
_JOINT = regex.compile(
    rf"{_PAUSE.pattern}|\s(?=(?:because|when|while|after|before|so|which|with|plus|also|until|if|since)\s)|\s\(|:\s",
    regex.IGNORECASE,
)
_ANY_CUT = regex.compile(rf"[.!?…؟।。！？\n]\s*\S|{_TURN.pattern}|{_JOINT.pattern}", regex.IGNORECASE)
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{L}[\p{L}\p{M}'’]*")
_EDGES = regex.compile(
    r"^(?:[\s,;:；，./\-–—&]|(?:and|but|und|aber|et|mais)\b)*(.*?)[\s,;；，/\-–—]*$", regex.S | regex.I
)
_LINK = regex.compile(r"(?:https?://|www\.)\S+(?<![.,;!?])")
_PIECE = regex.compile(r"\w+")


@lru_cache(maxsize=2**14)  # Mentions and points each ask twice: to learn from a sample, and for every text.
def split_parts(text: str) -> tuple[Span, ...]:
    """Sentences, cut where they turn and, if they are long, where they pause. Empty for a text of one part."""
    text = _LINK.sub(lambda link: "_" * len(link[0]), text)  # A link is never cut, and is no words.
    if not _ANY_CUT.search(text):
        return ()
    spans, start = list[Span](), 0
    for sentence in split_sentences(text):
        words = _words(sentence)
        for clause in _cut(text, (start, start := start + len(sentence)), _TURN):
            spans += _cut(text, clause, _JOINT if words >= LONG else _PAUSE) if words >= SHORT else [clause]
    spans = [_trimmed(text, span) for span in spans if _words(plain_text(text[slice(*span)]))]
    if len(spans) > MAX_PARTS:
        step = -(-len(spans) // MAX_PARTS)
        spans = [(spans[at][0], spans[at : at + step][-1][1]) for at in range(0, len(spans), step)]
    return tuple(spans) if len(spans) > 1 else ()


def clause_around(text: str, span: Span) -> Span:
    """The span, widened to the ends of its sentences, or to where they turn."""
    ends = list(accumulate(map(len, split_sentences(text)), initial=0))
    cuts = [start for sentence in pairwise(ends) for start, _ in _cut(text, sentence, _TURN)]
    before, after = [cut for cut in cuts if cut <= span[0]], [cut for cut in cuts if cut >= span[1]]
    return max(before, default=0), min(after, default=len(text))


def _cut(text: str, span: Span, pattern: regex.Pattern[str]) -> list[Span]:
    cuts = [span[0]]
    for gap in pattern.finditer(text, *span):
        # Each side is read only so far, which keeps a text of a thousand commas quick.
        before = text[max(cuts[-1], gap.start() - 99) : gap.start()]
        after = text[gap.end() : min(span[1], gap.end() + 99)]
        if _words(before) and _words(after) > 1:
            cuts.append(gap.start())
    return list(pairwise([*cuts, span[1]]))


def _words(text: str) -> int:
    return len(_WORD.findall(text))


def _trimmed(text: str, span: Span) -> Span:
    core = _EDGES.match(text[slice(*span)])
    return (span[0] + core.start(1), span[0] + core.end(1)) if core and core[1] else span


def spans_as_typed(typed: str, cleaned: str, spans: Sequence[Span]) -> list[Span]:
    """Where spans of the cleaned text are. One with markup inside runs from its first word to its last."""
    if typed == cleaned:
        return list(spans)
    found, after = [], 0
    for start, end in spans:
        if (at := typed.find(cleaned[start:end], after)) >= 0:
            found.append((at, at + end - start))
        else:
            found.append(_by_words(typed, _PIECE.findall(cleaned[start:end]), after))
        after = found[-1][0]
    return found


def _by_words(typed: str, words: Sequence[str], after: int) -> Span:
    """Forwards to where the words end, and then back, as a wrapper before them may hold the first of them too."""
    end, present = after, []
    for word in words:
        if (at := typed.find(word, end)) >= 0:
            end = at + len(word)
            present.append(word)
    start = end
    for word in reversed(present):
        start = typed.rfind(word, after, start)
    return (start, end) if present else (0, len(typed))
