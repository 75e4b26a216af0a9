"""Find statements: runs of words that several people wrote, and that make sense on their own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shoal.text.phrases import DETERMINERS, NOT, TOO, VAGUE, find_clauses, in_usual_case, is_uncut, terms_of
from shoal.text.vocabulary import Tokenizer

MAX_WORDS = 10
MAX_CHARACTERS = 70
MIN_PEOPLE = 2  # who must have written the same words
# A run that opens with one of these words depends on another clause.
_LINKING = """and but or so because as if when while which that with without to of for from at in on by about than then
    also although though however especially until since after before even just only plus like including he she him her
    between into out over under against during through towards via
    is are was were has had been be should
    und aber oder weil dass wenn die der das mit et mais ou parce que qui avec y pero"""
LINKING_WORDS = frozenset(_LINKING.split())
_DANGLING_ENDINGS = (LINKING_WORDS | DETERMINERS) - {"it", "this", "in", "on", "him", "her"}
CONJUNCTIONS = frozenset(["and", "but", "because", "so", "as", "which", "when", "if", "und", "aber", "et", "mais"])

Words = tuple[str, ...]
Occurrence = tuple[int, int]  # the index of a clause, and that of the run's first word in it


@dataclass(frozen=True)
class Statement:
    """A run of words that several people wrote, in its commonest spelling."""

    wording: str
    words: Words
    places: list[int]  # the indices of the passages that have it
    fluency: float  # from 0 to 1: how well it stands alone


def shared_statements(passages: Sequence[str], people: Sequence[int], tokenizer: Tokenizer) -> list[Statement]:
    """Find the statements that at least two people wrote. `people` has the author of each passage.

    Runs grow a word at a time, for as long as two people share them.
    """
    # Each clause is (its passage's index, its text, its words, their spans).
    clauses = [(row, *clause) for row, passage in enumerate(passages) for clause in find_clauses(passage)]
    extendable: list[Occurrence] = [
        (index, first) for index, clause in enumerate(clauses) for first in range(len(clause[2]))
    ]
    statements = []
    for length in range(1, MAX_WORDS + 1):
        runs = defaultdict[Words, list[Occurrence]](list)
        for index, first in extendable:
            if len(words := clauses[index][2][first : first + length]) == length:
                runs[tuple(words)].append((index, first))
        extendable = []
        for run, occurrences in runs.items():
            if (
                len(occurrences) < MIN_PEOPLE
                or len({people[clauses[index][0]] for index, _ in occurrences}) < MIN_PEOPLE
            ):
                continue
            extendable += occurrences
            contexts = [
                (clauses[index][2][:first], clauses[index][2][first + length :]) for index, first in occurrences
            ]
            fluency = _fluency(run, contexts, tokenizer)
            if not fluency:
                continue
            spellings = []
            for index, first in occurrences:
                _, text, _, spans = clauses[index]
                start, end = spans[first][0], spans[first + length - 1][1]
                if is_uncut(text, start, end):
                    spellings.append(text[start:end])
            if len(spellings) < MIN_PEOPLE:
                continue
            wording = _commonest_spelling(spellings)
            if len(wording) <= MAX_CHARACTERS and not wording.endswith("'s"):
                statements.append(
                    Statement(wording, run, sorted({clauses[index][0] for index, _ in occurrences}), fluency)
                )
    return statements


def _fluency(run: Words, contexts: Sequence[tuple[list[str], list[str]]], tokenizer: Tokenizer) -> float:
    """Score from 0 to 1 how well a run of words stands alone. It is highest if people wrote it as a whole clause.

    `contexts` has the words before and after each occurrence.
    """
    terms = terms_of(run, tokenizer)
    n_content_words = sum(bool(term) and word not in VAGUE for word, term in zip(run, terms, strict=True))
    if (
        run[0] in LINKING_WORDS
        or run[-1] in _DANGLING_ENDINGS
        or terms[-1] == TOO
        or n_content_words <= sum(term in (NOT, TOO) for term in terms)
    ):
        return 0
    opens_clause = [not before or before[-1] in CONJUNCTIONS for before, _ in contexts]
    closes_clause = [not after or after[0] in CONJUNCTIONS for _, after in contexts]
    n_whole_clauses = sum(not before and not after for before, after in contexts)
    if len(run) == 1:  # A bare subject, such as "Ebola", is better than no point.
        return 0.1
    if n_whole_clauses and sum(closes_clause) >= len(contexts) / 8:
        fluency = 1.0 if n_whole_clauses > 1 else 0.8
    elif (
        not terms[-1]
        or run[-1] in VAGUE
        or terms[-1] == NOT
        or n_content_words < 2
        or sum(closes_clause) < len(contexts) / 4
    ):
        return 0
    elif any(opens_clause):
        fluency = 0.6
    else:
        fluency = 0.4 * bool(terms[0] and run[0] not in VAGUE)
    return fluency * (0.5, 0.85, 1)[min(n_content_words, 3) - 1] * (0.8 if len(run) == 2 else 1)


def _commonest_spelling(spellings: Sequence[str]) -> str:
    """The commonest spelling, with a capital to start. A tie goes to the one with the fewest capitals."""
    counts = Counter(
        " ".join(spelling.lower().split()) if spelling.isupper() and " " in spelling else " ".join(spelling.split())
        for spelling in spellings
    )
    wording = max(
        counts, key=lambda spelling: (counts[spelling], -sum(map(str.isupper, spelling[1:])), "'" in spelling)
    )
    wording = in_usual_case(wording)
    wording = " ".join("I" + word[1:] if word.partition("'")[0] == "i" else word for word in wording.split(" "))
    return wording[0].upper() + wording[1:] if wording.split(" ")[0].islower() else wording
