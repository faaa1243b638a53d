"""Columns that their neighbours show to be running figures, such as a ledger's balance."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, pairwise
from math import prod
from operator import eq, sub
from typing import Any

from tablet.sql.words import OTHER, head_of, without_brackets, words_of

_ROWS_TRIED = 10
_SCALE = 10_000
_LEAST_ODDS = 1000


def balances(header: Sequence[str]) -> Iterator[int]:
    """The places of `Balance` and the like, if the rows are days. The balances of accounts can be added up."""
    if head_of(header[0]) in ("date", "day", "week", "month", "日期"):
        for place, name in enumerate(header):
            words = set(words_of(without_brackets(name))) - OTHER["balance_kinds"]
            if words and words <= OTHER["balance"]:
                yield place


def running_sums(measures: Mapping[int, Sequence[Any]]) -> Iterator[int]:
    """The places of those that move from row to row by another's cell, or by the difference of two side by side.

    Signs are ignored, as debits often have none, and the newest row may be the first or the last.
    """
    if len(measures) < 2:
        return
    columns = {
        place: [round(value * _SCALE) if value else 0 for value in values[:_ROWS_TRIED]]
        for place, values in measures.items()
    }
    moves = [({place}, list(map(abs, values))) for place, values in columns.items()]
    moves += [({a, b}, list(map(abs, map(sub, columns[a], columns[b])))) for a, b in pairwise(columns)]
    known = set().union(*(sizes for _, sizes in moves))
    for place, values in columns.items():
        # A step out of a gap is the cell itself, which a neighbour may merely repeat.
        steps = [abs(after - before) if before and after else 0 for before, after in pairwise(values)]
        # Nearly every column ends here.
        if len(sizes_of_steps := set(steps) - {0}) < 2 or 3 * len(sizes_of_steps & known) < 2 * len(sizes_of_steps):
            continue
        if any(_agree(steps, sizes[1:]) or _agree(steps, sizes) for source, sizes in moves if place not in source):
            yield place


def _agree(steps: list[int], sizes: list[int]) -> bool:
    """In most rows, since a sum may start again, and in more than small numbers do by chance."""
    if 3 * sum(map(eq, steps, sizes)) < 2 * len(steps):
        return False
    equal = list(compress(steps, map(eq, steps, sizes)))
    odds = prod(2 + 2 * step / _SCALE for step in equal if step) / 10 ** (len(steps) - len(equal))
    return len(set(equal) - {0}) > 1 and odds >= _LEAST_ODDS
