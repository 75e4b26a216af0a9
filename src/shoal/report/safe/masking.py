"""Mask e-mail addresses, phone numbers, handles and links. The patterns err towards masking too much."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import regex

from shoal.counting.pack.tables import PackTables
from shoal.report.content import CorpusSummary, Findings, RunResult

# Scripts without spaces are left out: their words run straight into an address, and would be masked with it.
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_DOMAIN_LABEL = rf"[{_LETTER}\-]++"
_TOP_LEVEL_DOMAINS = "com|org|net|edu|gov|info|biz|io|co|ly|eu|uk|de|fr|nl|ru|cn|jp|br|au|ca|ch"
_FLAGS = regex.VERSION1 | regex.IGNORECASE

# The order matters, as a link may hold an address, and an address a host, a handle and a number.
# The look-behinds and the limits keep the search linear.
_PATTERNS = [
    ("[link]", regex.compile(r"(?:[a-z]{2,10}://|www\.)[^\s<>\"]+(?<![.,;:!?)'”’])", _FLAGS)),
    (
        "[e-mail]",
        regex.compile(rf"{_LETTER}[{_LETTER}._%+'\-]{{0,63}}+[@＠]{_DOMAIN_LABEL}(?:\.{_DOMAIN_LABEL})++", _FLAGS),
    ),
    ("[handle]", regex.compile(r"[@＠]\w++(?:[.\-]\w++)*+", _FLAGS)),
    (
        "[link]",
        regex.compile(
            rf"(?<![{_LETTER}\-])(?:{_DOMAIN_LABEL}\.){{1,6}}"
            rf"(?:(?:[a-z]{{2,10}}(?::\d+)?/|(?:{_TOP_LEVEL_DOMAINS})\?)[^\s<>\"]+(?<![.,;:!?)'”’])|(?:{_TOP_LEVEL_DOMAINS})(?!{_LETTER}))",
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
    """Replace each link, e-mail address, handle and long number with a placeholder. Dates are kept."""
    if _SIGN_OF_ADDRESS.search(text):
        for stand_in, pattern in _PATTERNS:
            text = pattern.sub(stand_in, text)
    return _NUMBER.sub(lambda number: number[0] if _DATE.fullmatch(number[0]) else "[number]", text)


def mask_id(text: str) -> str:
    """Mask an id. Many ids are long numbers, so a number is masked only if it starts as a phone number does."""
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
    """Copies of a corpus and its runs, with every text, name and value masked."""
    quoted = [text for run in runs for text in _quotations(run)]
    texts = _mask_all(corpus.sample.texts)
    # Keywords and names may hold words taken from an address, which no pattern would match.
    hidden = hidden_words([*corpus.sample.texts, *quoted], [*texts, *_mask_all(quoted)])
    skipped = dict.fromkeys(_mask_all(corpus.skipped), 0)
    for reason, rows in corpus.skipped.items():
        skipped[mask(reason)] += rows
    tables = [run.findings.counts for run in runs] + [run.findings.pack.figures for run in runs if run.findings.pack]
    sliced = [value for table in tables for value in table["value"].dropna().unique()]
    values = _masked_apart([*sliced, *(cell for cells in corpus.sample.columns.values() for cell in cells)])
    columns = {mask(name): [values[cell] for cell in cells] for name, cells in corpus.sample.columns.items()}
    corpus = replace(
        corpus,
        skipped=skipped,
        remarks=_mask_all(corpus.remarks),
        removed=[replace(removal, passage=removal.passage and mask(removal.passage)) for removal in corpus.removed],
        columns=_mask_all(corpus.columns),
        sample=replace(corpus.sample, texts=texts, columns=columns, ids=list(map(mask_id, corpus.sample.ids))),
        label_of=corpus.label_of.map(mask, na_action="ignore").astype("category"),
    )
    return corpus, [_run(run, hidden, values) for run in runs]


def _masked_apart(values: Iterable[str]) -> dict[str, str]:
    """Map each --by value to its masked form. Values that become equal are numbered, to keep their counts apart."""
    alike = defaultdict[str, list[str]](list)
    for value in dict.fromkeys(values):
        alike[mask(value)].append(value)
    return {
        value: f"{masked} {number}" if len(originals) > 1 else masked
        for masked, originals in alike.items()
        for number, value in enumerate(originals, start=1)
    }


def _quotations(run: RunResult) -> Iterator[str]:
    """Every example and quotation that a run shows."""
    for texts in (*run.clusters["examples"], *run.clusters["borderline"], *run.findings.themes["examples"]):
        yield from texts
    for quoted in run.findings.tallies["quotations"]:
        yield from (one["before"] + one["words"] + one["after"] for one in quoted)


def _run(run: RunResult, hidden: set[str], values: Mapping[str, str]) -> RunResult:
    """Mask a run. The `hidden` words are taken out of its names and keywords too."""

    def name(phrase: str) -> str:
        return WORD.sub(lambda word: "…" if word[0].lower() in hidden else word[0], mask(phrase))

    def keywords(words: Iterable[str]) -> list[str]:
        return [word for word in words if mask(word) == word and not words_of(word) & hidden]

    clusters = _apply(run.clusters, name=name, keywords=keywords, examples=_mask_all, borderline=_mask_all)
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
        themes=_apply(findings.themes, name=name, examples=_mask_all),
        points=_apply(findings.points, wording=name),
        candidates=_apply(findings.candidates, text=mask),
        unapplied_edits=_mask_all(findings.unapplied_edits),
        naming=_mask_all(findings.naming),
        codes=_apply(findings.codes, code=mask, theme=mask),
        coding={**findings.coding, "notes": _mask_all(findings.coding.get("notes", ()))},
        where=_mask_all(findings.where),
        counts=_apply(findings.counts, column=mask, value=values.get),
        shifts=_apply(findings.shifts, mix_column=mask, mix_value=values.get),
        bursts=_apply(findings.bursts, mix_column=mask, mix_value=values.get),
        weight=findings.weight and mask(findings.weight),
        missing=_mask_all(findings.missing),
        unusual=_apply(findings.unusual, text=mask),
        tallies=_apply(findings.tallies, quotations=lambda quoted: [_masked_quotation(one) for one in quoted]),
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


def _masked_quotation(quotation: Mapping[str, str]) -> dict[str, str]:
    """Mask a quotation. If an address crosses an end of the highlighted words, the highlight is dropped."""
    pieces = {piece: mask(quotation[piece]) for piece in ("before", "words", "after")}
    whole = mask("".join(quotation[piece] for piece in pieces))
    return {
        **quotation,
        **(pieces if "".join(pieces.values()) == whole else {"before": "", "words": whole, "after": ""}),
    }


def _shading(shadings: Sequence[Any], texts: Sequence[str]) -> list[Any]:
    """Mask the shaded examples. An address may span pieces and sentences, so a text with one loses its shading."""
    return [
        shading if mask(text) == text else [{"weight": 0.0, "pieces": [{"text": mask(text), "weight": 0.0}]}]
        for shading, text in zip(shadings, texts, strict=False)
    ]


def _mask_all(texts: Iterable[str]) -> list[str]:
    return [mask(text) for text in texts]


def _apply(table: pd.DataFrame, **functions: Callable[[Any], Any]) -> pd.DataFrame:
    """A copy of a table, with each named column mapped through its function."""
    if table.empty:
        return table.copy()
    return table.assign(
        **{column: table[column].map(function, na_action="ignore") for column, function in functions.items()}
    )
