"""TURL's tables: the full ones, looked up by id, and partial ones made from a task's own cells."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from tablet.records import SourceTable
from tablet.seeds.examples import Unusable, synthetic_table
from tablet.seeds.reading import json_fields
from tablet.seeds.scratch import lookup
from tablet.tables import Table

_LEAKED_CATEGORY = re.compile(r"\s*Category:(?:Articles|Pages|All|Wikipedia) .*")
_LEAST_MENTIONS_FOUND = 0.8


class _Link(TypedDict):
    surface: NotRequired[str]


class _Cell(TypedDict):
    text: str
    surfaceLinks: NotRequired[list[_Link]]


class _Stored(TypedDict):
    pgId: int
    pgTitle: str
    sectionTitle: NotRequired[str | None]
    tableCaption: NotRequired[str | None]
    tableHeaders: list[list[str | _Cell]]
    tableData: list[list[_Cell]]
    processed_tableHeaders: NotRequired[list[str]]


class _Id(TypedDict):
    _id: str


@dataclass(frozen=True)
class FullTable:
    """Rows and columns count as in `tableData`. A method gives None for a cell that it cannot find."""

    table: SourceTable | Unusable
    stored: _Stored
    width: int

    def cell(self, row: int, column: int, mention: str) -> int | None:
        found = self._mentions(row, column, mention)
        return (len(self.stored["tableHeaders"]) + row) * self.width + column if found else None

    def column(self, header: str, mentions: Mapping[int, str], taken: Collection[int | None]) -> int | None:
        """The task files number only the columns that they kept, so a column is known by what it holds."""
        headers = self.stored.get("processed_tableHeaders", [])

        def evidence(column: int) -> tuple[int, bool]:
            found = sum(self._mentions(row, column, mention) for row, mention in mentions.items())
            return found, headers[column : column + 1] == [header]

        best = max((column for column in range(self.width) if column not in taken), key=evidence, default=None)
        enough = max(_LEAST_MENTIONS_FOUND * len(mentions), 1)
        return best if best is not None and evidence(best)[0] >= enough else None

    @property
    def height(self) -> int:
        return len(self.stored["tableHeaders"]) + len(self.stored["tableData"])

    def _mentions(self, row: int, column: int, mention: str) -> bool:
        """A mention is the text of a link in the cell, which may hold more."""
        rows = self.stored["tableData"]
        if not (0 <= row < len(rows) and 0 <= column < len(rows[row])):
            return False
        cell = rows[row][column]
        return cell["text"] == mention or any(link.get("surface") == mention for link in cell.get("surfaceLinks", ()))


class FullTables:
    """Where each line of the `*_tables.jsonl` files starts. The index is on disk, so memory stays flat."""

    def __init__(self, paths: Sequence[Path], stack: ExitStack) -> None:
        self._paths = paths
        self._files = [stack.enter_context(path.open("rb")) for path in paths]
        self._find_line = stack.enter_context(lookup(self._lines()))

    def _lines(self) -> Iterator[tuple[str, tuple[int, int, int]]]:
        for place, (path, file) in enumerate(zip(self._paths, self._files, strict=True)):
            start = 0
            for number, line in enumerate(file, 1):
                if not line.isspace():
                    yield json_fields(path, number, line, _Id)["_id"], (place, number, start)
                start += len(line)

    def get(self, table_id: str) -> FullTable | None:
        if (found := self._find_line(table_id)) is None:
            return None
        place, number, start = found
        self._files[place].seek(start)
        stored: _Stored = json_fields(self._paths[place], number, self._files[place].readline(), _Stored)
        rows = [[_text(cell) for cell in row] for row in stored["tableHeaders"]]
        rows += [[_text(cell) for cell in row] for row in stored["tableData"]]
        section = stored.get("sectionTitle")
        table = synthetic_table(
            "turl",
            table_id,
            lambda: Table.from_grid(
                rows, len(stored["tableHeaders"]), caption=_caption(stored.get("tableCaption"), section)
            ),
            page_title=stored["pgTitle"],
            section_title=section or None,
            wiki_page_id=stored["pgId"],
        )
        return FullTable(table, stored, max(map(len, rows), default=0))


def partial_table(
    table_id: str,
    headers: Sequence[str],
    mentions: Mapping[tuple[int, int], str],
    caption: str | None,
    **provenance: Any,
) -> tuple[SourceTable | Unusable, dict[int, int]]:
    """A table of the known cells, without the rows that have none; and where in it each known row went."""
    places = {row: place for place, row in enumerate(sorted({row for row, _ in mentions}), 1)}
    rows = [list(headers), *([mentions.get((row, column), "") for column in range(len(headers))] for row in places)]
    shown = _caption(caption, provenance["section_title"])
    table = synthetic_table("turl", table_id, lambda: Table.from_grid(rows, caption=shown), partial=True, **provenance)
    return table, places


def _caption(caption: str | None, section: str | None) -> str | None:
    """A caption that only repeats the section's title adds nothing to the image."""
    return caption if caption and caption != section else None


def _text(cell: str | _Cell) -> str:
    text = cell if isinstance(cell, str) else cell["text"]
    return _LEAKED_CATEGORY.sub("", text) if "Category:" in text else text
