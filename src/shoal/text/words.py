"""Split a text into lower-case words or into sentences, or strip it of links, handles and stray markup."""

import html
import unicodedata

import regex

_NOT_LANGUAGE = r"""
      (?:https?://|\bwww\.)[!-~]*                      # link
    | (?<![a-z0-9.+_-])[a-z0-9.+_-]++@[a-z0-9-]++\.[a-z0-9.-]++   # e-mail address
    | (?:\brt\s+)?(?<![a-z0-9])@[a-z0-9_]+             # handle, with a retweet's mark
    | </?(?:[abipu]|br|div|em|h\d|img|[ou]l|li|span|strong)(?:\s+[\w-]+=[^<>]{0,999})?\s*/?>   # stray markup
"""
_ELISION = r"\b(?:[cdjlmnst]|\p{L}*qu|(?:de|a|ne|su|da)ll|un)'(?=[aeiouyhàâéèêîôœ])"  # French or Italian
_NOT_WORDS = regex.compile(f"{_NOT_LANGUAGE} | {_ELISION}", regex.VERBOSE)
_NOT_PLAIN = regex.compile(_NOT_LANGUAGE, regex.VERBOSE | regex.IGNORECASE)
_SIGN_OF_NOT_PLAIN = regex.compile(r"[@<]|://|[wW]\.")  # a quick test that spares most texts the slow patterns
_CONTENT = regex.compile(r"[\p{L}\p{N}\p{Extended_Pictographic}\p{Regional_Indicator}]")
_WORD = regex.compile(
    r"""
      (?<![\w.])\.net\b
    | \b[cfjg](?:\+\+|\#)(?![a-z])                     # c++, c#, f#
    | [\p{L}\p{N}][\p{L}\p{M}\p{N}]*+(?:\.(?:net|js)\b|'[\p{L}\p{M}]+)?   # word, asp.net, don't
    """,
    regex.VERBOSE,
)
_UNSPACED = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+)")
# Tweets and reviews are often escaped twice. The semicolon is required, or login&register would hold a ®.
_ENTITY = regex.compile(r"&(?:amp;)*(#?[a-zA-Z0-9]{1,30});")
_LETTER = regex.compile(r"\p{L}")
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufeff\ufe0e\ufe0f]")
_SENTENCE_BOUNDARY = regex.compile(
    r"""
      (?<=[.!?…؟।]["')\]”’]*)(?<!\b(?i:dr|mr|mrs|ms|st|vs|etc|e\.g|i\.e|approx)\.)(?=\s)
    | (?<=[。！？])
    | (?=\n)
    """,
    regex.VERBOSE,
)


def split_words(text: str) -> list[str]:
    """The words of a text, without links, handles, bare numbers and punctuation."""
    text = unescape(text)
    if not text.isascii():
        text = _UNSPACED.sub(_add_spaces, _normalise(text))
    text = text.lower()
    if "'" in text or _SIGN_OF_NOT_PLAIN.search(text):
        text = _NOT_WORDS.sub(" ", text)
    words = _WORD.findall(text)
    return [word.removesuffix("'s") for word in words if word.isalpha() or _LETTER.search(word)]


def plain_text(text: str) -> str:
    """A text as written, on one line, without links, handles or markup. Empty if it has no word, number or emoji."""
    text = unescape(text).encode(errors="replace").decode()  # Half of a surrogate pair is no character.
    if _SIGN_OF_NOT_PLAIN.search(text):
        text = _NOT_PLAIN.sub(" ", text)
    return " ".join(text.split()) if _CONTENT.search(text) else ""


def unescape(text: str) -> str:
    """Decode HTML entities, even those that were escaped more than once."""
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text) if "&" in text else text


def _normalise(text: str) -> str:
    """Give characters that look the same one spelling: composed accents, ordinary widths, a plain apostrophe."""
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text.replace("™", " ")))
    # NFKC splits the Thai vowel am, which dictionaries keep whole; lower() would add a dot to the Turkish İ.
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("İ", "i").replace("’", "'")


def _add_spaces(run: regex.Match[str]) -> str:
    """Split a script that is written without spaces, by ICU's dictionaries."""
    from icu4py.breakers import WordBreaker

    return f" {' '.join(WordBreaker(run[0], 'und'))} "


def split_sentences(text: str) -> list[str]:
    """Split a text into sentences that join up to it exactly. A full stop in a number or a link ends no sentence."""
    return [sentence for sentence in _SENTENCE_BOUNDARY.split(text) if sentence]
