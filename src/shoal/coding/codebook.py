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

MAX_CODES = 500
LONGEST_NAME = 200  # characters
MAX_EXAMPLES = 2000  # in the whole codebook
SEPARATOR = ";"  # between the codes in one cell
NO_CODE = ("none", "")  # the keys that mean that no code applies. The key of "-" is empty.
LISTS = ("examples", "keywords", "formerly")
FIELDS = ("name", "description", "theme", *LISTS, "only_keywords")

Entry = tuple[str, Mapping[str, Any]]  # a code's location in its file, for error messages, and its fields


def code_key(name: str) -> str:
    """A code's name in the form in which names are compared.

    Case, spaces, hyphens and underscores make no difference, but -1 is not 1, nor is 1-11 the same as 11-1.
    """
    return re.sub(r"[\s_]|(?<=[^\W\d])-|-(?!\d)", "", fold(name))


@dataclass(frozen=True)
class Code:
    """One entry of a codebook."""

    name: str
    description: str = ""
    theme: str = ""
    examples: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    formerly: tuple[str, ...] = ()  # other names, by which coded rows and earlier versions may know it
    only_keywords: bool = False  # If true, only its keywords give it to a text, and the model never does.

    @property
    def wording(self) -> str:
        return self.name.replace("_", " ")

    @property
    def rule(self) -> Callable[[str], bool] | None:
        """A test of whether a text has any of the code's keywords, or None if there are none."""
        return keyword_rule(self.keywords) if self.keywords else None


@dataclass(frozen=True)
class Codebook:
    """The codes that texts can be given. Elsewhere, a code is identified by its index here."""

    codes: tuple[Code, ...]

    @classmethod
    def of(cls, entries: Iterable[Entry], source: str) -> Self:
        """Validate some entries, and make a codebook of them. `source` names their origin in error messages."""
        codes, seen = list[Code](), dict[str, str]()
        for where, entry in entries:
            code = _code(entry, where)
            codes.append(code)
            for key, name in {code_key(name): name for name in (code.name, *code.formerly)}.items():
                if key in seen:
                    raise ShoalError(
                        f'{where}: "{name}" is also the name at {seen[key]}. Merge the two, or rename one.'
                    )
                seen[key] = where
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
        """Each code's index, by the key of its name and of each former name."""
        return {code_key(name): index for index, code in enumerate(self.codes) for name in (code.name, *code.formerly)}

    def find(self, spellings: Iterable[str], where: str) -> list[int]:
        """The indices of the codes that a person wrote. An unknown code is an error, which starts with `where`."""
        indices = set()
        for spelling in spellings:
            if code_key(spelling) in self.places:
                indices.add(self.places[code_key(spelling)])
            elif code_key(spelling) not in NO_CODE:
                hint = f' Separate codes with "{SEPARATOR}".' if "," in spelling else did_you_mean(spelling, self.names)
                raise ShoalError(
                    f'{where}: "{spelling.strip()[:LONGEST_NAME]}" is not in the codebook.{hint} Correct it, '
                    'add it as a code, or list it under "formerly" of the code that took its place.'
                )
        return sorted(indices)

    def among(self, names: Iterable[str]) -> frozenset[int]:
        """The indices of the codes with these names, which are an earlier codebook's. Unknown names are skipped."""
        return frozenset(self.places[key] for key in map(code_key, names) if key in self.places)


def entries_of(document: object, source: str) -> Iterator[Entry]:
    """The entries in a list of names or of entries, or in a mapping of each name to its description or its entry."""
    if isinstance(document, Mapping):
        document = [
            {"name": name, **(rest if isinstance(rest, Mapping) else {"description": rest})}
            for name, rest in document.items()
        ]
    if isinstance(document, str | bytes) or not isinstance(document, Iterable):
        raise ShoalError(f"{source} must be a list of codes, each a name or an entry with a name.")
    for number, entry in enumerate(document, start=1):
        yield f"{source}, code {number}", entry if isinstance(entry, Mapping) else {"name": entry}


def _code(entry: Mapping[str, Any], where: str) -> Code:
    """Validate one entry, and make a code of it."""
    for key in entry.keys() - FIELDS:
        raise ShoalError(f'{where}: a code has no "{key}".{did_you_mean(str(key), FIELDS)} Known: {", ".join(FIELDS)}.')
    name, description, theme = (_text(entry.get(key), where, key) for key in FIELDS[:3])
    if not code_key(name):
        raise ShoalError(f"{where}: this code has no name. Give it one, or delete it.")
    if SEPARATOR in name or len(name) > LONGEST_NAME:
        raise ShoalError(f'{where}: a name may have up to {LONGEST_NAME} characters, and no "{SEPARATOR}". Change it.')
    examples, keywords, formerly = (_items(entry.get(key), where, key) for key in LISTS)
    only_keywords = fold(_text(entry.get("only_keywords"), where, "only_keywords"))
    if only_keywords not in ("", *YES, *NO) or (only_keywords in YES and not keywords):
        raise ShoalError(f"{where}: only_keywords is true or false, and true only for a code that has keywords.")
    code = Code(name, description, theme, examples, keywords, formerly, only_keywords in YES)
    try:
        for keyword in code.keywords:
            check_keyword(keyword)
    except ValueError as error:
        raise ShoalError(f"{where}: {error}") from None
    return code


def _text(value: object, where: str, key: str) -> str:
    """A field's value as one printable text, without a terminal's colour codes."""
    if isinstance(value, Mapping | list | tuple):
        raise ShoalError(f'{where}: its {key} must be one text. In YAML, put quotes around a text that has ": ".')
    return "" if value is None else printable(re.sub(r"\x1b\[[\d;]*m", "", str(value))).strip()


def _items(value: object, where: str, key: str) -> tuple[str, ...]:
    """The distinct items of a field that is a list, or a cell with an item on each line.

    In a cell of one line, ; or | separates the items. Keywords are always cut at those, and at commas too.
    """
    if isinstance(value, str):
        value = re.split(r"[\n;|,]" if key == "keywords" else r"\n" if "\n" in value.strip() else r"[;|]", value)
    items = value if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    return tuple(dict.fromkeys(filter(None, (_text(item, where, key) for item in items))))


def codebook_in_use(spellings: Counter[str], source: str) -> tuple[Codebook, list[str]]:
    """Make a codebook of the codes that people gave, each under its commonest spelling.

    A warning is also returned for each code that looks like a misspelling of a commoner one.
    """
    names, sizes = dict[str, str](), Counter[str]()
    for spelling, count in spellings.most_common():
        if (key := code_key(spelling)) not in NO_CODE:
            sizes[names.setdefault(key, " ".join(spelling.split()))] += count
    codebook = Codebook.of(entries_of(sorted(sizes), source), source)
    warnings = [
        f'"{name}" ({sizes[name]:,}) and "{like[0]}" ({sizes[like[0]]:,}) are two codes. If they are one, correct it.'
        for name in codebook.names
        if (like := get_close_matches(name, [other for other in sizes if sizes[other] >= 4 * sizes[name]], 1, 0.88))
    ]
    return codebook, warnings
