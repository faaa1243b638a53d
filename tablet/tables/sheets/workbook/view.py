"""What a reader sees of a worksheet. Nothing that is hidden gets past this step."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import product

from tablet.tables.markup_limits import MAX_HTML_CHARACTERS
from tablet.tables.model import MAX_GRID_POSITIONS, Region, TableError
from tablet.tables.sheets.sheet import Look, Position, Row, Rows, Sheet
from tablet.tables.sheets.workbook.cells import Cells
from tablet.tables.sheets.workbook.colors import BLACK, is_legible
from tablet.tables.sheets.workbook.conditions import apply_rules
from tablet.tables.sheets.workbook.css import table_css
from tablet.tables.sheets.workbook.worksheet import Changes, Rule, Style, Value, Worksheet, address

_LEAST_PIXELS = 5
"""A narrower row or column shows no letter."""
_LETTER = 12
"""Pixels, with a cell's padding."""
_WIDER = 8 / 7
"""The free fonts that stand in for Calibri take more room."""


class View:
    def __init__(self, sheet: Worksheet, notify: Callable[[str], None]) -> None:
        self._sheet, self._notify = sheet, notify
        # Hidden cells count for conditional formats, so these keep them.
        self._rows = sorted({row for row, _ in sheet.values})
        self._columns = sorted({column for _, column in sheet.values})
        self._check_extent()
        self._styles = dict(sheet.styles)
        self._made: dict[Style, Style] = {}
        self._cells = Cells(sheet)

    def read(self) -> Sheet:
        sheet = self._sheet
        # A merged cell's text can show further on than any cell that holds one.
        reach = [max((merge[axis] for merge in sheet.merges), default=0) for axis in (2, 3)]
        hidden_rows = _hidden(sheet.heights, sheet.usual_height, max(self._rows[-1:] + reach[:1]))
        hidden_columns = _hidden(sheet.widths, sheet.usual_width, max(self._columns[-1:] + reach[1:]))
        for row, column in sheet.unsaved:
            if sheet.heights.get(row, 1) and sheet.widths.get(column, 1):
                raise TableError(
                    f"The formula in {address(row, column)} has no saved result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
        self._apply_formats()
        values = dict(sheet.values)
        for region in sheet.covers:
            for position in self._within(region):
                values.pop(position, None)
        merges = self._merge(values, hidden_rows, hidden_columns)
        self._drop_squeezed(values, merges)
        rows, look = self._show(values, hidden_rows, hidden_columns)
        merges += self._centred_across(rows, merges)

        stored = sum(not isinstance(value, str) or bool(value.strip()) for value in sheet.values.values())
        if hidden := stored - sum(map(len, rows.values())):
            self._notify(f"left out {hidden} cells that a reader cannot see")
        if misfits := self._cells.misfits:
            self._notify(f"{misfits} values cannot be shown in their formats, and are shown as plain numbers")
        return Sheet(rows, merges, sheet.declared, look, sorted(hidden_rows), sorted(hidden_columns))

    def _check_extent(self) -> None:
        rows, columns = self._rows, self._columns
        if len(rows) * len(columns) > MAX_GRID_POSITIONS:
            raise TableError(
                f"It has values in {len(rows):,} rows and {len(columns):,} columns; "
                f"the limit is {MAX_GRID_POSITIONS:,} positions. Split it."
            )

    def _within(self, region: Region) -> Iterator[Position]:
        """The positions of a region whose row and column both hold something."""
        top, left, bottom, right = region
        rows, columns = self._rows, self._columns
        return product(
            rows[bisect_left(rows, top) : bisect_right(rows, bottom)],
            columns[bisect_left(columns, left) : bisect_right(columns, right)],
        )

    def _style(self, position: Position) -> Style:
        sheet = self._sheet
        return (
            self._styles.get(position)
            or sheet.row_styles.get(position[0])
            or sheet.column_styles.get(position[1], sheet.normal)
        )

    def _changed(self, style: Style, changes: Changes) -> Style:
        """Equal styles stay one object, by which `Cells` knows them."""
        changed = style._replace(**changes)
        return self._made.setdefault(changed, changed)

    def _apply_formats(self) -> None:
        """A table's style lies under a cell's own, and conditional formats above it."""
        under: dict[Position, Changes] = {}
        for region, changes in self._sheet.table_looks:
            for position in self._within(region):
                under[position] = under.get(position, {}) | changes
        for position, changes in under.items():
            style, normal = self._style(position), self._sheet.normal
            free = {name: value for name, value in changes.items() if getattr(style, name) == getattr(normal, name)}
            if style.fill and "fill" in changes and not is_legible(free.get("color") or BLACK, style.fill):
                free.pop("color", None)
            self._styles[position] = self._changed(style, free)
        above, unknown = apply_rules(self._sheet, self._within)
        for position, changes in above.items():
            self._styles[position] = self._changed(self._style(position), changes)
        for rule in unknown:
            self._report(rule)

    def _report(self, rule: Rule) -> None:
        top, left, bottom, right = rule.regions[0]
        named = f"conditional format of {address(top, left)}:{address(bottom, right)} ({rule.formula or rule.kind})"
        values, show = self._sheet.values, Cells(self._sheet).show
        for position in (position for region in rule.regions for position in self._within(region)):
            if rule.changes and position in values:
                style, value = self._style(position), values[position]
                if show(value, style)[0] and not show(value, self._changed(style, rule.changes))[0]:
                    raise TableError(
                        f"The {named} may hide {address(*position)}, and cannot be worked out here. "
                        "Clear what it hides, and delete the rule."
                    )
        self._notify(f"the {named} cannot be worked out or drawn, and is left out")

    def _merge(self, values: dict[Position, Value], hidden_rows: set[int], hidden_columns: set[int]) -> list[Region]:
        """A merged cell hides the values under it, and shows its own as long as any part of it is in view."""
        merges, taken = [], set[Position]()
        for region in sorted(self._sheet.merges):
            top, left, bottom, right = region
            inside = list(self._within(region))
            if not taken.isdisjoint(inside):
                continue
            taken.update(inside)
            value = values.get((top, left))
            for position in inside:
                values.pop(position, None)
            row = next((row for row in range(top, bottom + 1) if row not in hidden_rows), top)
            column = next((column for column in range(left, right + 1) if column not in hidden_columns), left)
            style, corner = self._style((top, left)), self._style((bottom, right))
            edges = {"right": corner.right or style.right, "bottom": corner.bottom or style.bottom}
            self._styles[row, column] = self._changed(style, edges)
            if value is not None:
                values[row, column] = value
                if (top, left) in self._sheet.formatted:
                    self._sheet.formatted[row, column] = self._sheet.formatted[top, left]
            merges.append((row, column, bottom, right))
        return merges

    def _drop_squeezed(self, values: dict[Position, Value], merges: list[Region]) -> None:
        """A column one letter wide shows `#` for a number, and no more of a text that cannot run on."""
        merged = {merge[:2] for merge in merges}
        narrow = [column for column in self._columns if self._sheet.widths.get(column, _LETTER + 1) <= _LETTER]
        for row, column in (place for place in product(self._rows, narrow) if place in values and place not in merged):
            value, style = values[row, column], self._style((row, column))
            runs_on = isinstance(value, str) and (row, column + 1) not in values
            if not (runs_on or style.wrap or style.rotation) and len(self._cells.show(value, style)[0]) > 3:
                del values[row, column]

    def _show(
        self, values: dict[Position, Value], hidden_rows: set[int], hidden_columns: set[int]
    ) -> tuple[Rows, Look]:
        sheet, normal = self._sheet, self._sheet.normal
        numbers = sorted({row for row, _ in values} - hidden_rows)
        columns = sorted({column for _, column in values} - hidden_columns)
        rows: Rows = {}
        css: Rows = {}
        markup: Rows = {}
        characters = 0
        show, styles, formatted = self._cells.show, self._styles, sheet.formatted
        for number in numbers:
            row: Row = {}
            looks = css[number] = {}
            for column in columns:
                position = number, column
                style = styles.get(position) or self._style(position)
                text, look, html = show(values.get(position), style, formatted.get(position) if formatted else None)
                if text:
                    row[column] = text
                if look:
                    looks[column] = look
                if html:
                    markup.setdefault(number, {})[column] = html
            if row:
                rows[number] = row
            # A workbook stores a repeated text once, so its size is no bound.
            if (characters := characters + sum(map(len, row.values()))) > MAX_HTML_CHARACTERS:
                raise TableError(f"It has too much text; the limit is {MAX_HTML_CHARACTERS:,} characters.")
        widths = {column: round(sheet.widths.get(column, sheet.usual_width) * _WIDER) for column in columns}
        # A row grows with its text anyway.
        heights = {
            row: round(sheet.heights[row]) for row in rows if sheet.heights.get(row, 0) > 1.2 * sheet.usual_height
        }
        return rows, Look(table_css(normal), sheet.right_to_left, css, markup, widths, heights)

    def _centred_across(self, rows: Rows, merges: list[Region]) -> Iterator[Region]:
        """Such a heading looks merged, and is read so."""
        merged = {merge[:2] for merge in merges}
        for (row, column), style in self._styles.items():
            if style.horizontal == "across" and column in rows.get(row, ()) and (row, column) not in merged:
                right = column
                while (
                    right < self._columns[-1]
                    and right + 1 not in rows[row]
                    and self._style((row, right + 1)).horizontal == "across"
                ):
                    right += 1
                yield row, column, row, right


def _hidden(sizes: dict[int, float], usual: float, last: int) -> set[int]:
    indices = range(last + 1) if usual < _LEAST_PIXELS else sizes
    return {index for index in indices if index <= last and sizes.get(index, usual) < _LEAST_PIXELS}
