"""The strict rule, for every task that has no official scorer to match, and beside those that have one.

It forgives case, spacing, how a number is spelled, and a computed value given to more decimals than the gold.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Literal

from tablet.metrics.dress import unstopped
from tablet.metrics.extraction import Readings, extract_items
from tablet.metrics.markers import without_reasoning
from tablet.metrics.quantities import Quantity, read_quantity
from tablet.metrics.rule import Gold, Marks

Rounding = Literal["none", "likely", "stated"]
"""Whether the gold is a rounded value. `likely` takes it for one if it has decimals or is a percentage."""

# One mark in several code points: nobody can be asked to tell them apart in an image.
_SAME_MARKS = str.maketrans("‘’“”‐‑‒–—−", "''\"\"------", "\u00ad\u200b\u2060\ufeff") | str.maketrans(
    {"…": "...", "⁄": "/"} | {mark: " " + unicodedata.normalize("NFKC", mark).replace("⁄", "/") for mark in "½⅓⅔¼¾⅛⅜⅝⅞"}
)
_POWER = re.compile(r"(?<=\w)\^(?:\{(-?\d++)\}|(-?\d++)\^?)")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SPACING = re.compile(r"(?<!\d) | (?!\d)")
_SEPARATORS = [re.compile(mark) for mark in (", ", r"\|\|?", ";", "\n", "[,、，]", ",? and |, ", " & |, ")]


def strict_match(predicted: Sequence[str], gold: Sequence[str], rounding: Rounding = "likely") -> bool:
    """Whether two answers hold the same values, in any order. `$ (700)` equals `-700`, and `12%` never `0.12`."""
    if len(predicted) == len(gold) == 1:
        return same_value(predicted[0], gold[0], rounding)
    return len(predicted) == len(gold) == count_matches(predicted, gold, rounding)


def in_order(predicted: Sequence[str], gold: Sequence[str], rounding: Rounding) -> bool:
    return len(predicted) == len(gold) and all(map(same_value, predicted, gold, [rounding] * len(gold)))


def same_value(predicted: str, gold: str, rounding: Rounding = "none") -> bool:
    if predicted == gold or as_seen(predicted) == as_seen(gold):
        return True
    wanted = quantities(gold)
    return bool(wanted) and any(_same(one, other, rounding) for one in quantities(predicted) for other in wanted)


def count_matches(predicted: Sequence[str], gold: Sequence[str], rounding: Rounding = "none") -> int:
    """How many of the gold's items have a predicted item of their own."""
    if predicted == gold:
        return len(gold)
    given_keys, wanted_keys = (list(map(as_seen, side)) for side in (predicted, gold))
    given, wanted = dict(zip(given_keys, predicted, strict=True)), dict(zip(wanted_keys, gold, strict=True))
    offered, needed = Counter(given_keys), Counter(wanted_keys)
    hits, spare, lacking = (offered & needed).total(), offered - needed, needed - offered
    by_value = defaultdict(list)
    for key in lacking:
        for quantity in quantities(wanted[key]):
            by_value[quantity.value].append(key)
    for key in spare.elements() if by_value else ():
        near = [other for quantity in quantities(given[key]) for other in by_value.get(quantity.value, ())]
        for other in near if rounding == "none" else [*near, *lacking]:
            if lacking[other] and same_value(given[key], wanted[other], rounding):
                lacking[other] -= 1
                hits += 1
                break
    return hits


def as_seen(text: str) -> str:
    """Without case and spacing. A space between digits stays, since `1 1/2` is not `11/2`."""
    text = with_plain_marks(text).casefold()
    return _SPACING.sub("", text) if " " in text else text


def quantities(text: str) -> tuple[Quantity, ...]:
    return read_quantity(with_plain_marks(text))


def listings(predicted: list[str], wanted: int) -> Iterator[list[str]]:
    """Where several answers are wanted and one string is given, it may be a list written out."""
    yield predicted
    if len(predicted) == 1 and wanted > 1:
        yield from ([part.strip() for part in mark.split(predicted[0])] for mark in _SEPARATORS)


def rounding_of(gold: Gold) -> Rounding:
    """A row may state its `decimals`, or say that its answer is a cell's text and not `computed`."""
    return "stated" if "decimals" in gold.atomic else "likely" if gold.atomic.get("computed", True) else "none"


def is_strictly_right(predicted: list[str], gold: Gold, rounding: Rounding | None = None) -> bool:
    rounding = rounding or rounding_of(gold)
    if _is_right(predicted, gold, rounding):
        return True
    return (trimmed := without_stop(predicted)) != predicted and _is_right(trimmed, gold, rounding)


def without_stop(predicted: list[str]) -> list[str]:
    """Official rules have their own ways with a full stop in an answer object, so extraction leaves it there."""
    return [*predicted[:-1], unstopped(predicted[-1])] if predicted and predicted[-1].endswith(".") else predicted


def _is_right(predicted: list[str], gold: Gold, rounding: Rounding) -> bool:
    if len(predicted) == len(gold.answers) == 1:
        return same_value(predicted[0], gold.answers[0], rounding)
    matches = in_order if gold.atomic.get("ordered") else strict_match
    if len(predicted) > 1 and len(gold.answers) == 1:
        # The gold, too, may be a list written out.
        return matches(predicted, gold.answers[0].split(", "), rounding)
    return any(matches(items, gold.answers, rounding) for items in listings(predicted, len(gold.answers)))


def judge_strict(predicted: list[str], gold: Gold) -> Marks:
    return {"accuracy": is_strictly_right(predicted, gold)}


def extract_plain(reply: str) -> Readings:
    """For a reply that was asked for in plain words: its short answer, or else all of it."""
    text = without_reasoning(reply)
    return Readings([*extract_items(reply), [text], [text.removesuffix(".")]] if text else [None])


def with_plain_marks(text: str) -> str:
    """With single spaces, composed accents, and one way to write a dash, a quotation mark, a fraction and a power."""
    text = text if text.isascii() else unicodedata.normalize("NFC", text).translate(_SAME_MARKS)
    text = _POWER.sub(lambda power: (power[1] or power[2]).translate(_RAISED), text) if "^" in text else text
    return " ".join(text.split())


def _same(given: Quantity, wanted: Quantity, rounding: Rounding) -> bool:
    if not (given.units <= wanted.units or wanted.units <= given.units):
        return False
    if given.value == wanted.value:
        return True
    rounded = rounding == "stated" or (rounding == "likely" and (wanted.decimals > 0 or "%" in wanted.units))
    if not rounded or given.scale != wanted.scale or given.decimals <= wanted.decimals:
        return False
    # A tie may have been rounded either way.
    return abs(given.value - wanted.value) <= Decimal(5).scaleb(wanted.scale - wanted.decimals - 1)
