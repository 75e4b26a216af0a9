"""Find the runs of words that several people wrote, and that read as a statement."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shoal.text.phrases import DETERMINERS, NOT, TOO, VAGUE, find_clauses, in_usual_case, is_uncut, terms_of
from shoal.text.vocabulary import Tokenizer

MAX_WORDS, MAX_CHARACTERS = 10, 70
MIN_PEOPLE = 2
# A clause that opens with one of these leans on another.
_LINKS = """and but or so because as if when while which that with without to of for from at in on by about than then
    also although though however especially until since after before even just only plus like including he she him her
    between into out over under against during through towards via
    is are was were has had been be should
    und aber oder weil dass wenn die der das mit et mais ou parce que qui avec y pero"""
LINKS = frozenset(_LINKS.split())
_OPEN_ENDS = (LINKS | DETERMINERS) - {"it", "this", "in", "on", "him", "her"}
JOINTS = frozenset(["and", "but", "because", "so", "as", "which", "when", "if", "und", "aber", "et", "mais"])

Words = tuple[str, ...]
Use = tuple[int, int]  # a clause, and the place in it of the first word


@dataclass(frozen=True)
class Statement:
    wording: str
    words: Words
    places: list[int]  # of the passages that have it
    fluency: float  # from 0 to 1: how well it stands alone


def shared_statements(passages: Sequence[str], people: Sequence[int], tokenizer: Tokenizer) -> list[Statement]:
    """`people` has the author of each passage. Runs grow a word at a time, for as long as two people share them."""
    clauses = [(place, *clause) for place, passage in enumerate(passages) for clause in find_clauses(passage)]
    uses: list[Use] = [(at, first) for at, clause in enumerate(clauses) for first in range(len(clause[2]))]
    statements = []
    for length in range(1, MAX_WORDS + 1):
        runs = defaultdict[Words, list[Use]](list)
        for at, first in uses:
            if len(words := clauses[at][2][first : first + length]) == length:
                runs[tuple(words)].append((at, first))
        uses = []
        for run, own in runs.items():
            if len(own) < MIN_PEOPLE or len({people[clauses[at][0]] for at, _ in own}) < MIN_PEOPLE:
                continue
            uses += own
            around = [(clauses[at][2][:first], clauses[at][2][first + length :]) for at, first in own]
            if fluency := _fluency(run, around, tokenizer):
                spans = ((clauses[at][1], clauses[at][3][first : first + length]) for at, first in own)
                spelt = [text[one[0][0] : one[-1][1]] for text, one in spans if is_uncut(text, one[0][0], one[-1][1])]
                if (
                    len(spelt) >= MIN_PEOPLE
                    and len(wording := _usual(spelt)) <= MAX_CHARACTERS
                    and not wording.endswith("'s")
                ):
                    statements.append(Statement(wording, run, sorted({clauses[at][0] for at, _ in own}), fluency))
    return statements


def _fluency(run: Words, around: Sequence[tuple[list[str], list[str]]], tokenizer: Tokenizer) -> float:
    """High if people wrote it as a whole clause. `around` has the words before and after each use."""
    terms = terms_of(run, tokenizer)
    content = sum(bool(term) and word not in VAGUE for word, term in zip(run, terms, strict=True))
    if (
        run[0] in LINKS
        or run[-1] in _OPEN_ENDS
        or terms[-1] == TOO
        or content <= sum(term in (NOT, TOO) for term in terms)
    ):
        return 0
    opens = [not before or before[-1] in JOINTS for before, _ in around]
    closes = [not after or after[0] in JOINTS for _, after in around]
    whole = sum(not before and not after for before, after in around)
    if len(run) == 1:  # A bare subject, such as "Ebola", is better than no point.
        return 0.1
    if whole and sum(closes) >= len(around) / 8:
        fluency = 1.0 if whole > 1 else 0.8
    elif not terms[-1] or run[-1] in VAGUE or terms[-1] == NOT or content < 2 or sum(closes) < len(around) / 4:
        return 0
    elif any(opens):
        fluency = 0.6
    else:
        fluency = 0.4 * bool(terms[0] and run[0] not in VAGUE)
    return fluency * (0.5, 0.85, 1)[min(content, 3) - 1] * (0.8 if len(run) == 2 else 1)


def _usual(spellings: Sequence[str]) -> str:
    """The commonest spelling, and of those the one with fewest capitals, with a capital to start."""
    counts = Counter(
        " ".join(one.lower().split()) if one.isupper() and " " in one else " ".join(one.split()) for one in spellings
    )
    wording = max(counts, key=lambda one: (counts[one], -sum(map(str.isupper, one[1:])), "'" in one))
    wording = in_usual_case(wording)
    wording = " ".join("I" + word[1:] if word.partition("'")[0] == "i" else word for word in wording.split(" "))
    return wording[0].upper() + wording[1:] if wording.split(" ")[0].islower() else wording
