"""The templates, and the names that they may use."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from shoal.report.chart import PALETTE
from shoal.report.content import ASIDE, FEWEST
from shoal.report.paper.grid import lay_out
from shoal.report.paper.table import DECIMALS
from shoal.report.sentences import counted, mean, share, thousands
from shoal.report.training import MEASURES

MOST_ROWS = 300  # of a table
PARTS = 6  # categories that get a colour in a theme's bar


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("shoal.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(ASIDE=ASIDE, FEWEST=FEWEST, MOST_ROWS=MOST_ROWS, PARTS=PARTS)
    templates.globals.update(MEASURES=MEASURES, PALETTE=PALETTE, lay_out=lay_out)
    templates.filters.update(counted=counted, mean=mean, share=share, thousands=thousands)
    templates.filters["score"] = lambda number: "–" if number is None else f"{number:.{DECIMALS}f}"
    return templates
