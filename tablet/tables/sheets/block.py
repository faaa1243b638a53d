"""The parts of one table on a sheet: its title, header, body and notes."""

import re
from dataclasses import dataclass, field
from itertools import dropwhile, islice, pairwise, takewhile

from tablet.tables.model import Region, TableError
from tablet.tables.sheets.lines import (
    SAMPLE_ROWS,
    column_kinds,
    could_head,
    has_colon,
    headed_columns,
    is_detail,
    is_note,
    is_remark,
    kind,
)
from tablet.tables.sheets.sheet import Row, Rows, Sheet, columns_of, repeated_labels

MAX_TITLE_LINES = 20
MAX_HEADER_ROWS = 6

_SHORTEST_SENTENCE = 20
_SENTENCE = re.compile(r"(?:\S+\s+){4}.*\.|.*。", re.DOTALL)


@dataclass
class Block:
    rows: Rows
    header_rows: int = 1
    header_columns: int = 0
    title: Rows = field(default_factory=dict)
    notes: Rows = field(default_factory=dict)
    name: str = ""
    """Where the file declares one."""
    merges: list[Region] = field(default_factory=list)
    """Besides the sheet's own."""


def read_block(sheet: Sheet, rows: Rows) -> Block:
    """Take apart lines that hold one table."""
    numbers = list(rows)
    start = _title_height(sheet, rows, numbers)
    end = len(numbers) - _notes_height(sheet, rows, numbers[start:])
    title, body, notes = (
        {number: rows[number] for number in part} for part in (numbers[:start], numbers[start:end], numbers[end:])
    )
    block = Block(body, _header_height(sheet, body), title=title, notes=notes)
    if sheet.field_counts:
        _check_fields(sheet, body)
    if block.header_rows > 1:
        _read_pandas_labels(sheet, block)
    return block


def gap_between(sheet: Sheet, rows: Rows, above: int, below: int) -> int:
    """The empty rows between two lines. Those that a merged cell reaches into are not empty."""
    if below == above + 1:
        return 0
    return sheet.rows_between(max(sheet.region(above, column)[2] for column in rows[above]), below)


def _title_height(sheet: Sheet, rows: Rows, numbers: list[int]) -> int:
    wide = [place for place, number in enumerate(numbers[: MAX_TITLE_LINES + 1]) if len(rows[number]) > 1]
    if not wide:
        return 0
    start = next(
        (place for n, place in enumerate(wide) if n and _is_below_details(sheet, rows, numbers, wide[:n], place)),
        wide[0],
    )
    first_column = min(min(rows[number]) for number in numbers[start : start + SAMPLE_ROWS])
    while start and len(above := rows[numbers[start - 1]]) == 1:
        ((column, text),) = above.items()
        # A lone text right above the table and indented heads a column, as in `,Total`, unless it reads `Unit: kg`.
        heads = column > first_column and not {":", "："} & set(text)
        reaches_in = sheet.region(numbers[start - 1], column)[2] >= numbers[start]
        if not (reaches_in or (heads and not gap_between(sheet, rows, numbers[start - 1], numbers[start]))):
            break
        start -= 1
    return start


def _is_below_details(sheet: Sheet, rows: Rows, numbers: list[int], earlier: list[int], place: int) -> bool:
    """Whether a line is the header, although earlier ones have several texts, such as a title and a date."""
    if not could_head(header := rows[numbers[place]]) or place + 1 == len(numbers):
        return False
    details = {numbers[n]: rows[numbers[n]] for n in earlier}
    regions = [sheet.region(number, column) for number, row in details.items() for column in row]
    if any(region[2] >= numbers[place] for region in regions):
        return False
    body = [rows[number] for number in numbers[place + 1 : place + SAMPLE_ROWS]]
    heads = bool(headed_columns(header, column_kinds(body)))
    # The first of two header rows may stop short, as `Column Labels` does in a pivot table.
    upper = not is_detail(header) and numbers[place] + 1 in rows and headed_columns(body[0], column_kinds(body[1:]))
    reach = max(body[0]) if upper else 0
    wider = min(max(*header, reach), max(map(max, body))) > max(region[3] for region in regions)
    if all(map(has_colon, details.values())) and not has_colon(header):
        return wider or heads
    if any(min(row) > min(header) for row in details.values()):
        return False
    shorter = all(len(row) < len(header) for row in details.values())
    dated = all(re.search(r"\d\W+\w+\W+\d", row[max(row)]) for row in details.values())
    if any(gap_between(sheet, rows, *pair) for pair in pairwise(numbers[earlier[-1] : place + 1])):
        return wider or (heads and (shorter or dated))
    return (
        heads
        and shorter
        and (dated or all(map(is_detail, details.values())))
        and min(header) in details[numbers[earlier[0]]]
    )


def _notes_height(sheet: Sheet, rows: Rows, numbers: list[int]) -> int:
    """Remarks at the end are notes from where a gap, a word such as `Source:` or a long sentence starts."""
    last_first = map(rows.__getitem__, reversed(numbers[2:]))
    remarks = list(takewhile(lambda row: is_remark(row) or (is_detail(row) and could_head(row)), last_first))
    body = numbers[: len(numbers) - len(remarks)]
    if not remarks or all(len(rows[number]) == 1 for number in body):
        return 0
    columns = columns_of({number: rows[number] for number in body})
    sampled = body[-SAMPLE_ROWS:]
    usual_gap = min((gap_between(sheet, rows, *pair) for pair in pairwise(sampled)), default=0)
    reached = max(sheet.region(number, column)[2] for number in sampled for column in rows[number])
    for place in range(len(body), len(numbers)):
        number = numbers[place]
        _, left, _, right = sheet.region(number, min(rows[number]))
        across = left <= columns[0] and right >= columns[-1] and len(rows[number][left]) > _SHORTEST_SENTENCE
        apart = gap_between(sheet, rows, numbers[place - 1], number) > usual_gap
        longest = max(len(rows[line].get(left, "")) for line in sampled)
        prose = _SENTENCE.fullmatch(text := rows[number][left]) and len(text) > max(2 * longest, _SHORTEST_SENTENCE)
        if number > reached and (apart or across or (prose and left == columns[0]) or is_note(rows[number])):
            return len(numbers) - place
    return 0


def _header_height(sheet: Sheet, rows: Rows) -> int:
    numbers = list(islice(rows, MAX_HEADER_ROWS + SAMPLE_ROWS))
    columns = columns_of({number: rows[number] for number in numbers})
    height = 1
    while height < min(MAX_HEADER_ROWS, len(numbers) - 1) and _goes_on(sheet, rows, numbers, columns, height):
        height += 1
    return height


def _goes_on(sheet: Sheet, rows: Rows, numbers: list[int], columns: list[int], height: int) -> bool:
    """Whether the line below a header of that height belongs to it."""
    above, row = rows[numbers[height - 1]], rows[numbers[height]]
    below = [rows[number] for number in numbers[height + 1 :]]
    regions = [sheet.region(number, column) for number in numbers[:height] for column in rows[number]]
    spans = (range(left, right + 1) for _, left, end, right in regions if numbers[height - 1] <= end < numbers[height])
    groups = [span for span in spans if sum(column in row for column in span) > 1]
    # Further levels of the header would blur the kinds.
    kinds = column_kinds(list(dropwhile(could_head, below)) or below)
    headed = headed_columns(row, kinds)
    if any(bottom >= numbers[height] for _, _, bottom, _ in regions):
        return bool(groups or headed)
    if list(row) == columns[:1]:
        return False
    unlabelled = columns[0] not in row and all(columns[0] in line for line in below[:1])
    if groups:
        only_below_groups = row.keys() <= set().union(*groups)
        return bool(headed) or (only_below_groups and (unlabelled or could_head(row)))
    repeats = any(first == second for first, second in pairwise(above.values()))
    holes = any(column in row and column not in above for column in columns[1:])
    if repeats and ((unlabelled and columns[0] not in above) or _repeats_in_turn(row)):
        return True
    figures = sum(kinds.get(column) == "number" for column in columns)
    alike = sheet.is_set_off(numbers[height], numbers[0], numbers[height + 1], max(row))
    # A first row of data may have words for all its figures, as in `rejected` or `18 (estimated)`.
    plain = sheet.looks_like_body(numbers[height], numbers[0], numbers[height + 1], max(row))
    units = sum(not (row[column][0].isdigit() and kind(row[column]) == "word") for column in headed)
    return bool(headed) and (repeats or holes or unlabelled or alike or (not plain and units >= max(figures, 2)))


def _repeats_in_turn(row: Row) -> bool:
    """As in `H1, H2, H1, H2`."""
    last = list(row.values())[-4:]
    return could_head(row) and len(last) == 4 and last[:2] == last[2:] and last[0] != last[1]


def _read_pandas_labels(sheet: Sheet, block: Block) -> None:
    """pandas repeats a group's name above each of its columns, and names the index on a line of its own."""
    rows, height = block.rows, block.header_rows
    numbers, columns = list(rows), columns_of(rows)
    header = [rows[number] for number in numbers[:height]]
    block.merges = repeated_labels({number: rows[number] for number in numbers[: height - 1]}, columns)
    names = rows[numbers[height]]
    index = columns[: len(names)]
    # The heading of a section looks much the same, but is seldom the only one.
    if (
        list(names) == index
        and len(index) < len(columns) - 1
        and height + 1 < len(numbers)
        and sheet.is_bold(numbers[height], index[0]) == sheet.is_bold(numbers[0], max(header[0]))
        and not any(column in row for row in header for column in index[:-1])
        and all(sheet.region(number, index[-1])[2] == number for number in numbers[:height])
        and all(max(rows[number]) > index[-1] for number in numbers[height + 1 :])
    ):
        block.header_columns = len(index)
        if any(index[-1] in row for row in header):
            block.header_rows += 1
        else:
            rows[numbers[height - 1]] = rows.pop(numbers[height]) | header[-1]


def _check_fields(sheet: Sheet, rows: Rows) -> None:
    header = next(iter(rows))
    count = sheet.field_counts[header]
    for number, row in rows.items():
        if max(row) >= count:
            raise TableError(
                f"Row {number + 1} has {max(row) + 1} fields, but the header in row {header + 1} has {count}. "
                'Put "quotes" around a value or title that holds the separator, or give every column a heading.'
            )
