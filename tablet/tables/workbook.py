"""Reading Excel workbooks as Excel displays them."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, to_excel
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from tablet.tables.markup_limits import MAX_HTML_CHARACTERS, MAX_NESTING
from tablet.tables.model import MAX_GRID_POSITIONS, TableError
from tablet.tables.number_formats import format_number
from tablet.tables.sheet import Sheet

MAX_UNPACKED_BYTES = 100_000_000
_SHEET_COLUMNS = 16_384

_BUILT_IN_FORMATS = {
    # Excel shows these in each reader's regional form. ISO order is the one that cannot be misread.
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 55), 57, 58), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33), "h:mm:ss"),
    22: "yyyy-mm-dd hh:mm",
    # openpyxl has lost the semicolons of this one and the colon of the next.
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-',
    47: "mm:ss.0",
}

logger = logging.getLogger(__name__)


class _Parser(WorkSheetParser):
    """openpyxl's public modes either lose merged regions or make an object for every position in them."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        if cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            raise TableError(
                f"The formula in {_address(cell['row'], cell['column'])} has no saved result. "
                "Open the workbook in a spreadsheet program and save it."
            )
        return cell


def read_workbook(path: Path) -> dict[str, Sheet]:
    """The visible worksheets that hold anything, by name."""
    try:
        with ZipFile(path) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
                raise TableError(f"It unpacks to {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}.")
            for name in archive.namelist():
                if name.startswith("xl/") and name.endswith(".xml"):
                    _check_part(archive, name)
        # The warnings are about what openpyxl could not write back.
        with warnings.catch_warnings(action="ignore"):
            return {name: sheet for name, sheet in _visible_sheets(path) if sheet.rows}
    except TableError:
        raise
    except Exception as error:  # Damage surfaces as almost any kind of error, from zipfile, zlib, XML or openpyxl.
        raise TableError(f"It is not a readable workbook ({error}). Save it as .xlsx without a password.") from error


def _check_part(archive: ZipFile, name: str) -> None:
    """Before openpyxl, which takes ten times as long and keeps every element that it does not know."""
    depth = values = 0

    def start(tag: str, _attributes: object) -> None:
        nonlocal depth, values
        depth += 1
        values += tag.endswith((" v", " is"))
        if depth > MAX_NESTING:
            raise TableError(f"Its part {name} nests elements deeper than the limit of {MAX_NESTING}.")
        if values > MAX_GRID_POSITIONS:
            raise TableError(f"Its part {name} has too many cells; the limit is {MAX_GRID_POSITIONS:,}. Split it.")

    def end(_tag: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler, parser.EndElementHandler = start, end
    with archive.open(name) as part:
        parser.ParseFile(part)


def _visible_sheets(path: Path) -> Iterator[tuple[str, Sheet]]:
    with closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book:
        for worksheet in book.worksheets:
            if worksheet.sheet_state != "visible":
                logger.warning("%s: left out the hidden sheet %r.", path, worksheet.title)
                continue
            try:
                yield worksheet.title, _read_sheet(path, worksheet)
            except TableError as error:
                raise TableError(f"Sheet {worksheet.title!r}: {error}") from error


def _read_sheet(path: Path, worksheet: Any) -> Sheet:
    texts: dict[tuple[int, int], str] = {}
    characters = 0
    with worksheet._get_source() as source:
        parser = _Parser(source, worksheet._shared_strings, data_only=True)
        for _, cells in parser.parse():
            for cell in cells:
                if cell["value"] is not None and (text := _displayed(ReadOnlyCell(worksheet, **cell))):
                    texts[cell["row"] - 1, cell["column"] - 1] = text
                    # A workbook stores a repeated text once, so its size is no bound.
                    if (characters := characters + len(text)) > MAX_HTML_CHARACTERS:
                        raise TableError(f"It has too much text; the limit is {MAX_HTML_CHARACTERS:,} characters.")
    _check_extent(texts)
    sheet = _in_view(texts, parser)
    if hidden := len(texts) - sum(map(len, sheet.rows.values())):
        logger.warning("%s: left out %d cells in hidden rows or columns of %r.", path, hidden, worksheet.title)
    return sheet


def _in_view(texts: dict[tuple[int, int], str], parser: _Parser) -> Sheet:
    ranges = parser.merged_cells.mergeCell if parser.merged_cells else []
    merges = [(area.min_row - 1, area.min_col - 1, area.max_row - 1, area.max_col - 1) for area in ranges]
    hidden_rows = {int(number) - 1 for number, row in parser.row_dimensions.items() if _hidden(row)}
    hidden_columns = {
        column
        for group in filter(_hidden, parser.column_dimensions.values())
        for column in range(int(group["min"]) - 1, min(int(group["max"]), _SHEET_COLUMNS))
    }
    # A merged cell shows its text as long as any part of it is in view.
    for top, left, bottom, right in merges:
        row = next((row for row in range(top, bottom + 1) if row not in hidden_rows), top)
        column = next((column for column in range(left, right + 1) if column not in hidden_columns), left)
        if (top, left) in texts:
            texts[row, column] = texts.pop((top, left))
    rows: dict[int, dict[int, str]] = {}
    for (row, column), text in sorted(texts.items()):
        if row not in hidden_rows and column not in hidden_columns:
            rows.setdefault(row, {})[column] = text
    return Sheet(rows, merges)


def _check_extent(texts: dict[tuple[int, int], str]) -> None:
    rows, columns = {row for row, _ in texts}, {column for _, column in texts}
    if texts and (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) > MAX_GRID_POSITIONS:
        raise TableError(
            f"Its text reaches from {_address(min(rows) + 1, min(columns) + 1)} to "
            f"{_address(max(rows) + 1, max(columns) + 1)}; the limit is {MAX_GRID_POSITIONS:,} positions. "
            "Delete any stray cell, or split the table."
        )


def _hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true")


def _displayed(cell: ReadOnlyCell) -> str:
    value, epoch = cell.value, cell.parent.parent.epoch
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    code = _BUILT_IN_FORMATS.get(cell.style_array.numFmtId, cell.number_format)
    try:
        number = to_excel(value, epoch) if cell.data_type == "d" else value
        return format_number(number, code, from_1904=epoch == MAC_EPOCH).strip()
    except (ArithmeticError, ValueError) as error:
        raise TableError(
            f"{cell.coordinate} holds {value}, which cannot be shown in its format {code!r}. Give it another format."
        ) from error


def _address(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"
