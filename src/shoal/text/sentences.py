"""Split a text into sentences, by its punctuation alone."""

import regex

_GAP = regex.compile(
    r"""
      (?<=[.!?…؟।]["')\]”’]*)(?<!\b(?i:dr|mr|mrs|ms|st|vs|etc|e\.g|i\.e|approx)\.)(?=\s)
    | (?<=[。！？])
    | (?=\n)
    """,
    regex.VERBOSE,
)


def split_sentences(text: str) -> list[str]:
    """Pieces that join up to the text again. A full stop inside a number or a link ends nothing."""
    return [sentence for sentence in _GAP.split(text) if sentence]
