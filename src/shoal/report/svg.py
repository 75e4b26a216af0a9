"""A matplotlib figure as SVG that can sit inside a page."""

import io
import re

import matplotlib
from matplotlib.figure import Figure


def inline_svg(figure: Figure, key: str) -> str:
    """Compact and repeatable, with text left as text. `key` keeps its ids apart from other figures'."""
    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": key}):
        figure.savefig(buffer, format="svg", transparent=True)
    svg = buffer.getvalue()
    svg = svg[svg.index("<svg") :]
    # The metadata holds the date, and the style sheet would apply to the whole page.
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg, flags=re.DOTALL)
    # Group ids repeat in every figure; HTML needs no namespaces; the page sets the font.
    svg = re.sub(r'(?<=<g) id="[^"]*"| xmlns(:\w+)?="[^"]*"|font-family:[^;"]*;?', "", svg)
    svg = re.sub(r'="[^"]*"', lambda attribute: re.sub(r"(\.\d\d)\d+", r"\1", attribute[0]), svg)
    return re.sub(r"\s+", " ", svg).replace("> <", "><").strip()
