"""The typed columns of a shown table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tablet.sql.cells import is_blank
from tablet.sql.dates import read_dates
from tablet.sql.grid import Grid
from tablet.sql.numbers import Number, read_numbers, write_number
from tablet.sql.roles import CODE, MEASURE, NOTE, YEAR, Meaning, brackets_are_signs, meaning_of
from tablet.sql.rules import COMPLETE, EMPTY_GAPS, WHOLE
from tablet.sql.running import balances, running_sums
from tablet.sql.sense import ADDITIVE, MEASURED, ORDERED, PER_ROW, SETTLED, SPAN
from tablet.sql.syntax import KEYWORDS

_LONGEST_QUOTED = 60
_RESERVED = KEYWORDS | {"from", "like", "as", "all", "case", "true", "false"}
_WORD = re.compile(r"[^\s()]+")
_OPERATOR_CHARACTERS = re.compile(r"""[-+*/<>=,'"`;]""")


class Literal(NamedTuple):
    """A cell in a query."""

    value: str | Number
    shown: str
    sql: str


@dataclass(frozen=True, eq=False)
class Column:
    header: str
    number: int
    """From 1."""
    kind: str
    """`text`, `number` or `date`."""
    cells: Sequence[str]
    values: Sequence[str | Number | None]
    meaning: Meaning
    granted: frozenset[str]
    """The traits that do not follow from its cells and its meaning."""
    unquoted: Collection[str] = ()
    """Cells that a query may not name, as a reader could take them for others."""

    @cached_property
    def name(self) -> str:
        """The header, in double quotes if it could be taken for a keyword, a number or an expression."""
        wordy = any(map(str.isalpha, self.header)) and not _OPERATOR_CHARACTERS.search(self.header)
        return (
            self.header
            if wordy and _RESERVED.isdisjoint(_WORD.findall(self.header.lower()))
            else _quoted(self.header, '"')
        )

    @cached_property
    def text_sql(self) -> str:
        return f"c{self.number}"

    @cached_property
    def typed_sql(self) -> str:
        return self.text_sql if self.kind == "text" else f"{self.text_sql}_{self.kind}"

    @cached_property
    def traits(self) -> frozenset[str]:
        gaps = {cell for cell, value in zip(self.cells, self.values, strict=True) if value is None}
        holds = {
            self.kind: True,
            COMPLETE: not gaps and len(set(self.cells)) == len(set(self.values)),
            WHOLE: not any(isinstance(value, float) for value in self.values),
            EMPTY_GAPS: gaps == {""},
            ORDERED: self.meaning.role not in (CODE, NOTE),
            SPAN: self.meaning.role in (MEASURE, YEAR),
            MEASURED: self.meaning.role == MEASURE,
            PER_ROW: self.meaning.role == MEASURE and not self.meaning.running,
            ADDITIVE: self.meaning.additive,
        }
        return self.granted.union(trait for trait, true in holds.items() if true)

    @cached_property
    def literals(self) -> list[Literal | None]:
        """For each row; None where the cell cannot be quoted."""
        made = {
            cell: self._literal(cell, value) for cell, value in dict(zip(self.cells, self.values, strict=True)).items()
        }
        return list(map(made.__getitem__, self.cells))

    @cached_property
    def unique_literals(self) -> list[Literal | None]:
        """Only of values that occur once."""
        uses = Counter(self.values)
        return [literal if literal and uses[literal.value] == 1 else None for literal in self.literals]

    @cached_property
    def first_rows(self) -> dict[str, int]:
        return {cell: row for row, cell in reversed(list(enumerate(self.cells)))}

    def _literal(self, cell: str, value: str | Number | None) -> Literal | None:
        if value is None or len(cell) > _LONGEST_QUOTED or cell in self.unquoted:
            return None
        if isinstance(value, str):
            return Literal(value, _quoted(cell, "'"), _quoted(value, "'"))
        return Literal(value, written := write_number(value), written)


def type_columns(grid: Grid, doubtful: Collection[int] = ()) -> list[Column]:
    """Types and roles follow from the shown cells alone. `doubtful` columns, from 0, take no aggregate."""
    header, *body = grid
    cells = [[row[place] for row in body] for place in range(len(header))]
    lowered = [[cell.lower() for cell in texts] for texts in cells]
    numbers = read_numbers(lowered, brackets_are_signs(header, lowered))
    columns = []
    for place, (name, texts, plain) in enumerate(zip(header, cells, lowered, strict=True)):
        values: Sequence[str | Number | None] | None
        if values := numbers[place]:
            kind = "number"
        elif values := read_dates(plain):
            kind = "date"
        else:
            kind, values = "text", [None if is_blank(text) else text for text in texts]
        granted = frozenset(() if place in doubtful else [SETTLED])
        columns.append(Column(name, place + 1, kind, texts, values, meaning_of(name, kind, plain, values), granted))
    measures = {place: column.values for place, column in enumerate(columns) if column.meaning.role == MEASURE}
    for place in measures.keys() & {*balances(header), *running_sums(measures)} if measures else ():
        columns[place] = replace(columns[place], meaning=columns[place].meaning.as_running())
    return columns


def _quoted(text: str, mark: str) -> str:
    return f"{mark}{text.replace(mark, mark * 2)}{mark}"
