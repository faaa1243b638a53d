"""A grid of text as a person laid it out, and the table in it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from tablet.tables.model import Region, Table, check_size

MAX_TITLE_LINES = 8


@dataclass(frozen=True)
class Sheet:
    """What a CSV file or a worksheet holds."""

    rows: dict[int, dict[int, str]]
    """Row -> column -> text, in order and from 0. Empty cells and rows are left out."""
    merges: list[Region] = field(default_factory=list)
    typed: dict[int, list[str]] = field(default_factory=dict)
    """Each row of a file with commas as they cut it, with its spaces, and with `"` in place of a quoted value."""

    def header_row(self) -> int:
        """The first row that is not part of a title."""
        numbers = list(self.rows)
        top = range(min(len(numbers), MAX_TITLE_LINES + 1))
        start = next((n for n in top if len(self.rows[numbers[n]]) > 1), 0)
        # Lines such as `Exported, 2024-05-01` are a title too, if a gap parts them from a wider table.
        gap = next((n for n in top[start + 1 :] if numbers[n] > numbers[n - 1] + 1), None)
        if gap is not None and gap - start < len(numbers) - gap:
            reach = max(self._reach(number) for number in numbers[start:gap])
            if reach < max(self.rows[numbers[gap]]):
                start = gap
        # A lone text right above the table and indented is a column's heading, as in `,Total`.
        while start and numbers[start - 1] == numbers[start] - 1 and self._heads(numbers[start - 1], numbers[start]):
            start -= 1
        return numbers[start] if numbers else 0

    def to_table(self) -> Table:
        """Lines above the header become the caption. Rows and columns with nothing in them are left out."""
        header = self.header_row()
        body = {number: row for number, row in self.rows.items() if number >= header}
        title = [" ".join(row.values()) for number, row in self.rows.items() if number < header]
        rows, columns = list(body), sorted({column for row in body.values() for column in row})
        check_size(len(rows), len(columns))
        merges = [
            (
                bisect_left(rows, top),
                bisect_left(columns, left),
                bisect_right(rows, bottom) - 1,
                bisect_right(columns, right) - 1,
            )
            for top, left, bottom, right in sorted(self.merges)
        ]
        merges = [(top, left, bottom, right) for top, left, bottom, right in merges if top <= bottom and left <= right]
        texts = [[row.get(column, "") for column in columns] for row in body.values()]
        return Table.from_grid(texts, _header_height(merges), merges=merges, caption="\n".join(title) or None)

    def _reach(self, number: int) -> int:
        return max([*self.rows[number], *(right for top, _, _, right in self.merges if top == number)])

    def _heads(self, above: int, below: int) -> bool:
        first = min(column for number, row in self.rows.items() if number >= below for column in row)
        return min(self.rows[above]) > first


def _header_height(merges: list[Region]) -> int:
    """A heading that spans rows takes them all into the header; one that spans columns has subheadings below it."""
    height = 1
    for top, left, bottom, right in merges:
        if top < height:
            height = max(height, bottom + 1 + (right > left and top == bottom))
    return height
