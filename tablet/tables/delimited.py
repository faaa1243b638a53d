"""Reading CSV and TSV files."""

import csv
import io
import re
from itertools import groupby, islice
from typing import Any

from tablet.tables.model import TableError, check_size
from tablet.tables.sheet import MAX_TITLE_LINES, Sheet

Records = dict[int, list[str]]
"""The fields of each row that has any text, by its number from 0."""
_Row = dict[int, str]

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_SAMPLE_CHARACTERS = 20_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?$', re.IGNORECASE | re.MULTILINE)
_CODE_FENCE = re.compile(r"\A\s*```\w*(\n.*\n)```\s*\Z", re.DOTALL)
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]|"")*+"(?![^,;\t|\n ])')
_QUOTED_FIELD = re.compile(r'(?<![^,\n])( *+)"(?:[^"]|"")*+"')
# Lines whose only separator is the comma of a sentence.
_PROSE_LINES = re.compile(rf'(?:(?:[^,;\t|\n"]|, )*+\n){{0,{MAX_TITLE_LINES}}}')
_NUMBER = re.compile(r"\W*+\d[\W\d]*+")
_NUMBER_WITH_COMMA = re.compile(r"[^\w,]*\d{1,3},\d")
_NEEDLESSLY_QUOTED = re.compile(r'"[^",]+"')


def read_delimited(text: str, usual_separator: str) -> Sheet:
    """Every field is text: nothing is read as a number, a date or a missing value."""
    text = _CODE_FENCE.sub(r"\1", text)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text[:_SAMPLE_CHARACTERS], usual_separator)
    records, quotes = _records(text, separator)
    typed: Records = {}
    # Of the separators, only the comma is also common in titles and sentences.
    if separator == ",":
        lines = (_QUOTED_FIELD.sub(r'\1"', text) if quotes else text).split("\n")
        typed = {number: lines[number].split(",") for number in records}
        records |= _titles(records, typed)
    sheet = Sheet({number: _filled(fields) for number, fields in records.items()}, typed=typed)
    header = sheet.header_row()
    if typed and _is_prose(typed[header]) and _has_header_below(sheet, header):
        raise TableError(
            f"Row {header + 1}, {','.join(typed[header])!r}, could be a title or the header. "
            'Put "quotes" around the whole title, or around each heading.'
        )
    for number, row in sheet.rows.items():
        if number > header and max(row) >= len(records[header]):
            raise TableError(
                f"Row {number + 1} has {max(row) + 1} fields, but the header in row {header + 1} has "
                f'{len(records[header])}. Put "quotes" around a value or title that holds {separator!r}, '
                "or give every column a heading."
            )
    return sheet


def _is_prose(typed: list[str]) -> bool:
    """As in `Sales, 2024`, a space follows each comma. Commas at the end of a line do not count."""
    first, *rest = ",".join(typed).rstrip(", ").split(",")
    return bool(rest) and first not in ("", '"') and all(field.startswith(" ") for field in rest)


def _is_tight(typed: list[str]) -> bool:
    return any(typed[1:]) and not any(field.startswith(" ") for field in typed[1:])


def _titles(records: Records, typed: Records) -> Records:
    """Lines such as `Sales, 2024` above a header with no spaces, where more columns or a gap set that header apart."""
    top = list(islice(records, MAX_TITLE_LINES + 1))
    header = next((number for number in top if _is_tight(typed[number])), 0)
    prose = [number for number in top if number < header and _is_prose(typed[number])]
    if not prose or len(records) <= 2 * top.index(header):
        return {}
    title = _filled(records[prose[-1]])
    first, *rest = (_filled(fields) for number, fields in records.items() if number >= header)
    gap = any(number not in records for number in range(prose[-1], header))
    wider = all(max(row) > max(title) for row in (first, *rest[:1]))
    if (wider and _is_words(first)) or (gap and (wider or not _is_words(title) or _heads_numbers(first, rest))):
        return {number: [", ".join(filter(None, records[number]))] for number in prose}
    return {}


def _has_header_below(sheet: Sheet, header: int) -> bool:
    """The next row has a word above a column of numbers, or is typed in another way than this one."""
    below = [number for number, row in sheet.rows.items() if number > header and len(row) > 1]
    if len(below) < 2:
        return False
    first, *rest = (sheet.rows[number] for number in below)
    width, heads = len(sheet.rows[header]), _heads_numbers(first, rest)
    # A title seldom has several commas, and just as many as the table.
    if width > 2 and width == len(sheet.typed[below[0]]):
        return heads and _is_tight(sheet.typed[below[0]])
    return _is_tight(sheet.typed[below[0]]) or (width == 2 and heads)


def _heads_numbers(row: _Row, below: list[_Row]) -> bool:
    return _is_words(row) and any(all(_NUMBER.fullmatch(other.get(column, "")) for other in below) for column in row)


def _is_words(row: _Row) -> bool:
    return not any(map(_NUMBER.fullmatch, row.values()))


def _filled(fields: list[str]) -> _Row:
    return {column: value for column, field in enumerate(fields) if (value := field.strip())}


def _split_prose(text: str) -> tuple[str, str]:
    """The opening lines that could be a title such as `Sales, 2024`, and the longer rest."""
    body = _PROSE_LINES.sub("", text, 1)
    title = text[: len(text) - len(body)]
    return (title, body) if len(_lines(body[:_SAMPLE_CHARACTERS])) > len(_lines(title)) else ("", text)


def _lines(text: str) -> list[str]:
    return [line for line in _QUOTED.sub("x", text).split("\n") if line.strip()]


def _separator(sample: str, usual: str) -> str:
    """CleverCSV's choice among the separators that run through the most rows."""
    if usual == "\t" and usual in sample:
        return usual
    # Its score favours many columns, so on its own it prefers the commas of `Oslo;1,200,000` to the semicolon.
    title, body = _split_prose(sample)
    lines = _lines(body)
    runs = {separator: _longest_run(lines, separator) for separator in _SEPARATORS}
    longest = max(runs.values())
    if not longest:
        return usual
    best = _most_consistent(body, [separator for separator, run in runs.items() if run == longest])
    if len(best) > 1:
        raise _ambiguous(f"Both {best[0]!r} and {best[1]!r} could separate its columns", best[0])
    if best != [","] and title.strip() and all(", " in line for line in _lines(sample)):
        raise _ambiguous(f"Both ',' and {best[0]!r} could separate its columns", best[0])
    return _NO_SEPARATOR if _is_one_column(sample, best[0]) else best[0]


def _most_consistent(sample: str, separators: list[str]) -> list[str]:
    if len(separators) == 1:
        return separators
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    detector = ConsistencyDetector()
    scores = detector.compute_consistency_scores(sample, [SimpleDialect(mark, '"', "") for mark in separators])
    return [str(dialect.delimiter) for dialect in detector.get_best_dialects(scores)]


def _longest_run(lines: list[str], separator: str) -> int:
    return max((len(list(run)) for has_it, run in groupby(separator in line for line in lines) if has_it), default=0)


def _is_one_column(sample: str, separator: str) -> bool:
    """`Price` above `1,50` is a heading above a value, though it has the shape of a title above a header."""
    records = _parse(sample, separator)
    first = next((number for number, fields in records.items() if len(fields) > 1), 0)
    if len(records.get(first - 1, ())) != 1:
        return False
    line = separator.join(records[first])
    if _NUMBER_WITH_COMMA.match(line) or sum(len(fields) == 1 for fields in records.values()) > len(records) / 2:
        return True
    below = {len(fields) for number, fields in records.items() if number >= first}
    if (spaced := f"{records[first][0]}{separator} ") in sample and (below == {2} or len(below) > 1):
        raise _ambiguous(f"The row that starts {spaced!r} could be one value, or a header below a title", separator)
    return False


def _ambiguous(doubt: str, separator: str) -> TableError:
    return TableError(
        f'{doubt}. Put "quotes" around the values, or name the separator in a first line: sep={separator}'
    )


def _records(text: str, separator: str) -> tuple[Records, bool]:
    """The records, and whether quotation marks delimit fields: they do, unless they make sense only as text."""
    if '"' not in text:
        return _parse(text, separator, strict=True), False
    literal = _parse(text, separator, quotes=False)
    regular = len({len(fields) for fields in literal.values()} - {1}) <= 1
    if regular and separator == "\t" and _quotes_are_text(literal):
        return literal, False
    try:
        return _parse(text, separator, strict=True), True
    except TableError:
        if regular and all(field.count('"') % 2 == 0 for fields in literal.values() for field in fields):
            return literal, False
        raise


def _quotes_are_text(literal: Records) -> bool:
    """Most TSV writers never quote, and the rest quote the header too or only where they must."""
    header = next((fields for fields in literal.values() if len(fields) > 1), [""])
    return not any(field.startswith('"') for field in header) and any(
        _NEEDLESSLY_QUOTED.fullmatch(field) for fields in literal.values() for field in fields
    )


def _parse(text: str, separator: str, strict: bool = False, quotes: bool = True) -> Records:
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting)
    records: Records = {}
    number = -1
    try:
        for number, fields in enumerate(reader):
            if any(map(str.strip, fields)):
                records[number] = fields
                check_size(len(records), len(fields))
    except csv.Error as error:
        raise TableError(
            f'Row {number + 2} cannot be read ({error}). Close every "quote", and double those inside a quoted value.'
        ) from error
    return records
