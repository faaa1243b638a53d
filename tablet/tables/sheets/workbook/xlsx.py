"""Reading `.xlsx` files, Strict ones included.

openpyxl refuses a workbook for any part that it finds odd. calamine does not tell what is hidden or how it is shown.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from operator import itemgetter

from tablet.tables.model import TableError
from tablet.tables.sheets.workbook.dates import to_days
from tablet.tables.sheets.workbook.package import Element, Package, attributes, find, find_all, is_on, number, stream
from tablet.tables.sheets.workbook.worksheet import (
    LAST_COLUMN,
    PIXELS_PER_CHARACTER,
    PIXELS_PER_POINT,
    Failure,
    Run,
    Value,
    Worksheet,
    check_cells,
    column_number,
    parse_region,
    rich_text,
)
from tablet.tables.sheets.workbook.xlsx_covers import read_covers
from tablet.tables.sheets.workbook.xlsx_rules import read_rules
from tablet.tables.sheets.workbook.xlsx_styles import Styles
from tablet.tables.sheets.workbook.xlsx_tables import read_table

_KEPT_BYTES = 100_000
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def read_xlsx(package: Package) -> Iterator[Worksheet | str]:
    """Each worksheet, or its name if it is hidden."""
    main = dict(package.links("").values()).get("officeDocument", "xl/workbook.xml")
    if main.endswith(".bin"):
        raise TableError("It is a binary workbook (.xlsb). Save it as .xlsx.")
    book, links = package.tree(main), package.links(main)
    if not (entries := [attributes(entry) for entry in find_all(book, "sheets/sheet")]):
        raise ValueError("no sheets")
    parts = dict(links.values())
    styles = Styles(package.tree(parts.get("styles", "xl/styles.xml")), package.tree(parts.get("theme")))
    strings = []
    if (part := parts.get("sharedStrings", "xl/sharedStrings.xml")) in package:
        for _, item in stream(package.read(part), "si"):
            strings.append(_text(item, styles))
            item.clear()
    from_1904 = is_on(attributes(find(book, "workbookPr")).get("date1904"))
    for entry in entries:
        kind, part = links.get(entry.get("id", ""), ("", ""))
        if entry.get("state", "visible") != "visible":
            yield entry["name"]
        elif kind == "worksheet":
            sheet = Worksheet(_unescaped(entry["name"]), styles.normal, from_1904)
            root = _read_cells(stream(_without_empty_end(package.read(part)), "row"), sheet, styles, strings)
            _read_layout(root, sheet, styles)
            last_row = max(map(itemgetter(0), sheet.values), default=0)
            for kind, linked in package.links(part).values():
                if kind == "table" and linked in package:
                    read_table(package.tree(linked), styles, sheet, last_row)
                elif kind == "drawing":
                    read_covers(package.tree(linked), sheet)
            yield sheet


def _without_empty_end(xml: bytes) -> bytes:
    """A sheet that was formatted to its end lists a million empty rows. The first may still lie in a merged cell."""
    end = xml.rfind(b"</sheetData>")
    start = xml.find(b"<row ", xml.rfind(b"</c>", 0, end) + _KEPT_BYTES, max(end, 0))
    return xml if start < 0 else xml[:start] + xml[end:]


def _read_cells(events: Element, sheet: Worksheet, styles: Styles, strings: list[str]) -> Element:
    """Returns the rest of the sheet's XML. Reading a workbook is mostly this loop."""
    values, cell_styles, listed, normal = sheet.values, sheet.styles, styles.cells, styles.normal
    row = -1
    for _, line in events:
        space = line.tag[:-3]
        value_tags = f"{space}v", f"{space}is"
        if not line.getparent().tag.endswith("sheetData"):
            continue
        row, column = int(line.get("r") or row + 2) - 1, -1
        if is_on(line.get("hidden")) or line.get("ht"):
            sheet.heights[row] = 0 if is_on(line.get("hidden")) else number(line.get("ht"), 15) * PIXELS_PER_POINT
        if is_on(line.get("customFormat")):
            sheet.row_styles[row] = listed.get(line.get("s"), normal)
        for cell in line.iterchildren(f"{space}c"):
            reference = cell.get("r")
            column = column_number(reference.rstrip("0123456789")) if reference else column + 1
            position = row, column
            cell_styles[position] = listed.get(cell.get("s"), normal)
            if not len(cell):
                continue
            content, kind = cell[-1], cell.get("t")
            if content.tag not in value_tags:
                content = next(cell.iterchildren(*value_tags), None)
            if content is not None and len(content):
                values[position] = _text(content, styles)
            elif content is not None and (text := content.text):
                values[position] = strings[int(text)] if kind == "s" else _value(text, kind, sheet.from_1904)
            # An empty text is a result too.
            elif cell[0].tag == f"{space}f" and (content is None or kind != "str"):
                sheet.unsaved.append(position)
        line.clear()
        check_cells(sheet)
    return events.root


def _value(text: str, kind: str | None, from_1904: bool) -> Value:
    if kind is None or kind == "n":
        try:
            return int(text) if text.isdecimal() and len(text) < 100 else float(text)
        except ValueError:
            return text
    if kind == "b":
        return is_on(text.strip().lower())
    if kind == "d":
        day = "" if "-" in text[:5] else "1904-01-01T" if from_1904 else "1899-12-30T"
        return to_days(datetime.fromisoformat(day + text.removeprefix("T")), from_1904)
    return Failure(text) if kind == "e" else _unescaped(text)


def _text(item: Element, styles: Styles) -> str:
    """Phonetic guides, which Excel does not show unless asked, are left out."""
    if len(item) == 1 and (only := item[0]).tag.endswith("}t"):
        return _unescaped(only.text or "")
    runs = [Run(_unescaped(item.findtext("{*}t", "")), {})]
    for run in item.iterchildren("{*}r"):
        font = run.find("{*}rPr")
        runs.append(Run(_unescaped(run.findtext("{*}t", "")), {} if font is None else styles.run_font(font)))
    return rich_text([run for run in runs if run.text])


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    # An emoji may be written as two escapes.
    return (
        _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
        .encode("utf-16", "surrogatepass")
        .decode("utf-16", "replace")
    )


def _read_layout(root: Element, sheet: Worksheet, styles: Styles) -> None:
    usual = attributes(find(root, "sheetFormatPr"))
    width = number(usual.get("defaultColWidth"), number(usual.get("baseColWidth"), 8) + 8 / PIXELS_PER_CHARACTER)
    sheet.usual_width = width * PIXELS_PER_CHARACTER
    sheet.usual_height = (number(usual.get("defaultRowHeight")) or 15) * PIXELS_PER_POINT
    sheet.merges = [parse_region(merge.get("ref", "")) for merge in find_all(root, "mergeCells/mergeCell")]
    # The last group usually reaches to the end of the sheet, 16,384 columns on.
    end = min(max(map(itemgetter(-1), chain(sheet.styles, sheet.merges)), default=0), LAST_COLUMN) + 1
    for group in find_all(root, "cols/col")[: LAST_COLUMN + 1]:
        columns = range(int(number(group.get("min"), 1)) - 1, min(int(number(group.get("max"))), end))
        pixels = 0 if is_on(group.get("hidden")) else number(group.get("width"), width) * PIXELS_PER_CHARACTER
        sheet.widths.update(dict.fromkeys(columns, pixels))
        sheet.column_styles.update(dict.fromkeys(columns, styles.cells.get(group.get("style"), styles.normal)))
    view = attributes(find(root, "sheetViews/sheetView"))
    sheet.shows_zeros, sheet.right_to_left = is_on(view.get("showZeros", "1")), is_on(view.get("rightToLeft"))
    sheet.rules = read_rules(root, styles)
