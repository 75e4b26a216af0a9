"""Show a user's text in a terminal."""

import re


def printable(text: str) -> str:
    """On one line, and without the control characters that could drive the terminal."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)
