"""What a column stands for, so that only measures are computed with, and only like with like."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tablet.sql.numbers import Number, has_currency, number_in, unit_of
from tablet.sql.words import (
    AMOUNTS,
    EVENTS,
    FACTORS,
    FAMILIES,
    NOUNS,
    OTHER,
    PERIOD,
    all_words,
    head_of,
    shape_of,
    width,
    without_brackets,
    without_periods,
    words_of,
)

MEASURE, YEAR, RANK, CODE, NAME, NOTE = "measure", "year", "rank", "code", "name", "note"
"""`year` stands for dates too, and `rank` for any number that only gives an order, such as a week's."""

_COUNT_OF = re.compile(r"(total )?(number|no\.?|#) of ")
_TOTALS = frozenset({"total", "totals", "subtotal", "sum", "overall", "合计", "总计"})
_ORDINAL = re.compile(r"\d(st|nd|rd|th)\b")
_DATING = frozenset({*EVENTS, "from", "to", "since", "until", "listed"})
_UNIT_OF_A_ROW = re.compile(
    r"[(,] ?(in )?(%|(us)?[$£€¥₹]|(usd|eur|gbp|kg|km|tonnes|[kmg]wh|hours|days|years)\b)[^\d]*$"
)
# Each could mean something else, as `(m)` does after a man's name, so most rows must have one.
_SHORT_UNIT = re.compile(rf"[(,] ?({'|'.join(sorted(OTHER['short_units']))}|[\w^µμ]{{1,6}}/[^\W\d]{{1,3}}[2²³]?)\)?$")
_RATE_MARK = re.compile(r"°[cf]|\([^()]*[^\W\d]/[^\W\d][^()]*\)|\bunit (price|cost)|\w level\b|@\d|\btop-?[15]\b")
_SPAN_OF_TIME = re.compile(
    r"(this|last|current|prior|previous) (month|quarter|year|period)|(day|week|month|year) (\d\d?|to date)"
)
_RUNNING = re.compile(
    rf"(?<![a-z])(?:{'|'.join(sorted(OTHER['running']))}|(?<=\w[ (-])to[ -]date|(?:so|thus) far|progressive total"
    rf"|(?:carried|brought) forward|since inception)(?![a-z]| (?:{'|'.join(sorted(OTHER['not_running']))})\b)"
    r"|cumulative|\by[./-]t[./-]d\b|^to[ -]date"
)
_SHORT_TEXT, _LONG_TEXT = 40, 60


class Meaning(NamedTuple):
    role: str
    additive: bool = False
    """A sum of its cells means something: not so for a rate, an age or a per cent."""
    unit: str = ""
    families: frozenset[str] = frozenset()
    """What it has in common with columns that measure the same."""
    factor: str | None = None
    """`price` or `quantity`."""
    total: bool = False
    """It adds up other columns."""
    running: bool = False
    """Each cell includes those before it, so they are neither summed nor averaged."""

    def as_running(self) -> Meaning:
        return self._replace(additive=False, factor=None, running=True)


def meaning_of(header: str, kind: str, cells: Sequence[str], values: Sequence[str | Number | None]) -> Meaning:
    if kind == "date":
        return Meaning(YEAR, families=frozenset({"date"}))
    noted = (head := head_of(header)) in OTHER["note"]
    if kind == "text":
        # An invoice's short descriptions name its lines.
        noted = noted and not (head == "description" and max(map(width, cells)) <= _SHORT_TEXT)
        return Meaning(NOTE if noted or 2 * sum(width(cell) > _LONG_TEXT for cell in cells) > len(cells) else NAME)
    if noted and words_of(header)[:2] == (head,):
        # With decimals, it is a detector's mAP.
        return Meaning(MEASURE if head == "map" and any(isinstance(value, float) for value in values) else NOTE)
    numbers = [value for value in values if isinstance(value, int | float)]
    unit, words, said = unit_of(cells), set(words_of(header)), said_by(header)
    if _are_codes(header, unit, cells, numbers):
        said = "code"
    role = MEASURE if unit and said != "code" else _role(said, not words.isdisjoint(_DATING), cells, numbers)
    if role != MEASURE:
        spans = role == YEAR and not words.isdisjoint(FAMILIES["spans"])
        return Meaning(role, families=frozenset({"span"} if spans else ()))
    additive = said != "rate" and not unit.endswith(("%", "/h", "mph", "hz", "°c", "°f"))
    factor = next((name for name, known in FACTORS.items() if words & known and not words & _TOTALS), None)
    meaning = Meaning(MEASURE, additive, unit, _families(header, unit), factor, bool(words & _TOTALS))
    return meaning.as_running() if says_running(header) else meaning


@lru_cache(maxsize=8192)
def says_running(header: str) -> bool:
    """`YTD units` and `Total to date` do, and `Running costs` does not."""
    return _RUNNING.search(header.lower().replace("_", " ")) is not None


@lru_cache(maxsize=8192)
def said_by(header: str) -> str | None:
    """What a header says of the numbers under it: `amount`, `rate`, `rank`, `code` or `time`."""
    words, head = words_of(header), head_of(header)
    if "confidence" in words or (head in OTHER["label"] and words[-1] == head and OTHER["rate"].isdisjoint(words)):
        return "code"
    # `Acc` alone is an accuracy, and `Acc No` an account.
    rates = OTHER["statistic"] if OTHER["numbering"].intersection(words[-1:]) else OTHER["rate"] | OTHER["statistic"]
    if not rates.isdisjoint(words) or _RATE_MARK.search(header.lower()):
        return "rate"
    # `This month` and `Week 4` say when something was measured, and not what.
    if _SPAN_OF_TIME.fullmatch(without_brackets(header.lower())):
        return None
    if _COUNT_OF.match(header.lower()) or (head == "number" and PERIOD.search(header)):
        return "amount"
    group = "time" if head in OTHER["time"] else NOUNS.get(head)
    if group == "index" or head in ("place", "position") or (group == "time" and not PERIOD.search(header)):
        return "time" if group == "time" else "rank"
    for word in (head, *reversed(words_of(without_brackets(header)))):
        if len(words) > 1 and len(word) == 1 and word.isalpha() and word.isascii():
            continue
        group = NOUNS.get(word)
        for name in ("rate", "rank", "code", "amount"):
            if group == name or word in OTHER[name] or (name == "amount" and group in AMOUNTS):
                return name
    if "↑" in header or "↓" in header:
        return "rate"
    # A number under "Car" or "Route" names one.
    return "code" if NOUNS.get(head) in ("thing", "person", "attribute") and len(words) == 1 else None


def brackets_are_signs(header: Sequence[str], columns: Sequence[Sequence[str]]) -> list[bool]:
    """For each column, whether `(700)` is -700, as in accounts. Elsewhere it may be a tie-break or an error bar."""
    if not any("(" in cell for cells in columns for cell in cells):
        return [False] * len(columns)
    labels = {word for text in (*header, *columns[0]) for word in words_of(text)}
    accounts = not labels.isdisjoint(OTHER["money"]) or any(map(has_currency, (header, *columns)))

    def signs(name: str, cells: Sequence[str]) -> bool:
        if said_by(name) in ("rank", "code", "time") or not any(
            label for label, cell in zip(columns[0], cells, strict=True) if "(" in cell
        ):
            return has_currency(cells)
        return accounts or bool(PERIOD.search(name)) or any(re.match(r"\(?\d+,\d{3}", cell) for cell in cells)

    return [signs(name, cells) for name, cells in zip(header, columns, strict=True)]


def mixes_units(header: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Its rows are in different units, as a column of units shows, or their labels, or the header over those."""
    for place, name in enumerate(header[1:], 1):
        is_unit = head_of(name) in OTHER["unit"] and "business" not in words_of(name)
        if is_unit and len({row[place] for row in body if number_in(row[place]) is None} - {""}) > 1:
            return True
    labels = [label for row in body if "(" in (label := row[0].lower()) or "," in label]
    units = {match[0] if (match := _UNIT_OF_A_ROW.search(label)) else "" for label in labels}
    short = [match[1] for label in labels if (match := _SHORT_UNIT.search(label))]
    mixed = len(units | {""} if len(labels) < len(body) else units) > 1
    return mixed or (len(set(short)) > 1 and 2 * len(short) >= len(body)) or head_of(header[0]) in OTHER["measures"]


def related(relation: str, first: Meaning, second: Meaning) -> bool:
    """Whether two columns may be added (`+`), multiplied (`*`), or else subtracted, divided or compared."""
    if relation == "*":
        return {first.factor, second.factor} == {"price", "quantity"}
    if first[:3] != second[:3] or first.families.isdisjoint(second.families):
        return False
    if relation != "+":
        return True
    # A budget is set against the actual figure, and a cost against revenue, but their sum is nothing.
    opposed = any(name.startswith(("plans ", "accounts ", "moments ")) for name in first.families & second.families)
    return not (first.total or second.total or opposed)


def _role(said: str | None, dated: bool, cells: Sequence[str], numbers: list[Number]) -> str:
    if said in ("amount", "rate") or any(isinstance(number, float) or number < 0 for number in numbers):
        return CODE if said in ("code", "rank", "time") else MEASURE
    separated = any("," in cell or " " in cell.strip() for cell in cells if cell[:1].isdigit())
    earliest = 1000 if said == "time" or dated else 1500
    if said != "code" and not separated and earliest <= min(numbers) and max(numbers) <= 2100:
        return YEAR
    if said:
        return CODE if said == "code" else RANK
    counts_rows = len(numbers) > 3 and numbers == list(range(int(numbers[0]), int(numbers[0]) + len(numbers)))
    if counts_rows or any(map(_ORDINAL.search, cells)):
        return RANK
    return CODE if any(len(cell) > 1 and cell[0] == "0" and cell.isdigit() for cell in cells) else MEASURE


def _are_codes(header: str, unit: str, cells: Sequence[str], numbers: list[Number]) -> bool:
    """Numbers that name something, although their header does not say so."""
    # A small gate is an airport's, and no crowd.
    if head_of(header) == "gate" and not unit and max(numbers) < 200:
        return True
    if said_by(header) is not None:
        return False
    # 3.10 beside 3.9 is a version.
    if not {f"{cell[:-2]}9" for cell in cells if cell.endswith(".10")}.isdisjoint(cells):
        return True
    # Postcodes and customers' numbers are long and all of one length, under a header in any language but no period.
    uniform = len(cells) > 3 and len(cells[0]) > 4 and all(c.isdigit() and len(c) == len(cells[0]) for c in cells)
    if unit or not uniform or PERIOD.search(header) or _SPAN_OF_TIME.search(header.lower()):
        return False
    return any(number % 10 for number in numbers)


@lru_cache(maxsize=8192)
def _families(header: str, unit: str) -> frozenset[str]:
    """`Gold` goes with `Silver`, `Home goals` with `Away goals`, and `Sales 2023` with `Sales 2024`."""
    bare = without_periods(without_brackets(header).lower())
    brackets = [word for word in all_words(without_periods(header)) if word not in bare]
    timeless, periods = words_of(bare), PERIOD.findall(header.lower())
    families = {f"period {all_words(bare)} {shape_of(' '.join(periods))}"} if periods else set()
    for name, members in FAMILIES.items():
        if name != "spans" and (found := members.intersection(timeless)):
            rest = "".join(word for word in all_words(bare) if word not in found)
            families.add(f"{name} {re.sub('|'.join(found), '', rest) if not rest.isascii() else rest} {periods}")
    head = head_of(bare)
    if NOUNS.get(head) == "counted" or head in ("area", "population", "score", "attendance", "temperature"):
        families.add(f"{head} {periods}")
    if has_currency([unit]) and FACTORS["price"].isdisjoint(timeless):
        families.add(f"money {periods}")
    return frozenset(f"{family} {brackets}" for family in families)
