"""The phrases and words that occur only in the erased responses, and the search for them in values and files."""

import gzip
import html
import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import regex

from shoal.corpora.fingerprints import MIN_DISTINCTIVE_CHARACTERS, digest
from shoal.text.vocabulary import Tokenizer
from shoal.text.words import split_words

# In characters. A shorter phrase counts only as a whole value, since any text could hold it by chance.
MIN_PHRASE_LENGTH = 5

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_JSON_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4}|\\[nrt])+")


def plain(text: str) -> str:
    """Normalise a text to its words in lower case, with a space around each.

    In a script without spaces, each character is a word.
    """
    return f" {' '.join(_WORD.findall(unicodedata.normalize('NFKC', html.unescape(text)).casefold()))} "


class QuoteFinder:
    """Finds whole erased texts and addresses in a file by their hashes, so it still works once the words are gone.

    It is for the files that people keep, where one word would prove nothing.
    """

    def __init__(self, signatures: Iterable[str]) -> None:
        self._signatures, self._lengths = set(signatures), dict[str, set[int]]()
        for bucket, length, _ in map(str.split, self._signatures):
            self._lengths.setdefault(bucket, set()).add(int(length))

    @staticmethod
    def signature(phrase: str) -> str:
        """A phrase's signature: its first word's bucket, which says where to look; its number of words; its hash."""
        words = phrase.split()
        return f"{_bucket(words[0])} {len(words)} {digest(phrase)}"

    def are_in(self, content: bytes) -> bool:
        """Whether a file's content quotes any of the phrases."""
        for words in (plain(text).split() for text in _texts_in(content)) if self._signatures else ():
            lengths = {word: self._lengths.get(_bucket(word), ()) for word in set(words)}
            phrases = (
                " ".join(words[index : index + length]) for index, word in enumerate(words) for length in lengths[word]
            )
            if not self._signatures.isdisjoint(map(self.signature, phrases)):
                return True
        return False


def _bucket(word: str) -> str:
    """A ten-bit hash of a word."""
    return str(zlib.crc32(word.encode()) % 1024)


class Traces:
    """The words and phrases that occur only in the erased responses. Values and files are searched for these.

    `erased` are the texts and other cells of the erased responses, and `kept` those of all the others.
    """

    def __init__(self, erased: Collection[str], kept: Iterable[str], tokenizers: Iterable[Tokenizer]) -> None:
        self._kept = "\n".join(map(plain, kept)) if erased else ""
        self._kept_words = set(self._kept.split())
        words = {word for value in erased for word in (*split_words(value), *_WORD.findall(value.casefold()))}
        words = {word for word in words if self.is_unique_to_erased(word) and re.search(r"[^\W\d]|\d{5}", word)}
        stems = {stem for tokenizer in tokenizers for stem in self._stems(words, tokenizer)}
        phrases = {value: plain(value) for value in erased if self.is_unique_to_erased(value)}
        self._whole_values = set(phrases.values())
        self._substrings = {one for one in self._whole_values if len(one.strip()) >= MIN_PHRASE_LENGTH}
        self._substrings |= {one for one in map(plain, words | stems) if len(one.strip()) > 2}
        self._file_phrases = {
            one for one in self._substrings if len(one.strip()) >= MIN_PHRASE_LENGTH and re.search(r"[^\W\d]", one)
        }
        identifying = {
            one for value, one in phrases.items() if len(one.strip()) >= MIN_DISTINCTIVE_CHARACTERS or "@" in value
        }
        self.signatures = sorted({QuoteFinder.signature(phrase) for phrase in identifying & self._file_phrases})
        self.quoted = QuoteFinder(self.signatures)

    def __bool__(self) -> bool:
        return bool(self._whole_values)

    def is_unique_to_erased(self, value: str) -> bool:
        """Whether a value has words, and no kept response has them in this order."""
        phrase = plain(value)
        words = phrase.split()
        return bool(words) and (not self._kept_words.issuperset(words) or (len(words) > 1 and phrase not in self._kept))

    def are_in(self, value: str) -> bool:
        """Whether a value, such as a cluster's name, has any trace."""
        return (phrase := plain(value)) in self._whole_values or any(part in phrase for part in self._substrings)

    def are_in_file(self, content: bytes) -> bool:
        """Whether a file has any trace, even one word. This strict test is for files that can be made again."""
        return any(phrase in text for text in map(plain, _texts_in(content)) for phrase in self._file_phrases)

    def _stems(self, words: Collection[str], tokenizer: Tokenizer) -> set[str]:
        """The stems of these words that no kept word shares."""
        starts = {word[:2] for word in words}
        shared = {tokenizer.term(word) for word in self._kept_words if word[:2] in starts}
        return {stem for stem in map(tokenizer.term, words) if stem not in shared and self.is_unique_to_erased(stem)}


def strings_in(value: Any) -> Iterator[str]:
    """The strings in a nested value, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def _texts_in(content: bytes) -> Iterator[str]:
    """The text in a file, which is first unpacked if it is Parquet, gzip or zip, as Office documents are."""
    with suppress(pa.ArrowException, OSError, EOFError, RuntimeError, zipfile.BadZipFile):
        if content.startswith(b"PAR1"):
            table = pq.ParquetFile(pa.BufferReader(content)).read()
            yield from _texts_in(b" ".join((table.schema.metadata or {}).values()))
            yield from (" ".join(strings_in(one.to_pylist())) for one in table.columns if "string" in str(one.type))
            return
        if content.startswith(b"\x1f\x8b"):
            yield from _texts_in(gzip.decompress(content))
            return
        if content.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            yield from (text for name in archive.namelist() for text in _texts_in(archive.read(name)))
            return
    text = content.replace(b"\0", b"").decode(errors="ignore")  # Without its NULs, UTF-16 is mostly readable too.
    yield _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
