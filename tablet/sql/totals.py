"""Which rows of a table are not data: totals, told by their arithmetic as well as their words, and closing notes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from math import gcd, log10
from operator import add, itemgetter
from typing import NamedTuple

from tablet.sql.numbers import number_in
from tablet.sql.roles import said_by
from tablet.sql.row_labels import (
    AVERAGES,
    LIKELY,
    NAME_LIKE,
    NAMED,
    QUALIFIED,
    SURE,
    UNLABELLED,
    is_footer,
    overlaps,
    strength_of,
)
from tablet.sql.words import TOTALS, words_of

_SCALE = 10_000
_LEAST_WHOLE = 20
_PARTS_TRIED = 60
_PARTS_TRIED_WITHOUT_A_WORD = 6


class Totals(NamedTuple):
    parts: dict[int, list[int]]
    """Each row that is not data, with the rows of data that it is shown to add up, if any."""
    doubtful: frozenset[int]
    """The columns in which a row that is kept may be a total all the same."""
    added: frozenset[int]
    """The columns that some total adds up."""


def find_totals(header: Sequence[str], body: Sequence[Sequence[str]]) -> Totals:
    """`Total Recall` is a film unless it adds up other rows. A row without such a word is a total if it plainly does.

    Where words and arithmetic leave it open, the row stays and its columns are in doubt.
    """
    ledger = _Ledger(header, body)
    ledger.scan(range(len(body)))
    ledger.scan([row for row in reversed(range(len(body))) if row not in ledger.parts])
    ledger.settle()
    if ledger.may_count_twice():
        ledger.doubtful.update(range(len(header)))
    return Totals(ledger.parts, frozenset(ledger.doubtful), frozenset(ledger.added))


def stands_alone(row: Sequence[str]) -> bool:
    """Only its first cell is filled, as in a section's heading or a note."""
    return len(row) > 1 and bool(row[0]) and not any(row[1:])


class _Ledger:
    def __init__(self, header: Sequence[str], body: Sequence[Sequence[str]]) -> None:
        self.parts: dict[int, list[int]] = {}
        self.doubtful: set[int] = set()
        self.added: set[int] = set()
        self._header, self._body = header, body
        read = [[number_in(cell) for cell in cells] for cells in zip(*body, strict=True)]
        numeric = [place for place, cells in enumerate(read) if 2 * cells.count(None) <= len(cells)]
        self._places = [place for place in numeric if _may_add_up(header[place], read[place])]
        self._texts = [place for place in range(len(header)) if place not in self._places]
        columns = [[round((number or 0) * _SCALE) for number in read[place]] for place in self._places]
        self._values = list(zip(*columns, strict=True)) or [()] * len(body)
        self._steps = [gcd(*column) or 1 for column in columns]
        self._rates = [said_by(header[p]) == "rate" or any("%" in row[p] for row in body) for p in self._places]
        self._filled = [p for p in self._texts if 3 * sum(bool(row[p]) for row in body) >= 2 * len(body)]
        self._strengths = [self._strength(row) for row in body]

    def scan(self, rows: Sequence[int]) -> None:
        """Look for totals that follow their parts. A total then stands for its parts, in the totals after it."""
        stack: list[list[int]] = []
        sums, start = [(0,) * len(self._places)], 0
        for row in rows:
            values, members = self._values[row], [row]
            if not any(values):
                start = len(stack) if stands_alone(self._body[row]) else start
                continue
            if stack and (first := self._first_part(row, sums, start, row == rows[-1])) is not None:
                members = self.parts[row] = sorted(part for entry in stack[first:] for part in entry)
                del stack[first:], sums[first + 1 :]
                start = first + 1
            elif self._strengths[row] >= LIKELY:
                start = len(stack)
                continue
            stack.append(members)
            sums.append(tuple(map(add, sums[-1], values)))

    def settle(self) -> None:
        """Judge the rows whose words say total where no sum does, and those that only annotate the table."""
        self.parts |= {row: [] for row in (*self._breakdown(), *self._statistics(), *self._footer())}
        data = [row for row, strength in enumerate(self._strengths) if strength < QUALIFIED and row not in self.parts]
        sums = [sum(column) for column in zip(*(self._values[row] for row in data), strict=True)]
        closing = max((row for row in data if not stands_alone(self._body[row])), default=-1)
        for row, strength in enumerate(self._strengths):
            if row in self.parts or strength in (NAMED, UNLABELLED):
                continue
            sparse = any(not self._body[row][place] for place in self._filled)
            if strength == SURE or (strength == LIKELY and (sparse or self._could_sum_up(row, sums, row > closing))):
                self.parts[row] = []
            elif strength != NAME_LIKE or (sparse and row >= closing) or self._may_hold_the_rest(row):
                self.doubtful.update(range(len(self._header)))
        alone = [row for row in data if stands_alone(self._body[row])]
        last_total = max(self.parts, default=len(self._body))
        for row in alone if 2 * len(alone) < len(self._body) else ():
            label = self._body[row][0]
            if row > closing and (row > last_total or is_footer(label) or len(words_of(label)) > 4):
                self.parts[row] = []

    def may_count_twice(self) -> bool:
        """Some of the rows that stay may stand over others, or only remark on a total."""
        kept = [row for row in range(len(self._body)) if row not in self.parts]
        if any(overlaps(self._label(row)) for row in kept):
            return True
        amounts = [row for row in kept if any(self._values[row])]
        columns = list(zip(*(self._values[row] for row in amounts), strict=True))
        if self._follows_a_total(amounts) or self._splits_one_whole(amounts) or self._ends_in_the_whole(amounts):
            return True
        return any(_falls_into_groups(values) or _falls_into_groups(values[::-1]) for values in columns)

    def _splits_one_whole(self, rows: Sequence[int]) -> bool:
        """Its sections have equal sums, as a study's patients by sex and by age do, or a balance sheet's sides."""
        if len(rows) < 4 or all(self._rates):
            return False
        unbroken = rows[-1] - rows[0] < len(rows)
        keys = (self._body[row][0] if unbroken else row - n for n, row in enumerate(rows))
        sums = set()
        for _, group in groupby(zip(keys, rows, strict=True), itemgetter(0)):
            values = [self._values[row] for _, row in group]
            columns = [column for column, rate in zip(zip(*values, strict=True), self._rates, strict=True) if not rate]
            sums.add(tuple(map(sum, columns)))
            if len(sums) > 1 or not 1 < len(values) < len(rows) or all(len(set(column)) < 2 for column in columns):
                return False
        return max(sums.pop()) >= _LEAST_WHOLE * _SCALE

    def _ends_in_the_whole(self, rows: Sequence[int]) -> bool:
        """As `India` does below five states: it outweighs them all together, and no sort put it last."""
        if len(rows) < 5 or self.parts or not any(map(str.isalpha, self._body[rows[-1]][0])):
            return False
        *others, last = (self._values[row] for row in rows)
        places = [n for n, rate in enumerate(self._rates) if last[n] and not rate]
        columns = ((last[n], [values[n] for values in others]) for n in places)
        return bool(places) and all(0 < min(rest) <= sum(rest) <= own and rest != sorted(rest) for own, rest in columns)

    def _follows_a_total(self, rows: Sequence[int]) -> bool:
        """As `Prior year` follows the only total, or as `Tax`, which has no quantity, follows a subtotal."""
        above = [(total, parts) for total, parts in sorted(self.parts.items()) if parts and parts[-1] < total]
        if not above or not (later := [row for row in rows if row > above[0][0]]):
            return False
        (_, first_parts), (last, last_parts) = above[0], above[-1]
        partial = any("sub" in word or "小" in word for cell in self._body[last] for word in words_of(cell))
        if later[-1] > last and last_parts[0] == rows[0] and not partial:
            return True
        usual = [place for place in range(len(self._header)) if all(self._body[row][place] for row in first_parts)]
        return any(not any(self._body[row][place] for row in later) for place in usual)

    def _statistics(self) -> Iterator[int]:
        """`Max` is a person, unless it has the very figures of other rows. `Dev` and `SD` follow an average."""
        for row, own in enumerate(self._values):
            words = set(words_of(self._label(row)))
            if row > 1 and words and any(own) and words <= TOTALS["spread"] | TOTALS["extremes"]:
                others = zip(*self._values[:row], strict=True)
                repeats = all(not value or value in column for value, column in zip(own, others, strict=True))
                if words in ({"dev"}, {"sd"}, {"standard"}, {"std"}):
                    if any(AVERAGES.intersection(words_of(self._label(above))) for above in range(row)):
                        yield row
                elif repeats or words <= TOTALS["spread"]:
                    yield row

    def _footer(self) -> Iterator[int]:
        """The last rows, if they have no amount and begin as `Printed on` does."""
        for row in range(len(self._body) - 1, 1, -1) if self._places else ():
            cells = list(filter(None, self._body[row]))
            amounts = any(number_in(self._body[row][place]) is not None for place in self._places)
            label = next((cell for cell in cells if any(map(str.isalpha, cell))), "")
            if amounts or len(cells) > 2 or not is_footer(label):
                return
            yield row

    def _label(self, row: int) -> str:
        return next(filter(None, self._body[row]), "")

    def _breakdown(self) -> list[int]:
        """The rows after the last total, if they add up to it again: by club, say, after the seasons."""
        total = max((row for row, parts in self.parts.items() if parts and parts[-1] < row), default=len(self._body))
        rows = [row for row in range(total + 1, len(self._body)) if row not in self.parts and any(self._values[row])]
        if len(rows) < 2:
            return []
        sums = map(sum, zip(*(self._values[row] for row in rows), strict=True))
        agreeing = [
            own == value
            for own, value, rate in zip(sums, self._values[total], self._rates, strict=True)
            if value and not rate
        ]
        return rows if 2 * sum(agreeing) > len(agreeing) else []

    def _first_part(self, row: int, sums: list[tuple[int, ...]], start: int, last: bool) -> int | None:
        """Where on the stack the parts of a total begin. A row that only might be one puts columns in doubt."""
        strength, height, values = self._strengths[row], len(sums) - 1, self._values[row]
        reach = _PARTS_TRIED if strength else _PARTS_TRIED_WITHOUT_A_WORD
        needed = [n for n, value in enumerate(values) if value and not self._rates[n]]
        needed = needed or [n for n, value in enumerate(values) if value]
        best: tuple[int, list[int]] = 0, []
        for first in dict.fromkeys([start, 0, *range(height - 2, max(height - reach, 0), -1), height - 1]):
            count, top, bottom = height - first, sums[-1], sums[first]
            if count < (1 if strength >= QUALIFIED else 2):
                continue
            # Parts that were rounded may miss their total by half a step each, and by one per cent at most.
            held = [
                n
                for n in needed
                if (miss := abs(top[n] - bottom[n] - values[n])) * 100 <= abs(values[n])
                and 2 * miss <= min(self._steps[n], _SCALE) * count
            ]
            if held and strength < QUALIFIED:
                # A row that repeats its one part that is not zero proves nothing.
                held = [n for n in held if sum(sums[k + 1][n] != sums[k][n] for k in range(first, height)) > 1]
            if len(held) > len(best[1]) and (count > 1 or len(held) == len(needed)):
                best = first, held
        first, held = best
        if not held:
            return None
        # The more digits agree, the less likely it is chance.
        misses = [abs(sums[-1][n] - sums[first][n] - values[n]) for n in held]
        digits = sum(log10(abs(values[n]) / (self._steps[n] + 2 * miss)) for n, miss in zip(held, misses, strict=True))
        whole = last and first == 0
        if strength >= QUALIFIED:
            is_total = 2 * len(held) > len(needed) or digits >= 1 or strength >= LIKELY
        elif strength:
            is_total = 2 * len(held) > len(needed) and (digits >= 3 or whole)
        else:
            is_total = whole and len(held) == len(needed) > 1 and height > 2 and digits >= 4
        if is_total:
            self.added.update(self._places[n] for n in held)
            return first
        hinted = strength >= UNLABELLED or (strength and (first in (0, start) or digits >= 2))
        if hinted or (whole and (height > 2 or digits >= 2)) or digits >= 2.5 + log10(len(self._body)):
            everywhere = len(held) == len(needed) > 1 or digits >= 4.5
            self.doubtful.update(range(len(self._header)) if everywhere else (self._places[n] for n in held))
        return None

    def _may_hold_the_rest(self, row: int) -> bool:
        """As `All colleges` does above the largest twenty: it stands at an end, and no other row comes near it."""
        if (
            len(self._body) < 3
            or row not in (0, len(self._body) - 1)
            or words_of(self._label(row))[:1] not in (("all",), ("whole",), ("world",), ("consolidated",))
        ):
            return False
        columns = [
            column for column, rate in zip(zip(*self._values, strict=True), self._rates, strict=True) if not rate
        ]
        return bool(columns) and all(column[row] >= 1.25 * sorted(column)[-2] for column in columns)

    def _could_sum_up(self, row: int, sums: Sequence[int], closing: bool) -> bool:
        """A total may cover rows that are not shown, but it is not far less than those that are."""
        if not any(self._values[row]) or any(AVERAGES.intersection(words_of(cell)) for cell in self._body[row]):
            return closing or stands_alone(self._body[row])
        return any(0 < 0.9 * shown <= value for shown, value in zip(sums, self._values[row], strict=False))

    def _strength(self, row: Sequence[str]) -> int:
        labels = [next(filter(None, row), ""), *(row[place] for place in self._texts[:3])]
        strength = max(strength_of(label, self._header) for label in labels)
        if strength == LIKELY and (row[0].endswith(":") or (row[0] and row[0] in row[1:2])):
            return SURE
        unlabelled = self._filled and not row[0] and not any(row[place] for place in self._filled)
        return UNLABELLED if unlabelled and strength < UNLABELLED else strength


def _falls_into_groups(values: Sequence[int]) -> bool:
    """Nearly all are in runs that start with the sum of the rest, which is too much for chance even in one column."""
    step, start, groups, loose, digits = gcd(*values), 0, 0, 0, 0.0
    while start < len(values) and 4 * loose <= len(values):
        head, rest = values[start], values[start + 1 : start + _PARTS_TRIED]
        # A pivot table repeats the one part of a group as its total.
        size = next((n for n, total in enumerate(accumulate(rest), 1) if total == head), 0) if head else 0
        if size > 1:
            groups, digits = groups + 1, digits + log10(abs(head) / step)
        start, loose = start + size + 1, loose + (not size)
    return groups > 1 and 4 * loose <= len(values) and digits >= max(2.5, groups)


def _may_add_up(header: str, numbers: Sequence[float | None]) -> bool:
    said = said_by(header)
    years = all(1500 <= number <= 2100 and number == int(number) for number in numbers if number is not None)
    return said in ("amount", "rate") or (said is None and not years)
