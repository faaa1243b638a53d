"""Cutting a table that is too long or too wide for a model to read into pages, which repeat its headings."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tablet.tables.cleaning import children, own_cells
from tablet.tables.css import drop_properties
from tablet.tables.model import Table

PAGE_LINES = 50
PAGE_LETTERS = 180
"""With a fifth more for the last page, about 1,800 pixels each way."""

_MAX_HEADER_ROWS, _MAX_HEADER_COLUMNS = 6, 3
_WRAPS_AT = 40
_PADDING = 3


def fits_one_page(table: Table) -> bool:
    return all(len(stretches) == 1 for stretches in _cuts(table))


def cut_into_pages(html: str, table: Table) -> list[str]:
    """The pages of cleaned HTML whose model is `table`, row by row; none if it fits on one.

    A merged cell that a cut runs through appears on both sides of it.
    """
    across, down = _cuts(table)
    if len(across) == len(down) == 1:
        return []
    element = LexborHTMLParser(html).css("table")[0]
    if len(across) > 1:
        drop_properties(element, ("width", "min-width"))
    nodes = own_cells(element)
    lines = {cell.row: node.parent or element for cell, node in zip(table.cells, nodes, strict=True)}
    captions = "".join(caption.html or "" for caption in children(element, "caption"))
    cols = [col for group in children(element, "colgroup") for col in children(group, "col")]

    def page(rows: list[int], columns: list[int]) -> Iterator[str]:
        yield _start_tag(element) + captions
        if len(cols) == table.width or len(across) == 1:
            kept = [cols[column] for column in columns] if len(across) > 1 else cols
            yield f"<colgroup>{''.join(col.html or '' for col in kept)}</colgroup>" if kept else ""
        written: set[int] = set()
        for _, numbers in groupby(rows, lambda row: (lines[row].parent or element).mem_id):
            section = list(numbers)
            group = lines[section[0]].parent or element
            yield _start_tag(group)
            for row in section:
                yield _start_tag(lines[row])
                indices = [table.grid[row][column] for column in columns]
                while indices and indices[-1] is None:
                    indices.pop()
                for index in indices:
                    if index is None:
                        yield "<td></td>"
                    elif index not in written:
                        written.add(index)
                        yield _clipped(nodes[index], table, index, rows, columns)
                yield "</tr>"
            yield f"</{group.tag}>"
        yield "</table>"

    return ["".join(page(rows, columns)) for rows in down for columns in across]


def _cuts(table: Table) -> tuple[list[list[int]], list[list[int]]]:
    """The columns of the pages across, and the rows of the pages down."""
    letters = _column_letters(table)
    across = _stretches(letters, _header_columns(table), PAGE_LETTERS)
    return across, _stretches(_row_lines(table, letters), _header_rows(table), PAGE_LINES)


def _header_rows(table: Table) -> int:
    """Where no cell is marked as a header, a first row without figures is taken for one."""
    wordy = table.height > 1 and not any(cell.text[:1].isdigit() for cell in table.rows[0])
    return min(table.header_height or wordy, _MAX_HEADER_ROWS)


def _header_columns(table: Table) -> int:
    """The row headers, or else the first column, which says what each row is about."""
    last = (index is not None and table.cells[index].header for index in table.grid[-1])
    return min(max(sum(takewhile(bool, last)), 1), _MAX_HEADER_COLUMNS, table.width - 1)


def _column_letters(table: Table) -> list[int]:
    letters = [1] * table.width
    for cell in table.cells:
        if cell.column_span == 1 and len(cell.text) > letters[cell.column]:
            # A heading wraps to the width of what stands below it.
            pieces = cell.text.split() if cell.header else cell.text.split("\n")
            letters[cell.column] = max(letters[cell.column], min(max(map(len, pieces), default=0), _WRAPS_AT))
    return [count + _PADDING for count in letters]


def _row_lines(table: Table, letters: list[int]) -> list[int]:
    lines = [1] * table.height
    for cell in table.cells:
        if cell.row_span == 1 and (len(cell.text) > letters[cell.column] or "\n" in cell.text):
            room = sum(letters[cell.column : cell.column + cell.column_span])
            lines[cell.row] = max(lines[cell.row], sum(math.ceil(len(line) / room) for line in cell.text.split("\n")))
    return lines


def _stretches(sizes: Sequence[int], repeated: int, room: int) -> list[list[int]]:
    """The rows or the columns of each page. A short remainder stays with the page before it."""
    head = sum(sizes[:repeated])
    free, remaining = max(room - head, room // 2), sum(sizes) - head
    stretches, used = [list(range(repeated))], 0
    for number in range(repeated, len(sizes)):
        if used and used + sizes[number] > free and used + remaining > free + room // 5:
            stretches.append(list(range(repeated)))
            used = 0
        stretches[-1].append(number)
        used, remaining = used + sizes[number], remaining - sizes[number]
    return stretches


def _clipped(node: LexborNode, table: Table, index: int, rows: list[int], columns: list[int]) -> str:
    if (cell := table.cells[index]).merged or "rowspan" in node.attrs or "colspan" in node.attrs:
        top, left, bottom, right = cell.region
        node.attrs["rowspan"] = str(sum(top <= row <= bottom for row in rows))
        node.attrs["colspan"] = str(sum(left <= column <= right for column in columns))
        for name in ("rowspan", "colspan"):
            if node.attrs[name] == "1":
                del node.attrs[name]
    return node.html or ""


def _start_tag(node: LexborNode) -> str:
    attributes = "".join(f' {name}="{escape(value or "")}"' for name, value in node.attributes.items())
    return f"<{node.tag}{attributes}>"
