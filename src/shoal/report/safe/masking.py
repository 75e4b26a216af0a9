"""Mask e-mail addresses, phone numbers, handles and links. In doubt, a pattern takes too much."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import regex

from shoal.counting.pack.tables import PackTables
from shoal.report.content import CorpusSummary, Findings, RunResult

# A script without spaces runs straight into an address, and would be masked with it.
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_LABEL = rf"[{_LETTER}\-]++"
_ENDINGS = "com|org|net|edu|gov|info|biz|io|co|ly|eu|uk|de|fr|nl|ru|cn|jp|br|au|ca|ch"
_FLAGS = regex.VERSION1 | regex.IGNORECASE

# In this order, as a link may hold an address, and an address a host, a handle and a number.
# The look-behinds and the limits keep the search linear.
_PATTERNS = [
    ("[link]", regex.compile(r"(?:[a-z]{2,10}://|www\.)[^\s<>\"]+(?<![.,;:!?)'”’])", _FLAGS)),
    ("[e-mail]", regex.compile(rf"{_LETTER}[{_LETTER}._%+'\-]{{0,63}}+[@＠]{_LABEL}(?:\.{_LABEL})++", _FLAGS)),
    ("[handle]", regex.compile(r"[@＠]\w++(?:[.\-]\w++)*+", _FLAGS)),
    (
        "[link]",
        regex.compile(
            rf"(?<![{_LETTER}\-])(?:{_LABEL}\.){{1,6}}"
            rf"(?:(?:[a-z]{{2,10}}(?::\d+)?/|(?:{_ENDINGS})\?)[^\s<>\"]+(?<![.,;:!?)'”’])|(?:{_ENDINGS})(?!{_LETTER}))",
            _FLAGS,
        ),
    ),
]
_SIGN_OF_ADDRESS = regex.compile(r"[@＠]|://|\.\w")  # Most texts have none, which is much quicker to see.
_NUMBER = regex.compile(r"\+?\(?\d(?:[\s\p{Pd}()./]{0,3}\d){6,}+")
_YEAR, _DAY_AND_MONTH = r"(?:19|20)\d\d", r"\d\d?[-./]\d\d?"
_DATE = regex.compile(
    rf"\(?(?:(?:{_YEAR}[-./]{_DAY_AND_MONTH}|{_DAY_AND_MONTH}[-./]{_YEAR})(?:\s\d\d?)?|{_YEAR}\s?[\p{{Pd}}/]\s?{_YEAR})"
)
_PHONE = regex.compile(r"(?:\+|\(?0[1-9])[\d\s\p{Pd}()./]{7,}")
WORD = regex.compile(rf"{_LETTER}+|\p{{L}}", regex.VERSION1)


def mask(text: str) -> str:
    if _SIGN_OF_ADDRESS.search(text):
        for stand_in, pattern in _PATTERNS:
            text = pattern.sub(stand_in, text)
    return _NUMBER.sub(lambda number: number[0] if _DATE.fullmatch(number[0]) else "[number]", text)


def mask_id(text: str) -> str:
    """A long number is what many ids are, so one is masked only if it starts as a phone number does."""
    return mask(text) if _SIGN_OF_ADDRESS.search(text) or _PHONE.fullmatch(text) else text


def words_of(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def hidden_words(texts: Iterable[str], masked: Iterable[str]) -> set[str]:
    """The words that masking has taken from every text that had them, such as a surname in an address."""
    pairs = list(zip(texts, masked, strict=True))
    hidden = {word for text, left in pairs if text != left for word in words_of(text)}
    for _, left in pairs if hidden else ():
        hidden -= words_of(left)
    return hidden


def masked(corpus: CorpusSummary, runs: Sequence[RunResult]) -> tuple[CorpusSummary, list[RunResult]]:
    """A corpus and its runs."""
    quoted = [text for run in runs for text in _quotations(run)]
    texts = _each(corpus.sample.texts)
    # Keywords and names are made of words, in which no pattern can see the address that they came from.
    hidden = hidden_words([*corpus.sample.texts, *quoted], [*texts, *_each(quoted)])
    skipped = dict.fromkeys(_each(corpus.skipped), 0)
    for reason, rows in corpus.skipped.items():
        skipped[mask(reason)] += rows
    tables = [run.findings.counts for run in runs] + [run.findings.pack.figures for run in runs if run.findings.pack]
    sliced = [value for table in tables for value in table["value"].dropna().unique()]
    values = _masked_apart([*sliced, *(cell for cells in corpus.sample.columns.values() for cell in cells)])
    columns = {mask(name): [values[cell] for cell in cells] for name, cells in corpus.sample.columns.items()}
    corpus = replace(
        corpus,
        skipped=skipped,
        remarks=_each(corpus.remarks),
        removed=[replace(one, passage=one.passage and mask(one.passage)) for one in corpus.removed],
        columns=_each(corpus.columns),
        sample=replace(corpus.sample, texts=texts, columns=columns, ids=list(map(mask_id, corpus.sample.ids))),
        label_of=corpus.label_of.map(mask, na_action="ignore").astype("category"),
    )
    return corpus, [_run(run, hidden, values) for run in runs]


def _masked_apart(values: Iterable[str]) -> dict[str, str]:
    """Each value of the --by columns, masked. Those that are then equal get a number, as each has its counts."""
    alike = defaultdict[str, list[str]](list)
    for value in dict.fromkeys(values):
        alike[mask(value)].append(value)
    return {
        value: f"{masked} {number}" if len(own) > 1 else masked
        for masked, own in alike.items()
        for number, value in enumerate(own, start=1)
    }


def _quotations(run: RunResult) -> Iterator[str]:
    for texts in (*run.clusters["examples"], *run.clusters["borderline"], *run.findings.themes["examples"]):
        yield from texts
    for quoted in run.findings.tallies["quotations"]:
        yield from (one["before"] + one["words"] + one["after"] for one in quoted)


def _run(run: RunResult, hidden: set[str], values: Mapping[str, str]) -> RunResult:
    def name(phrase: str) -> str:
        return WORD.sub(lambda word: "…" if word[0].lower() in hidden else word[0], mask(phrase))

    def keywords(words: Iterable[str]) -> list[str]:
        return [word for word in words if mask(word) == word and not words_of(word) & hidden]

    clusters = _apply(run.clusters, name=name, keywords=keywords, examples=_each, borderline=_each)
    if "shading" in clusters:
        columns = (run.clusters[column] for column in ("shading", "examples", "borderline"))
        clusters["shading"] = [_shading(each, [*typical, *rest]) for each, typical, rest in zip(*columns, strict=True)]
    return replace(
        run,
        clusters=clusters,
        since=run.since and mask(run.since),
        changes=_apply(run.changes, name=name),
        closest_words=_apply(run.closest_words, words=keywords),
        findings=_findings(run.findings, name, values),
    )


def _findings(findings: Findings, name: Callable[[str], str], values: Mapping[str, str]) -> Findings:
    return replace(
        findings,
        themes=_apply(findings.themes, name=name, examples=_each),
        points=_apply(findings.points, wording=name),
        candidates=_apply(findings.candidates, text=mask),
        unapplied_edits=_each(findings.unapplied_edits),
        naming=_each(findings.naming),
        codes=_apply(findings.codes, code=mask, theme=mask),
        coding={**findings.coding, "notes": _each(findings.coding.get("notes", ()))},
        where=_each(findings.where),
        counts=_apply(findings.counts, column=mask, value=values.get),
        shifts=_apply(findings.shifts, mix_column=mask, mix_value=values.get),
        bursts=_apply(findings.bursts, mix_column=mask, mix_value=values.get),
        weight=findings.weight and mask(findings.weight),
        missing=_each(findings.missing),
        unusual=_apply(findings.unusual, text=mask),
        tallies=_apply(findings.tallies, quotations=lambda quoted: [_marked(one) for one in quoted]),
        summaries={group: name(summary) for group, summary in findings.summaries.items()},
        pack=findings.pack and _pack(findings.pack, name, values),
    )


def _pack(pack: PackTables, name: Callable[[str], str], values: Mapping[str, str]) -> PackTables:
    scale = pack.about["scale"]
    scale = scale and {key: mask(value) if isinstance(value, str) else value for key, value in scale.items()}
    return PackTables(
        _apply(pack.lines, name=name, quote=mask, mix_column=mask, mix_value=values.get),
        _apply(pack.figures, column=mask, value=values.get),
        _apply(pack.drivers, name=name),
        pack.about | {"scale": scale},
    )


def _marked(quotation: Mapping[str, str]) -> dict[str, str]:
    """An address that runs across an end of the marked words takes the mark away."""
    pieces = {piece: mask(quotation[piece]) for piece in ("before", "words", "after")}
    whole = mask("".join(quotation[piece] for piece in pieces))
    return {
        **quotation,
        **(pieces if "".join(pieces.values()) == whole else {"before": "", "words": whole, "after": ""}),
    }


def _shading(shadings: Sequence[Any], texts: Sequence[str]) -> list[Any]:
    """An address may span pieces and sentences, so a text with one loses its shading."""
    return [
        shading if mask(text) == text else [{"weight": 0.0, "pieces": [{"text": mask(text), "weight": 0.0}]}]
        for shading, text in zip(shadings, texts, strict=False)
    ]


def _each(texts: Iterable[str]) -> list[str]:
    return [mask(text) for text in texts]


def _apply(table: pd.DataFrame, **functions: Callable[[Any], Any]) -> pd.DataFrame:
    if table.empty:
        return table.copy()
    return table.assign(**{column: table[column].map(each, na_action="ignore") for column, each in functions.items()})
