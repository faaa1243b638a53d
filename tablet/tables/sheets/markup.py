"""Writing a table of a sheet as HTML."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from html import escape

from tablet.tables.model import Region, check_size
from tablet.tables.sheets.block import Block
from tablet.tables.sheets.sheet import Look, Rows, Sheet, columns_of

_NO_LOOK = Look("", False, {}, {}, {}, {})


def block_to_html(sheet: Sheet, block: Block) -> str:
    """Rows and columns with nothing in them are left out. The title is a caption, and the notes are another."""
    look, columns = sheet.look or _NO_LOOK, columns_of(block.rows)
    check_size(len(block.rows), len(columns))
    spans = _spans([*sheet.merges, *block.merges], list(block.rows), columns)
    direction = ' dir="rtl"' if look.right_to_left else ""
    parts = [
        f'<table class="workbook"{direction}{_style(look.table_css)}>' if sheet.look else '<table class="wikitable">',
        _caption(block.title, look, ""),
        _caption(block.notes, look, "caption-side:bottom"),
    ]
    if look.widths:
        parts += ["<colgroup>", *(f'<col style="width:{look.widths[column]}px">' for column in columns), "</colgroup>"]
    parts.append("<tbody>")
    body_tags = ["th" if place < block.header_columns else "td" for place in range(len(columns))]
    for place, (number, row) in enumerate(block.rows.items()):
        parts.append(f'<tr style="height:{look.heights[number]}px">' if number in look.heights else "<tr>")
        css, markup, merged = look.css.get(number, {}), look.markup.get(number, {}), spans.get(number, {})
        for column, tag in zip(columns, ["th"] * len(columns) if place < block.header_rows else body_tags, strict=True):
            if (span := merged.get(column, "")) is not None:
                content = markup[column] if column in markup else text_to_html(row.get(column, ""))
                style = f' style="{css[column]}"' if column in css else ""
                parts.append(f"<{tag}{span}{style}>{content}</{tag}>")
        parts.append("</tr>")
    return "".join([*parts, "</tbody></table>"])


def text_to_html(text: str) -> str:
    if "&" in text or "<" in text or ">" in text or "\n" in text:
        return escape(text, quote=False).replace("\n", "<br>")
    return text


def _spans(merges: list[Region], rows: list[int], columns: list[int]) -> dict[int, dict[int, str | None]]:
    """The attributes of each merged cell, and None for the positions that it covers, by row and column."""
    spans: dict[int, dict[int, str | None]] = defaultdict(dict)
    for top, left, bottom, right in merges:
        down = rows[bisect_left(rows, top) : bisect_right(rows, bottom)]
        across = columns[bisect_left(columns, left) : bisect_right(columns, right)]
        if len(down) * len(across) > 1 and all(spans[row].keys().isdisjoint(across) for row in down):
            for row in down:
                spans[row].update(dict.fromkeys(across))
            counts = {"rowspan": len(down), "colspan": len(across)}
            spans[down[0]][across[0]] = "".join(f' {name}="{count}"' for name, count in counts.items() if count > 1)
    return spans


def _caption(lines: Rows, look: Look, css: str) -> str:
    if not lines:
        return ""
    written = []
    for number, row in sorted(lines.items()):
        tag = "div" if len(row) == 1 else "span"
        styles, markup = look.css.get(number, {}), look.markup.get(number, {})
        cells = [
            f"<{tag}{_style(styles.get(column, ''))}>{markup.get(column) or text_to_html(text)}</{tag}>"
            for column, text in sorted(row.items())
        ]
        written.append(cells[0] if len(row) == 1 else f"<div>{' '.join(cells)}</div>")
    return f"<caption{_style(css)}>{''.join(written)}</caption>"


def _style(css: str) -> str:
    return f' style="{css}"' if css else ""
