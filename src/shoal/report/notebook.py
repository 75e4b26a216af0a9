"""The HTML summary that a notebook shows for a fitted model."""

from html import escape

import pandas as pd

from shoal.report.sentences import counted, share, thousands

MAX_THEMES = 15
MAX_CLUSTERS = 4  # listed for each theme
ACCESSORS_HTML = "<code>.clusters_</code>, <code>.themes_</code>, <code>.plot()</code> and <code>.report()</code>"


def summarise(count: int, tables: tuple[pd.DataFrame, pd.DataFrame] | None) -> str:
    """An HTML table of the largest themes, or only the number of clusters if they are not named yet.

    `tables` are the clusters and the themes.
    """
    if tables is None:
        return f"<p>{counted(count, 'cluster')}. They are named on the first use of {ACCESSORS_HTML}.</p>"
    clusters, themes = (table.sort_values("size", ascending=False, kind="stable") for table in tables)
    total = themes["size"].sum()
    rows = []
    for theme in themes[:MAX_THEMES].itertuples():
        names = clusters["name"][clusters["theme"] == theme.theme].tolist()
        more = f" and {len(names) - MAX_CLUSTERS:,} more" if len(names) > MAX_CLUSTERS else ""
        cells = [theme.name, thousands(theme.size), share(theme.size, total), " · ".join(names[:MAX_CLUSTERS]) + more]
        rows.append(_row("td", cells))
    return (
        f"<p>{counted(total, 'text')} in {counted(count, 'cluster')} and {counted(len(themes), 'theme')}. "
        f"{ACCESSORS_HTML} have the rest.</p>"
        # Without these classes, a notebook sets whatever stands between two dollar signs as a formula.
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"{_row('th', ['Theme', 'Texts mainly about it', 'Share', 'Clusters'])}{''.join(rows)}</table>"
    )


def _row(tag: str, cells: list[str]) -> str:
    sides = zip(("left", "right", "right", "left"), cells, strict=True)
    return (
        "<tr>" + "".join(f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>' for side, cell in sides) + "</tr>"
    )
