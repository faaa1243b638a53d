"""A random tiling of a grid is written as untidy HTML, and must come back. No browser is needed."""

import random
from html import escape
from itertools import product

from tablet.tables import Cell, clean_html, read_html

TEXTS = ["", "a", "007", "1 < 2 & 3", "<td>", "two\nlines", "東京"]


def random_cells(rng):
    """The first column and the last row have no merges, so a cell starts in every row and column."""
    height, width = rng.randint(1, 6), rng.randint(1, 6)
    free, cells = set(product(range(height), range(width))), []
    for row, column in sorted(free):
        if (row, column) not in free:
            continue
        rows, columns = rng.choice([1, 1, 2, 3]), rng.choice([1, 1, 2, 3])
        covered = set(product(range(row, row + rows), range(column, column + columns)))
        if column == 0 or row + rows >= height or not covered <= free:
            rows, columns, covered = 1, 1, {(row, column)}
        free -= covered
        cells.append(Cell(rng.choice(TEXTS), row, column, rows, columns, rng.random() < 0.2))
    return cells


def untidy_html(rng, cells):
    html = "<table>"
    for cell in cells:
        tag, text = "th" if cell.header else "td", escape(cell.text).replace("\n", "<br>")
        html += "" if cell.column else rng.choice(["<tr>", "\n<TR class=x>", "<tr hidden><td>gone<tr>"])
        html += rng.choice(["", "", "<!-- <td> -->", "<td style='display:none'>gone</td>"])
        html += f"<{tag} rowspan={cell.row_span} COLSPAN='{cell.column_span}'>"
        html += rng.choice(["{}", "\n {} ", "<b>{}</b>", "<i hidden>gone</i>{}", "<p>{}"]).format(text)
        html += rng.choice(["", f"</{tag}>"])
    return html


def test_every_cell_comes_back_in_its_place():
    rng = random.Random(0)
    for _ in range(500):
        cells = random_cells(rng)
        html = untidy_html(rng, cells)
        assert list(read_html(html).cells) == list(read_html(clean_html(html)).cells) == cells, html
