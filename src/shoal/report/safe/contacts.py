"""Find e-mail addresses, phone numbers, handles and links. In doubt, a pattern takes too much."""

from collections.abc import Iterable

import regex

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
_MARK_OF_ADDRESS = regex.compile(r"[@＠]|://|\.\w")  # Most texts have none, which is much quicker to see.
_NUMBER = regex.compile(r"\+?\(?\d(?:[\s\p{Pd}()./]{0,3}\d){6,}+")
_YEAR, _DAY_AND_MONTH = r"(?:19|20)\d\d", r"\d\d?[-./]\d\d?"
_DATE = regex.compile(
    rf"\(?(?:(?:{_YEAR}[-./]{_DAY_AND_MONTH}|{_DAY_AND_MONTH}[-./]{_YEAR})(?:\s\d\d?)?|{_YEAR}\s?[\p{{Pd}}/]\s?{_YEAR})"
)
WORD = regex.compile(rf"{_LETTER}+|\p{{L}}", regex.VERSION1)


def mask(text: str) -> str:
    if _MARK_OF_ADDRESS.search(text):
        for stand_in, pattern in _PATTERNS:
            text = pattern.sub(stand_in, text)
    return _NUMBER.sub(lambda number: number[0] if _DATE.fullmatch(number[0]) else "[number]", text)


def words_of(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def hidden_words(texts: Iterable[str], masked: Iterable[str]) -> set[str]:
    """The words that masking has taken from every text that had them, such as a surname in an address."""
    pairs = list(zip(texts, masked, strict=True))
    hidden = {word for text, left in pairs if text != left for word in words_of(text)}
    for _, left in pairs if hidden else ():
        hidden -= words_of(left)
    return hidden
