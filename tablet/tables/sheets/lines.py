"""What a line of a sheet is, judged by its texts: a heading, a remark or data."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice, pairwise
from typing import Literal

from tablet.tables.sheets.sheet import Row

Kind = Literal["number", "period", "word", "none"]
"""A period, such as a year or a date, is as common in headers as in data. `none` stands for a missing value."""

SAMPLE_ROWS = 20

_YEAR = r"(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"{_YEAR}(?:\s?[-–/]\s?\d\d(?:\d\d)?|\s?[aefp]|\s?年.*)?|\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?:[ t][\d:.+z apm-]+)?"
    r"|(?:\d\d?[ -])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -]\d[\d ,]*",
    re.IGNORECASE,
)
# `£000` is a unit.
_NUMBER = re.compile(r"(?!\W+000s?\W*\Z)(?:[A-Z]{1,3}[$ ])?\W*+\d[\W\d]*+(?:[eE][+-]?\d+|[^\W\d]{1,2}\W*)?")
_NONE = re.compile(
    r"(?![%‰$€£¥]\Z)\W*(?:|x|n\W?[ad]|nan|none|null|nil|unknown|missing|pending|tb[acd]|div/0|value|ref|无|不适用"
    r"|not (?:available|applicable|known|reported|detected|tested|run)|no data|undetermined|bdl|dn[fs]|ongoing)\W*",
    re.IGNORECASE,
)
_KEY = re.compile(
    r"(?:data |last )?(?:report|title|date|period|owner|author|source|currency|units?|version|company|account"
    r"|department|exported|generated|created|printed|prepared|updated|approved)\b",
    re.IGNORECASE,
)
_STAMP = re.compile(r"(?:page|printed|exported|generated|as (?:of|at))\b.*\d.*", re.IGNORECASE)
_HEADINGS = {
    *("name", "id", "code", "key", "item", "product", "part", "type", "category", "description", "title", "comment"),
    *("note", "value", "status", "date", "role", "team", "staff", "employee", "department", "owner", "manager"),
    *(
        "customer",
        "supplier",
        "company",
        "city",
        "country",
        "region",
        "location",
        "address",
        "email",
        "colour",
        "color",
    ),
}
_NOTE = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|.{0,2}来源|.?[注註]|说明)\s*\d*\s*[:：]|[*†‡]+\s*\w|# |©",
    re.IGNORECASE,
)
_COLONS = (":", "：")


@lru_cache(maxsize=4096)
def kind(text: str) -> Kind:
    if _PERIOD.fullmatch(text):
        return "period"
    return "number" if _NUMBER.fullmatch(text) else "none" if _NONE.fullmatch(text) else "word"


def column_kinds(rows: Iterable[Row]) -> dict[int, Kind]:
    """The kind of each column that keeps to one in the first rows."""
    counts: dict[int, Counter[Kind]] = defaultdict(Counter)
    for row in islice(rows, SAMPLE_ROWS):
        for column, text in row.items():
            counts[column][kind(text)] += 1
    kinds: dict[int, Kind] = {}
    for column, count in counts.items():
        if count["word"] * 4 < count["number"] + count["period"]:
            kinds[column] = "number" if count["number"] else "period"
        elif count["word"] and not count["number"] + count["period"]:
            kinds[column] = "word"
    return kinds


def could_head(row: Row) -> bool:
    return all(kind(text) != "number" for text in row.values())


def headed_columns(row: Row, kinds: dict[int, Kind]) -> list[int]:
    """The columns of figures in which the row has a heading. There are none if it holds a figure itself."""
    if not could_head(row):
        return []
    periods = [column for column, text in row.items() if kinds.get(column) == "number" and kind(text) == "period"]
    # 2000 alone may be an amount, but not 2023 beside 2024.
    years = [int(row[column]) for column in periods if row[column].isdecimal()]
    if years and len(years) == len(periods) and not any(abs(first - second) == 1 for first, second in pairwise(years)):
        return []
    return periods + [
        column for column, text in row.items() if kinds.get(column) in ("number", "period") and kind(text) == "word"
    ]


def has_colon(row: Row) -> bool:
    """As in `Owner:`, `Ann`."""
    texts = list(row.values())
    return all(key.endswith(_COLONS) for key in texts[:-1:2] or texts) and not texts[-1].endswith(_COLONS)


def is_detail(row: Row) -> bool:
    """A fact about the whole sheet, such as `Exported`, `2024-05-01`, or a title with a date or a page number."""
    if has_colon(row) or len(row) != 2:
        return has_colon(row)
    key, value = row.values()
    return bool(_KEY.match(key) or _STAMP.fullmatch(value))


def has_usual_headings(row: Row) -> bool:
    """All that tells a header from data in a table of words."""
    return 2 * sum(text.casefold() in _HEADINGS for text in row.values()) > len(row)


def is_note(row: Row) -> bool:
    """Even right below the data, these are no part of it."""
    return bool(_NOTE.match(next(iter(row.values())))) and (len(row) == 1 or (has_colon(row) and could_head(row)))


def is_remark(row: Row) -> bool:
    """A title or a note, if it stands apart from the data."""
    return len(row) == 1 or (has_colon(row) and could_head(row))
