"""A codebook: what its entries may say, and which code a person's spelling means."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

from shoal.corpora.files.columns import fold
from shoal.corpora.files.options import NO, YES
from shoal.corpora.notes import printable
from shoal.errors import ShoalError, did_you_mean
from shoal.text.keywords import check_keyword, keyword_rule

MAX_CODES, LONGEST_NAME, MAX_EXAMPLES = 500, 200, 2000
SEPARATOR, NO_CODE = ";", ("none", "")  # The key of "-" is empty.
LISTS = ("examples", "keywords", "formerly")
FIELDS = ("name", "description", "theme", *LISTS, "only_keywords")

Entry = tuple[str, Mapping[str, Any]]  # where it stands, and what it says


def code_key(name: str) -> str:
    """Case, spaces, hyphens and underscores make no difference, but -1 is not 1, nor is 1-11 the same as 11-1."""
    return re.sub(r"[\s_]|(?<=[^\W\d])-|-(?!\d)", "", fold(name))


@dataclass(frozen=True)
class Code:
    name: str
    description: str = ""
    theme: str = ""
    examples: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    formerly: tuple[str, ...] = ()  # other names, by which coded rows and earlier versions may know it
    only_keywords: bool = False  # The model gives it to no text.

    @property
    def wording(self) -> str:
        return self.name.replace("_", " ")

    @property
    def rule(self) -> Callable[[str], bool] | None:
        return keyword_rule(self.keywords) if self.keywords else None


@dataclass(frozen=True)
class Codebook:
    codes: tuple[Code, ...]

    @classmethod
    def of(cls, entries: Iterable[Entry], source: str) -> Self:
        codes, seen = list[Code](), dict[str, str]()
        for place, entry in entries:
            codes.append(code := _code(entry, place))
            for key, name in {code_key(name): name for name in (code.name, *code.formerly)}.items():
                if key in seen:
                    raise ShoalError(
                        f'{place}: "{name}" is also the name at {seen[key]}. Merge the two, or rename one.'
                    )
                seen[key] = place
            if len(codes) > MAX_CODES:
                raise ShoalError(f"{source} has more than {MAX_CODES} codes, which is the limit.")
        if not codes:
            raise ShoalError(f"{source} has no codes.")
        if sum(len(code.examples) for code in codes) > MAX_EXAMPLES:
            raise ShoalError(f"{source} has more than {MAX_EXAMPLES:,} examples. Give them as coded rows instead.")
        return cls(tuple(codes))

    @property
    def names(self) -> list[str]:
        return [code.name for code in self.codes]

    @cached_property
    def places(self) -> dict[str, int]:
        return {code_key(name): place for place, code in enumerate(self.codes) for name in (code.name, *code.formerly)}

    def find(self, spellings: Iterable[str], where: str) -> list[int]:
        found = set()
        for spelling in spellings:
            if code_key(spelling) in self.places:
                found.add(self.places[code_key(spelling)])
            elif code_key(spelling) not in NO_CODE:
                hint = f' Separate codes with "{SEPARATOR}".' if "," in spelling else did_you_mean(spelling, self.names)
                raise ShoalError(
                    f'{where}: "{spelling.strip()[:LONGEST_NAME]}" is not in the codebook.{hint} Correct it, '
                    'add it as a code, or list it under "formerly" of the code that took its place.'
                )
        return sorted(found)

    def among(self, names: Iterable[str]) -> frozenset[int]:
        """The places of those of an earlier codebook's names that this one still has."""
        return frozenset(self.places[key] for key in map(code_key, names) if key in self.places)


def entries_of(document: object, source: str) -> Iterator[Entry]:
    """From a list of names or of entries, or from a mapping of each name to its description or its entry."""
    if isinstance(document, Mapping):
        document = [
            {"name": name, **(rest if isinstance(rest, Mapping) else {"description": rest})}
            for name, rest in document.items()
        ]
    if isinstance(document, str | bytes) or not isinstance(document, Iterable):
        raise ShoalError(f"{source} must be a list of codes, each a name or an entry with a name.")
    for number, entry in enumerate(document, start=1):
        yield f"{source}, code {number}", entry if isinstance(entry, Mapping) else {"name": entry}


def _code(entry: Mapping[str, Any], place: str) -> Code:
    for key in entry.keys() - FIELDS:
        raise ShoalError(f'{place}: a code has no "{key}".{did_you_mean(str(key), FIELDS)} Known: {", ".join(FIELDS)}.')
    name, description, theme = (_text(entry.get(key), place, key) for key in FIELDS[:3])
    if not code_key(name):
        raise ShoalError(f"{place}: this code has no name. Give it one, or delete it.")
    if SEPARATOR in name or len(name) > LONGEST_NAME:
        raise ShoalError(f'{place}: a name may have up to {LONGEST_NAME} characters, and no "{SEPARATOR}". Change it.')
    examples, keywords, formerly = (_items(entry.get(key), place, key) for key in LISTS)
    only_keywords = fold(_text(entry.get("only_keywords"), place, "only_keywords"))
    if only_keywords not in ("", *YES, *NO) or (only_keywords in YES and not keywords):
        raise ShoalError(f"{place}: only_keywords is true or false, and true only for a code that has keywords.")
    code = Code(name, description, theme, examples, keywords, formerly, only_keywords in YES)
    try:
        for keyword in code.keywords:
            check_keyword(keyword)
    except ValueError as error:
        raise ShoalError(f"{place}: {error}") from None
    return code


def _text(value: object, place: str, key: str) -> str:
    if isinstance(value, Mapping | list | tuple):
        raise ShoalError(f'{place}: its {key} must be one text. In YAML, put quotes around a text that has ": ".')
    return "" if value is None else printable(re.sub(r"\x1b\[[\d;]*m", "", str(value))).strip()


def _items(value: object, place: str, key: str) -> tuple[str, ...]:
    """A cell has an item on each line. On one line, ; or | separates them, and for keywords a comma too."""
    if isinstance(value, str):
        value = re.split(r"[\n;|,]" if key == "keywords" else r"\n" if "\n" in value.strip() else r"[;|]", value)
    items = value if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    return tuple(dict.fromkeys(filter(None, (_text(item, place, key) for item in items))))


def codebook_in_use(spellings: Counter[str], source: str) -> tuple[Codebook, list[str]]:
    """The codes that people gave, each by its commonest spelling, and a sentence on each that looks misspelt."""
    names, sizes = dict[str, str](), Counter[str]()
    for spelling, count in spellings.most_common():
        if (key := code_key(spelling)) not in NO_CODE:
            sizes[names.setdefault(key, " ".join(spelling.split()))] += count
    codebook = Codebook.of(entries_of(sorted(sizes), source), source)
    doubts = [
        f'"{name}" ({sizes[name]:,}) and "{like[0]}" ({sizes[like[0]]:,}) are two codes. If they are one, correct it.'
        for name in codebook.names
        if (like := get_close_matches(name, [other for other in sizes if sizes[other] >= 4 * sizes[name]], 1, 0.88))
    ]
    return codebook, doubts
