"""The English stemmer of Porter 1980, with the departures of NLTK's, which takes seconds to import."""

_IRREGULAR = {
    "skies": "sky", "dying": "die", "lying": "lie", "tying": "tie", "innings": "inning", "outings": "outing",
    "cannings": "canning",
}  # fmt: skip
_KEPT = {"sky", "news", "inning", "outing", "canning", "howe", "proceed", "exceed", "succeed"}
_STEP_2 = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize", "bli": "ble", "entli": "ent",
    "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate", "ator": "ate", "alism": "al", "iveness": "ive",
    "fulness": "ful", "ousness": "ous", "aliti": "al", "iviti": "ive", "biliti": "ble", "fulli": "ful",
}  # fmt: skip
_STEP_3 = {"icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": ""}
_STEP_4 = dict.fromkeys(
    "al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize".split(), ""  # noqa: SIM905
)  # fmt: skip


def stem(word: str) -> str:
    """The stem of a lower-case word."""
    if len(word) <= 2 or word in _KEPT or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    word = _uninflect(word)
    if word.endswith("y") and len(word) > 2 and _form(word)[-2] == "c":
        word = word[:-1] + "i"
    word = _replace(word, {"alli": "al"}, 1)
    word = word[:-1] if word.endswith("logi") and _measure(word[:-3]) else _replace(word, _STEP_2, 1)
    word = _replace(word, _STEP_3, 1)
    word = _replace(word, {"ion": ""} if word.endswith(("sion", "tion")) else _STEP_4, 2)
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _uninflect(word: str) -> str:
    """Steps 1a and 1b: without -s, -ed and -ing."""
    if word.endswith("s") and not word.endswith("ss"):
        word = word[:-2] if word.endswith(("sses", "ies")) and word[1:] != "ies" else word[:-1]
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return _replace(word, {"eed": "ee"}, 1)
    bare = word.removesuffix("ed" if word.endswith("ed") else "ing")
    if bare == word or "v" not in _form(bare):
        return word
    if bare[-2:] == 2 * bare[-1] and _form(bare)[-1] == "c":
        return bare if bare[-1] in "lsz" else bare[:-1]
    return bare + "e" if bare.endswith(("at", "bl", "iz")) or _is_short(bare) else bare


def _replace(word: str, endings: dict[str, str], least: int) -> str:
    """Only the first ending that fits is tried. What it leaves must have a measure of `least`."""
    for old, new in endings.items():
        if word.endswith(old):
            return word[: -len(old)] + new if _measure(word[: -len(old)]) >= least else word
    return word


def _form(word: str) -> str:
    """A c for each consonant and a v for each vowel. After a consonant, y is a vowel."""
    form = ["v"]
    for letter in word:
        form.append("v" if letter in "aeiou" or (letter == "y" and form[-1] == "c") else "c")
    return "".join(form[1:])


def _measure(word: str) -> int:
    return _form(word).count("vc")


def _is_short(word: str) -> bool:
    """One short syllable, as in "hop" or "us"."""
    form = _form(word)
    return form == "vc" or (form.count("vc") == 1 and form.endswith("cvc") and word[-1] not in "wxy")
