"""Finding the tables on a sheet: declared ones, and blocks that are stacked or stand side by side.

An empty row or column alone parts nothing, since people put them inside tables too. What follows must start anew.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise

from tablet.tables.model import Region
from tablet.tables.sheets.block import MAX_TITLE_LINES, Block, gap_between, read_block
from tablet.tables.sheets.lines import (
    SAMPLE_ROWS,
    column_kinds,
    could_head,
    has_usual_headings,
    headed_columns,
    is_detail,
    is_note,
    is_remark,
)
from tablet.tables.sheets.sheet import Declared, Row, Rows, Sheet, columns_of

_MAX_CUTS = 4
"""How often a part is cut across and down in turn."""


def find_tables(sheet: Sheet) -> list[Block]:
    """In reading order. Every text of the sheet is in one of them, if only in a title or a note."""
    rest = dict(sheet.rows)
    blocks = [block for declared in sheet.declared if (block := _cut_out(sheet, rest, declared)).rows]
    parts = list(_parts(sheet, rest, _MAX_CUTS)) if rest else []
    loose = [part for part in parts if not _is_table(part, beside_declared=bool(blocks))]
    if not blocks and len(loose) == len(parts):
        return [read_block(sheet, rest)] if rest else []
    is_loose = set(map(id, loose))
    blocks += [read_block(sheet, part) for part in parts if id(part) not in is_loose]
    blocks.sort(key=lambda block: _extent(block.rows)[:2])
    extents = [_extent(block.rows) for block in blocks] if loose else []
    for part in loose:
        for number, row in part.items():
            for column, text in row.items():
                _attach(number, column, text, blocks, extents)
    return blocks


def _cut_out(sheet: Sheet, rest: Rows, declared: Declared) -> Block:
    top, left, bottom, right = declared.region
    # A column that was typed next to the table without extending it is still read as part of it.
    taken = {other.region[1] for other in sheet.declared if other.region[0] <= top <= other.region[2]}
    while right + 1 in rest.get(top, ()) and right + 1 not in taken:
        right += 1
    # So is a row of totals.
    tops = {other.region[0] for other in sheet.declared}
    while bottom + 1 not in tops and not could_head(
        {column: text for column, text in rest.get(bottom + 1, {}).items() if left <= column <= right}
    ):
        bottom += 1
    rows: Rows = {}
    for number in [number for number in rest if top <= number <= bottom]:
        if inside := {column: text for column, text in rest[number].items() if left <= column <= right}:
            rows[number] = inside
            if len(inside) == len(rest[number]):
                del rest[number]
            else:
                rest[number] = {column: text for column, text in rest[number].items() if column not in inside}
    header_rows = sum(number in rows for number in range(top, top + declared.header_rows))
    return Block(rows, header_rows, declared.header_columns, name=declared.name)


def _parts(sheet: Sheet, rows: Rows, cuts: int) -> Iterator[Rows]:
    for group in _stacked(sheet, rows):
        sides = _side_by_side(sheet, group) if cuts else [group]
        for side in sides:
            yield from _parts(sheet, side, cuts - 1) if len(sides) > 1 else [side]


def _stacked(sheet: Sheet, rows: Rows) -> list[Rows]:
    numbers, starts = list(rows), [0]
    wide: list[int] = []
    gaps: dict[int, int] = {}
    """Place -> the empty rows above it, since the last wide line."""
    reached = numbers[0]
    # Python's `csv` on Windows often leaves an empty row after every row.
    spacing = all(gap_between(sheet, rows, *pair) for pair in pairwise(numbers)) and not sheet.declared
    for place, number in enumerate(numbers):
        if number > reached + 1 and (gap := sheet.rows_between(reached, number) - spacing) > 0:
            gaps[place] = gap
            if any(_lies_between(other.region, rows, numbers[place - 1], number) for other in sheet.declared):
                starts.append(place)
                wide, gaps = [], {}
        reached = max(reached, *(sheet.region(number, c)[2] for c in rows[number])) if sheet.merges else number
        if is_remark(rows[number]) if gaps else len(rows[number]) == 1:
            continue
        if gaps and len(wide) > 1:
            following = [rows[later] for later in numbers[place + 1 : place + 1 + SAMPLE_ROWS]]
            if _starts_anew(sheet, rows, wide, number, following, max(gaps.values())):
                # Remarks between two tables go with the nearer one, and notes with the upper.
                starts.append(max(gaps, key=lambda at: (not is_note(rows[numbers[at]]), gaps[at], -at)))
                wide = []
        wide.append(number)
        gaps = {}
    return [{number: rows[number] for number in numbers[start:end]} for start, end in pairwise([*starts, len(rows)])]


def _lies_between(region: Region, rows: Rows, above: int, below: int) -> bool:
    top, left, bottom, right = region
    return above < top and bottom < below and min(rows[below]) <= right and max(rows[below]) >= left


def _starts_anew(sheet: Sheet, rows: Rows, earlier: list[int], number: int, following: list[Row], gap: int) -> bool:
    """Whether a line after a gap heads another table than the `earlier` lines."""
    row, header = rows[number], rows[earlier[0]]
    if not following:
        return False
    body = [rows[line] for line in earlier[-SAMPLE_ROWS:] if line != earlier[0]]
    reach = max(map(max, [header, *body]))
    # Pairs such as `Account`, `12345` above a table are its title.
    pairs = not could_head(header) and max(map(len, [header, *body])) == 2 < len(row)
    if len(earlier) <= MAX_TITLE_LINES and (pairs or 2 * sum(map(is_detail, [header, *body])) > len(earlier)):
        return False
    # One row that reaches further may only hold a comma.
    if min(max(row), max(following[0])) > reach + (not could_head(row)):
        return True
    if list(row.items())[1:] == list(header.items())[1:]:
        return True
    if not could_head(row):
        return False
    if has_usual_headings(row) or set(row).isdisjoint(set(header).union(*body)):
        return True
    before, after = column_kinds(body), column_kinds(following)
    for column in headed_columns(row, before):
        # `absent` among marks is no heading: it comes again, or is not written as the first table's heading is.
        recurs = any(line.get(column) == row[column] for line in (*body, *following[:2]))
        # Nor is a row that looks like the data, has no title, and has the same kinds of columns above and below.
        untitled = gap == sheet.rows_between(earlier[-1], number)
        goes_on = untitled and before == after and sheet.looks_like_body(number, earlier[0], earlier[-1], column)
        alike = row[column].islower() == header.get(column, row[column]).islower()
        if not recurs and (gap > 1 or (alike and not goes_on)):
            return True
    if any(before.get(column) == "word" for column in headed_columns(row, after)):
        return True
    # Against two rows of the body, since a band may have the header's fill.
    columns = [column for column in row if column in header]
    set_off = (sheet.is_set_off(number, earlier[0], line, column) for line in earlier[1:][-2:] for column in columns)
    if columns and all(set_off) and len(row) >= len(following[0]):
        return True
    # A column that was always filled has ended.
    return (
        min(len(body), len(following)) > 1
        and all(reach in line for line in body)
        and all(max(line) < reach for line in (row, *following[:3]))
    )


def _side_by_side(sheet: Sheet, rows: Rows) -> list[Rows]:
    wide = {number: row for number, row in rows.items() if len(row) > 1}
    columns = columns_of(wide)
    cuts = [right for left, right in pairwise(columns) if sheet.columns_between(left, right)]
    for top, left, _, right in sheet.merges if cuts else ():
        if top in wide:
            del cuts[bisect_right(cuts, left) : bisect_right(cuts, right)]
    if not cuts:
        return [rows]
    pieces = _cut_down(wide, cuts)
    kept, current = [], pieces[0]
    for cut, piece in zip(cuts, pieces[1:], strict=True):
        if _stands_apart(current, piece):
            kept.append(cut)
            current = piece
        else:
            for number, row in piece.items():
                current.setdefault(number, {}).update(row)
    return _cut_down(rows, kept) if kept else [rows]


def _cut_down(rows: Rows, cuts: list[int]) -> list[Rows]:
    pieces: list[Rows] = [{} for _ in range(len(cuts) + 1)]
    for number, row in rows.items():
        for column, text in row.items():
            pieces[bisect_right(cuts, column)].setdefault(number, {})[column] = text
    return pieces


def _stands_apart(left: Rows, right: Rows) -> bool:
    """Figures to the right of an empty column go on with the same rows. Another table has labels of its own."""
    first, second = (sorted(number for number, row in side.items() if len(row) > 1) for side in (left, right))
    if len(first) < 2:
        return False
    if len(second) < 2:
        # A column has a heading and values. Anything else is a remark in the margin.
        return len(right) == 1 or (first[0] not in right and 2 * len(right) < len(first))
    columns, body = columns_of(right), [right[number] for number in second[1 : SAMPLE_ROWS + 1]]
    kinds, labels = column_kinds(body), [row.get(columns[0], "") for row in body]
    if not set(second[1:]) <= set(left) or 2 * len(second) <= len(first):
        return True
    return (
        next(iter(left[first[0]].values())) == right[second[0]].get(columns[0])
        or kinds.get(columns[0]) == "period"
        or [label.rstrip(".") for label in labels[:3]] == ["1", "2", "3"]
        # A last column of words is more likely one of remarks.
        or any(kinds.get(column) == "word" for column in columns[: -1 if second[-1] == first[-1] else None])
    )


def _is_table(part: Rows, beside_declared: bool) -> bool:
    if len(part) > MAX_TITLE_LINES:
        return True
    wide = {number: row for number, row in part.items() if len(row) > 1}
    if len(wide) < 2 or not beside_declared:
        return len(wide) > 1
    full = all(len(row) == len(columns_of(wide)) for row in islice(wide.values(), 2))
    return not all(map(is_detail, wide.values())) and (full or not all(map(could_head, wide.values())))


def _attach(number: int, column: int, text: str, blocks: list[Block], extents: list[Region]) -> None:
    """A loose text is a title or a note of the nearest table."""
    leaning = 0 if is_note({column: text}) else 0.5

    def distance(place: int) -> float:
        top, left, bottom, right = extents[place]
        return max(top - number - leaning, number - bottom, 0) + 2 * max(left - column, column - right, 0)

    place = min(range(len(blocks)), key=distance)
    (blocks[place].title if number < extents[place][0] else blocks[place].notes).setdefault(number, {})[column] = text


def _extent(rows: Rows) -> Region:
    return next(iter(rows)), min(map(min, rows.values())), next(reversed(rows)), max(map(max, rows.values()))
