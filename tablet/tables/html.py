"""Reading table HTML the way a browser shows it, and marking cells in it."""

import re
from collections.abc import Collection
from functools import lru_cache

from selectolax.lexbor import LexborNode

from tablet.tables.cell_text import BAR, PLAIN, STRUCK, TextStyle, style_inside, text_of
from tablet.tables.cleaning import (
    children,
    clean_table,
    own_cells,
    own_rows,
    parse_document,
    remove_hidden,
    serialise,
    spans,
)
from tablet.tables.css import Declaration, parse_style, write_style
from tablet.tables.model import Entry, NoTableError, Table, TableError

HIGHLIGHT_CLASS = "tablet-highlight"
HIGHLIGHT_COLOR = "#ffff99"

_MORE_THAN_TEXT = (
    "img, svg, math, canvas, input, select, textarea, meter, progress, table table, ol, q, bdo, ruby, marquee, .hlist, "
    "[style*=transform i], [style*=writing-mode i], [style*=bidi-override i], [style*=absolute i], "
    "[style*=clip-path i], [style*=filter i], [style*=mask i], [style*='indent:-' i], [style*='indent: -' i], "
    "[style*=overflow i]:not([style*=overflow-wrap i], [style*='overflow:auto']), "
    "[style*=text-security i], [style*=content-visibility i], "
    "[style*=small-caps i], [style*='url(' i], [style*=inline-block i]:empty, .legend-color"
)
_ALTERING = re.compile(f"[\u202e{BAR}]")
_STRUCK = "s, del, strike, [style*=line-through i]"


def clean_html(html: str) -> str:
    """The first table of a document as well-formed markup, ready to draw and to store.

    The document's stylesheets are inlined, active and hidden content is gone, and sections stand in the order
    shown, so the table's n-th own `td` or `th` is the n-th cell of `read_html`. Cleaning again changes nothing.
    """
    return serialise(_first_table(html))


@lru_cache(maxsize=2)  # Each stage asks about one table in turn, and a view about it with and without styling.
def read_html(html: str) -> Table:
    """The first table of a document, with the text that a reader sees in each cell. A picture adds no text."""
    table = _first_table(html)
    whole = style_inside(table, PLAIN)
    rows = []
    for row, rows_left in own_rows(table):
        style = style_inside(row, style_inside(row.parent or table, whole))
        rows.append([_entry(cell, style, rows_left) for cell in children(row, "td", "th")])
    captions = [text_of(caption, whole) for caption in children(table, "caption")]
    return Table.from_rows(rows, "\n".join(filter(None, captions)) or None)


def unsure_cells(html: str) -> frozenset[int]:
    """The cells that show more than their text, or show it altered: pictures, nested tables, rotated text."""
    table = _first_table(html)
    altered = {node.mem_id for node in table.css(_MORE_THAN_TEXT)}
    cells = own_cells(table)
    struck = table.css_first(_STRUCK) and {n for n, cell in enumerate(read_html(html).cells) if STRUCK in cell.text}
    if not altered and not struck and not _ALTERING.search(table.text()):
        return frozenset()

    def unsure(cell: LexborNode) -> bool:
        row = cell.parent or table
        nodes = [table, row.parent or table, row, *cell.traverse()]
        return any(node.mem_id in altered for node in nodes) or bool(_ALTERING.search(cell.text()))

    return frozenset(index for index, cell in enumerate(cells) if unsure(cell)).union(struck or ())


def highlight_html(html: str, cell_indices: Collection[int]) -> str:
    """Mark cells of cleaned HTML. The inline colour makes the markup show its highlights in any browser."""
    if not cell_indices:
        return html
    table = _first_table(html)
    cells = own_cells(table)
    for index in cell_indices:
        if not 0 <= index < len(cells):
            raise TableError(f"There is no cell {index} to highlight: the table has cells 0 to {len(cells) - 1}.")
        _highlight(cells[index])
    return serialise(table)


def visible_text(node: LexborNode) -> str:
    """Spaces are collapsed, zero-width marks are gone, and each forced line on screen is a line here."""
    copy = node.clone()
    remove_hidden(copy)
    return text_of(copy, PLAIN)


def _first_table(html: str) -> LexborNode:
    document = parse_document(html)
    table = document.css_first("table")
    if table is None:
        raise NoTableError("The HTML holds no <table>.")
    clean_table(document, table)
    return table


def _highlight(cell: LexborNode) -> None:
    classes = (cell.attrs.get("class") or "").split()
    cell.attrs["class"] = " ".join(dict.fromkeys([*classes, HIGHLIGHT_CLASS]))
    own = parse_style(cell.attrs.get("style") or "")
    kept = [item for item in own if not item.name.startswith(("background", "box-shadow", "all"))]
    write_style(cell, [*kept, Declaration("background", HIGHLIGHT_COLOR, important=True)])


def _entry(cell: LexborNode, style: TextStyle, rows_left: int) -> Entry | str:
    attributes = cell.attributes
    if "rowspan" in attributes or "colspan" in attributes:
        return Entry(text_of(cell, style), *spans(cell, rows_left), cell.tag == "th")
    return Entry(text_of(cell, style), header=True) if cell.tag == "th" else text_of(cell, style)
