"""A grid of text as a person laid it out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from tablet.tables.model import Region

Position = tuple[int, int]
Row = dict[int, str]
"""Column -> text, in order and from 0. Empty cells are left out."""
Rows = dict[int, Row]
"""By number, in order and from 0. Empty rows are left out."""

_EMPHASIS = re.compile(r"font-weight:bold|background-color:#\w+")


class Declared(NamedTuple):
    """A table whose place the file states."""

    name: str
    region: Region
    header_rows: int = 1
    header_columns: int = 0


@dataclass(frozen=True)
class Look:
    """How a worksheet is drawn."""

    table_css: str
    right_to_left: bool
    css: Rows
    markup: Rows
    """HTML for the cells that are not set in one font."""
    widths: dict[int, int]
    """In pixels, as are `heights`."""
    heights: dict[int, int]


@dataclass(frozen=True)
class Sheet:
    """What a reader sees of a CSV file, a worksheet or a frame."""

    rows: Rows
    merges: list[Region] = field(default_factory=list)
    """Each starts at a visible position."""
    declared: list[Declared] = field(default_factory=list)
    look: Look | None = None
    hidden_rows: list[int] = field(default_factory=list)
    """In order, as are `hidden_columns`. They leave no gap on screen."""
    hidden_columns: list[int] = field(default_factory=list)
    field_counts: dict[int, int] = field(default_factory=dict)
    """Of each row of a text file, the empty fields included."""
    typed: dict[int, list[str]] = field(default_factory=dict)
    """Each row of a file with commas as they cut it, with its spaces, and with `"` in place of a quoted value."""

    @cached_property
    def _merge_at(self) -> dict[Position, Region]:
        return {merge[:2]: merge for merge in self.merges}

    def region(self, row: int, column: int) -> Region:
        """Of the cell that starts at a position."""
        return self._merge_at.get((row, column)) or (row, column, row, column)

    def rows_between(self, above: int, below: int) -> int:
        return _between(above, below, self.hidden_rows)

    def columns_between(self, left: int, right: int) -> int:
        return _between(left, right, self.hidden_columns)

    def is_set_off(self, row: int, header: int, body: int, column: int) -> bool:
        """Whether a row has the header's bold type or fill, and a row of the body has not."""
        return bool(self._emphasis(row, column) & self._emphasis(header, column) - self._emphasis(body, column))

    def looks_like_body(self, row: int, header: int, body: int, column: int) -> bool:
        """False where the header looks the same."""
        return self._emphasis(row, column) == self._emphasis(body, column) != self._emphasis(header, column)

    def is_bold(self, row: int, column: int) -> bool:
        return "font-weight:bold" in self._emphasis(row, column)

    def _emphasis(self, row: int, column: int) -> set[str]:
        return set(_EMPHASIS.findall(self.look.css.get(row, {}).get(column, "") if self.look else ""))


def columns_of(rows: Rows) -> list[int]:
    return sorted(set().union(*rows.values()))


def repeated_labels(levels: Rows, columns: Sequence[int]) -> list[Region]:
    """Where a level of a header repeats a label, below the same labels in the levels above."""
    regions = []
    paths: dict[int, tuple[str | None, ...]] = dict.fromkeys(columns, ())
    for number, row in levels.items():
        paths = {column: (*path, row.get(column)) for column, path in paths.items()}
        for _, (first, *rest) in groupby(columns, paths.get):
            if rest and first in row:
                regions.append((number, first, number, rest[-1]))
    return regions


def _between(first: int, last: int, hidden: list[int]) -> int:
    return max(0, last - first - 1 - (bisect_left(hidden, last) - bisect_right(hidden, first)))
