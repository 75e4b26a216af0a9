"""Write a table as LaTeX."""

from collections.abc import Iterable, Iterator

from shoal.report.tables.table import Cell, Grid, Line, Table, lay_out

ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # After \\ they would be its arguments.
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "’": "'",
        "…": r"\dots{}",
        "±": r"$\pm$",
        "↓": r"$\downarrow$",
        "↑": r"$\uparrow$",
        "μ": r"$\mu$",
        "β": r"$\beta$",
    }
)


def to_latex(table: Table) -> str:
    grid = lay_out(table)
    columns = (r"p{0.36\textwidth}" if table.prose else "r") * len(grid.headings)
    tabular = [
        rf"\begin{{tabular}}{{l{columns}}}",
        r"\toprule",
        *_spans(grid),
        _row(map(escape, [grid.stub, *grid.headings])),
        r"\midrule",
        *(_line(line, grid) for line in grid.lines),
        r"\bottomrule",
        r"\end{tabular}%",
    ]
    notes = [rf"\par\textbf{{{escape(term)}}}: {escape(meaning)}" for term, meaning in table.notes]
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        rf"\caption{{{escape(table.caption)}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        r"\resizebox{\ifdim\width>\textwidth\textwidth\else\width\fi}{!}{%",
        *tabular,
        "}",
        r"\par\smallskip\raggedright",
        *notes,
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return " ".join(text.split()).translate(ESCAPES)


def _spans(grid: Grid) -> Iterator[str]:
    """The header row that names each corpus over its columns, and the rules under it."""
    headings, rules = [""], ""
    for number, span in enumerate(grid.spans):
        headings.append(rf"\multicolumn{{{span.width}}}{{c}}{{{_stack(escape(span.corpus), span.remarks, 'c')}}}")
        rules += rf"\cmidrule(lr){{{2 + number * span.width}-{1 + (number + 1) * span.width}}}"
    if grid.spans:
        yield from (_row(headings), rules)


def _line(line: Line, grid: Grid) -> str:
    if line.kind == "group":
        return _row([rf"\multicolumn{{{1 + len(grid.headings)}}}{{l}}{{\textbf{{{escape(line.label)}}}}}"])
    texts = [escape(line.label), *(_cell(cell, stacked=bool(grid.spans)) for cell in line.cells)]
    if line.kind == "published":
        return _row(rf"\textit{{{text}}}" if text else "" for text in [rf"\quad {texts[0]}", *texts[1:]])
    return _row(texts)


def _cell(cell: Cell, stacked: bool) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.best else escape(cell.text)
    text += rf"\textsuperscript{{{escape(cell.mark)}}}" if cell.mark else ""
    small = [part for part in (cell.aside, cell.below) if part]
    return _stack(text, small, "r") if stacked else " ".join([text, *map(_small, small)])


def _stack(top: str, small: Iterable[str], alignment: str) -> str:
    """A cell with lines of small print under its text."""
    lines = r"\\".join([top, *map(_small, small)])
    return top if lines == top else rf"\begin{{tabular}}[t]{{@{{}}{alignment}@{{}}}}{lines}\end{{tabular}}"


def _small(text: str) -> str:
    return rf"{{\scriptsize {escape(text)}}}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
