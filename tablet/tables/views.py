"""A table written as HTML, Markdown, LaTeX or flat text."""

import re
from collections.abc import Sequence
from html import escape
from itertools import groupby

from tablet.tables.model import Cell, Table

_MARKUP = re.compile("[&<>\n]")
_LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
)


def to_html(table: Table, css_class: str | None = None) -> str:
    """Text stays text, and a line break becomes `<br>`."""

    parts = [f'<table class="{escape(css_class)}">' if css_class else "<table>"]
    if table.caption:
        parts.append(f"<caption>{_html_text(table.caption)}</caption>")
    for cells in table.rows:
        parts.append("<tr>")
        for text, _, _, row_span, column_span, header in cells:
            tag = "th" if header else "td"
            rows = f' rowspan="{row_span}"' if row_span > 1 else ""
            columns = f' colspan="{column_span}"' if column_span > 1 else ""
            parts.append(f"<{tag}{rows}{columns}>{_html_text(text) if _MARKUP.search(text) else text}</{tag}>")
        parts.append("</tr>")
    return "".join([*parts, "</table>"])


def _html_text(text: str) -> str:
    return escape(text, quote=False).replace("\n", "<br>")


def to_markdown(table: Table) -> str:
    """A pipe table. Markdown has no spans, so a merged cell's text is repeated."""
    lines = [
        [text.replace("\\", "\\\\").replace("|", "\\|").replace("\n", " ") for text in line] for line in table.texts
    ]
    lines.insert(1, ["---"] * table.width)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def to_latex(table: Table) -> str:
    """A `tabular` with `\\multicolumn` and `\\multirow` for merged cells."""
    lines = [f"\\begin{{tabular}}{{|{'l|' * table.width}}}", "\\hline"]
    for row, indices in enumerate(table.grid):
        parts = []
        for column, index in enumerate(indices):
            cell = Cell("", row, column) if index is None else table.cells[index]
            if cell.column != column:
                continue
            part = cell.text.translate(_LATEX_ESCAPES) if cell.row == row else ""
            if cell.row == row and cell.row_span > 1:
                part = f"\\multirow{{{cell.row_span}}}{{*}}{{{part}}}"
            parts.append(f"\\multicolumn{{{cell.column_span}}}{{|l|}}{{{part}}}" if cell.column_span > 1 else part)
        lines.append(" & ".join(parts) + f" \\\\ {_rule_below(table, row)}".rstrip())
    return "\n".join([*lines, "\\end{tabular}"])


def _rule_below(table: Table, row: int) -> str:
    """A rule must not strike through a cell that goes on in the next row."""
    ends = [index is None or index != table.index_at(row + 1, column) for column, index in enumerate(table.grid[row])]
    if all(ends):
        return "\\hline"
    runs = (list(run) for ruled, run in groupby(range(table.width), ends.__getitem__) if ruled)
    return "".join(f"\\cline{{{run[0] + 1}-{run[-1] + 1}}}" for run in runs)


def to_flat(texts: Sequence[Sequence[str]]) -> str:
    """TAPEX's released form of a grid whose first row is the header: `col : a | b row 1 : x | y`."""
    labels = ["col", *(f"row {number}" for number in range(1, len(texts)))]
    return " ".join(f"{label} : {' | '.join(line)}" for label, line in zip(labels, texts, strict=True)).lower()
