"""Reading CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from itertools import dropwhile, islice
from typing import Any

from tablet.tables.model import TableError, check_size
from tablet.tables.sheets.block import MAX_TITLE_LINES
from tablet.tables.sheets.lines import SAMPLE_ROWS, column_kinds, could_head, headed_columns, is_note, kind
from tablet.tables.sheets.sheet import Row, Rows, Sheet

Records = dict[int, list[str]]
"""The fields of each row that has any text, by its number from 0."""

_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\0"
_SAMPLE_CHARACTERS = 20_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?$', re.IGNORECASE | re.MULTILINE)
_COMMENTS = re.compile(r"(?:#(?:[ #=-].*|[,;]*)\n+)++")
_CODE_FENCE = re.compile(r"\A\s*```\w*(\n.*\n)```\s*\Z", re.DOTALL)
_QUOTED = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]|"")*+"(?![^,;\t|\n ])')
_QUOTED_FIELD = re.compile(r'(?<![^,\n])( *+)"(?:[^"]|"")*+"')
_BARE_COMMA = re.compile(r",[^\s\d]|[^\d,],\d")
_NUMBER_WITH_COMMA = re.compile(r"[^\w,]*\d{1,3}(?:[. ]\d{3})*(?:(?:,\d{3})+(?:\.\d+)?|,\d+)[^\d,]*")
_NEEDLESSLY_QUOTED = re.compile(r'"[^",]+"')


def read_delimited(text: str, usual_separator: str) -> Sheet:
    """Every field is text: nothing is read as a number, a date or a missing value."""
    text = _CODE_FENCE.sub(r"\1", text)
    comments, text = _without_comments(text)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text.lstrip("\n")[:_SAMPLE_CHARACTERS], usual_separator)
    records, quotes = _records(text, separator)
    rows = {number: _filled(fields) for number, fields in records.items()}
    typed: Records = {}
    if separator == ",":
        lines = (_QUOTED_FIELD.sub(r'\1"', text) if quotes else text).split("\n")
        typed = {number: lines[number].split(",") for number in records}
        for number in _sentences(rows, typed):
            rows[number] = {0: ", ".join(rows[number].values())}
    counts = dict.fromkeys(comments, 1) | {number: len(fields) for number, fields in records.items()}
    return Sheet(comments | rows, field_counts=counts, typed=typed)


def _without_comments(text: str) -> tuple[Rows, str]:
    """The `#` lines at the top, unless they are too many for a title, and the text with empty lines in their place."""
    if not (found := _COMMENTS.match(text)):
        return {}, text
    lines = [line.rstrip(f"{_SEPARATORS} ") for line in found[0].rstrip("\n").split("\n")]
    # A header may start so too, as NumPy's `# x,y` does.
    if re.search(r"\t|[;|,]\S", lines[-1]):
        lines.pop()
    comments = {number: {0: line} for number, line in enumerate(lines) if line}
    return comments if len(comments) <= MAX_TITLE_LINES else {}, "\n" * len(lines) + text.split("\n", len(lines))[-1]


def _separator(sample: str, usual: str) -> str:
    """The one that cuts the most rows into equally many fields.

    `csv.Sniffer` fails on a title, and CleverCSV prefers the commas of `Oslo;1,200,000` to its semicolon.
    """
    if usual == "\t" and usual in sample:
        return usual
    written, sample = sample, _QUOTED.sub("x", sample)
    cuts = {mark: list(_parse(sample, mark).values()) for mark in _SEPARATORS if mark in sample}
    fits = {mark: Counter(len(fields) for fields in cut if len(fields) > 1) for mark, cut in cuts.items()}
    # Each of several tables has its own width.
    scores = {mark: sum(rows for rows in fit.values() if rows > 1) or min(len(fit), 1) for mark, fit in fits.items()}
    if not any(scores.values()):
        return usual
    lines = sample.strip().split("\n")
    others = {mark: score for mark, score in scores.items() if mark != ","}
    # Commas are common in titles and values too, where they stand before a space or inside a number.
    if not _BARE_COMMA.search(sample) and any(
        1 < score == len(_from_header(cuts[mark])) for mark, score in others.items()
    ):
        scores = others
    best, *rivals = [mark for mark, score in scores.items() if score == max(scores.values())]
    if "," not in scores and all(", " in line for line in lines if line) and best not in lines[0]:
        raise _ambiguous(f"Both ',' and {best!r} could separate its columns", ",")
    if rivals:
        widths = {mark: fits[mark].most_common(1)[0][0] for mark in (best, *rivals)}
        best, second, *_ = sorted(widths, key=widths.__getitem__, reverse=True)
        if widths[best] == widths[second]:
            raise _ambiguous(f"Both {second!r} and {best!r} could separate its columns", second)
    # Titles and notes may outnumber the rows, but no single column holds `"a","b"`.
    return _NO_SEPARATOR if f'"{best}"' not in written and _is_one_column(sample, cuts[best], best) else best


def _from_header(cut: list[list[str]]) -> list[list[str]]:
    """Without the lines of one field at either end."""
    wide = [place for place, fields in enumerate(cut) if len(fields) > 1]
    return cut[wide[0] : wide[-1] + 1]


def _is_one_column(sample: str, cut: list[list[str]], separator: str) -> bool:
    """`Price` above `1,50` is a heading above a value, though it has the shape of a title above a header."""
    first, *rest = table = list(dropwhile(lambda fields: len(fields) == 1, cut))
    line = separator.join(first)
    if len(table) == len(cut):
        return False
    if _NUMBER_WITH_COMMA.fullmatch(line) or len(cut) - len(table) > MAX_TITLE_LINES:
        return True
    if f"\n\n{first[0]}{separator}" in sample or headed_columns(_filled(first), column_kinds(map(_filled, rest))):
        return False
    if 2 * sum(len(fields) == 1 for fields in cut) > len(cut):
        return True
    if f"{first[0]}{separator} " in sample and len({2, *map(len, table)}) != 2:
        raise _ambiguous(f"The row that starts {first[0]!r} could be one value, or a header below a title", separator)
    return False


def _ambiguous(doubt: str, separator: str) -> TableError:
    return TableError(
        f'{doubt}. Put "quotes" around the values, or name the separator in a first line: sep={separator}'
    )


def _sentences(rows: Rows, typed: Records) -> list[int]:
    """The titles and notes, such as `Sales, 2024`, that were cut at their commas.

    A space follows each of those, and none of the table's own.
    """
    spaced = {number for number, fields in typed.items() if len(rows[number]) > 1 and _is_spaced(fields)}
    if not spaced:
        return []
    numbers = list(rows)
    tight = [place for place, number in enumerate(numbers) if len(rows[number]) > 1 and number not in spaced]
    found = {number for number in spaced if is_note({0: rows[number][0]})}
    if len(tight) < 2:
        first, *rest = (rows[number] for number in numbers[:SAMPLE_ROWS])
        dated = numbers[0] in spaced and len(first) == 2 and kind(first[max(first)]) == "period"
        if dated and rest and headed_columns(rest[0], column_kinds(rest[1:])):
            found.add(numbers[0])
        return sorted(found)
    last, *below = numbers[tight[-1] :]
    if last + 1 not in rows:
        for number in spaced.intersection(below):
            fits = len(typed[number]) == len(typed[last]) and (len(rows[number]) > 2 or not could_head(rows[number]))
            found.update([] if fits else [number])
    if titles := [number for number in numbers[: tight[0]] if number in spaced - found]:
        header, *body = (rows[number] for number in islice(numbers, tight[0], tight[0] + SAMPLE_ROWS))
        if _is_title(rows[titles[-1]], header, body, apart=titles[-1] + 1 not in rows):
            found.update(titles)
    return sorted(found)


def _is_spaced(fields: list[str]) -> bool:
    """Commas at the end of a line do not count."""
    first, *rest = ",".join(fields).rstrip(", ").split(",")
    return first.strip() not in ("", '"') and all(field.startswith(" ") for field in rest)


def _is_title(line: Row, following: Row, body: list[Row], apart: bool) -> bool:
    """Otherwise it is a header that was typed with spaces, such as `name, age`."""
    if not could_head(following):
        return False
    kinds = column_kinds(body)
    if headed_columns(following, kinds) or max(line) != max(following) == max(body[0]):
        return True
    if not apart and any(
        kind(text) == "period" and kinds.get(column) == "number" for column, text in following.items()
    ):
        raise TableError(
            f"The line {', '.join(line.values())!r} could be a title or the header. "
            'Put "quotes" around the whole title, or around each heading.'
        )
    return any(kind(text) != "word" for text in line.values()) and (
        apart or all(kind(text) == "word" for text in following.values())
    )


def _filled(fields: list[str]) -> Row:
    return {column: value for column, field in enumerate(fields) if (value := field.strip())}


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
