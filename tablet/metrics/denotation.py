"""Denotation accuracy: WikiTableQuestions' rule, and HiTab's and TAPEX's, which are variations on it.

The reference is evaluator.py in github.com/ppasupat/WikiTableQuestions at 7d455a5.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tablet.errors import TabletError
from tablet.metrics.dress import unfenced
from tablet.metrics.extraction import Readings, as_items, find_answer
from tablet.metrics.markers import without_reasoning
from tablet.metrics.rule import Gold, Marks, f1, guarded_f1
from tablet.metrics.strict import (
    count_matches,
    is_strictly_right,
    listings,
    rounding_of,
    strict_match,
    without_stop,
)

_LOOKALIKES = str.maketrans("‘’´`“”‐‑‒–—−", "''''\"\"------")
_CITATION_MARKS = "•♦†‡*#+"
_DATE = re.compile(r"\s*(\d{1,9}|xx|xxxx)-(0*(?:[1-9]|1[0-2])|xx)-(0*(?:[1-9]|[12]\d|3[01])|xx)\s*", re.IGNORECASE)
_WRITTEN_NUMBER = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})++|\d*+)(?:\.\d++)?")
_UNIT_SIGNS = frozenset("$€£¥¢%")
# A reply is stripped, so the comma before a last, blank cell has lost its space.
_JOINT = re.compile(r",(?: |\Z)")


class _Value(NamedTuple):
    text: str
    meaning: float | tuple[int | None, ...] | str
    """A number, a date, or the text again."""

    def matches(self, other: "_Value") -> bool:
        if isinstance(self.meaning, float) and isinstance(other.meaning, float):
            return self.text == other.text or abs(self.meaning - other.meaning) < 1e-6
        return self.text == other.text or self.meaning == other.meaning


def denotation_match(predicted: Sequence[str], gold: Sequence[str], canonical: Sequence[str] | None = None) -> bool:
    """Whether two answers are the same set of values, as WikiTableQuestions' official scorer decides.

    `canonical` gives each gold item's number or `y-m-d` date; without it "12,467" does not equal "12467".
    """
    if isinstance(predicted, str) or isinstance(gold, str):
        raise TabletError("denotation_match compares lists of strings. Put a single answer in a list.")
    if canonical and len(canonical) != len(gold):
        raise TabletError(f"There are {len(gold)} gold answers but {len(canonical)} canonical forms.")
    return _same_values(_values(predicted, predicted), _values(gold, canonical or gold))


def hitab_match(predicted: Sequence[str], gold: Sequence[str]) -> bool:
    """HiTab's official accuracy: equal items in the same order. `12%` equals `12`, and never `0.12`."""
    return len(predicted) == len(gold) and all(map(_hitab_equal, _hitab_values(predicted), _hitab_values(gold)))


def item_f1(predicted: Sequence[str], gold: Sequence[str]) -> float:
    """F1 over answer items in any order, with HiTab's equality. A repeated item earns credit once."""
    unmatched = _hitab_values(gold)
    for value in _hitab_values(predicted):
        if equal := [other for other in unmatched if _hitab_equal(value, other)]:
            unmatched.remove(equal[0])
    return f1(len(gold) - len(unmatched), len(predicted), len(gold))


def tapex_match(predicted: str, gold: str) -> bool:
    """TAPEX's rule for answers joined by ", ": equal multisets, with numbers by value and without case."""

    def values(text: str) -> Counter[float | str]:
        parts = (" ".join(part.lower().split()) for part in _unjoined(text))
        return Counter(part if (number := _number(part)) is None else number for part in parts)

    return values(predicted) == values(gold)


def normalize(text: str) -> str:
    """Text without diacritics, trailing citations and brackets, enclosing quotes, a final full stop or case."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char) != "Mn")
    text = _without_notes(text.translate(_LOOKALIKES))
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        text = _without_notes(text[1:-1])
    return " ".join(text.removesuffix(".").lower().split())


def judge_denotation(predicted: list[str], gold: Gold) -> Marks:
    return {"accuracy": any(_denotes(reading, gold) for reading in listings(predicted, len(gold.answers)))}


def judge_hitab(predicted: list[str], gold: Gold) -> Marks:
    best = max(listings(predicted, len(gold.answers)), key=lambda reading: item_f1(reading, gold.answers))
    return {"f1": item_f1(best, gold.answers), "accuracy": hitab_match(best, gold.answers)}


def reward_items(predicted: list[str], gold: Gold) -> float:
    predicted = predicted[: 2 * len(gold.answers)]
    trimmed = without_stop(predicted)
    return max(
        guarded_f1(count_matches(items, gold.answers, rounding_of(gold)), len(items), len(gold.answers))
        for written in ([predicted] if trimmed == predicted else [predicted, trimmed])
        for items in listings(written, len(gold.answers))
        if len(items) <= 2 * len(gold.answers)
    )


def extract_joined(reply: str) -> Readings:
    """TAPEX's models write the values and nothing else, so a blank reply names a blank cell. Others announce them."""
    found, text = find_answer(reply), unfenced(without_reasoning(reply))
    if found.written in ("", [""]) or not reply.strip():
        return Readings([None, ""])
    stated = [found.answer, found.written] if found.stated else []
    return Readings([*(", ".join(as_items(each)) or None for each in stated), text or None])


def judge_tapex(predicted: str, gold: Gold) -> Marks:
    return {"accuracy": isinstance(predicted, str) and tapex_match(predicted, ", ".join(gold.answers))}


def judge_joined_denotation(predicted: str, gold: Gold) -> Marks:
    if not predicted:
        return {"accuracy": False}
    parts = _unjoined(predicted)
    # Joining hides where an answer such as "May 5, 2001" ends, so the gold is also tried cut in the same way.
    cut_gold = _unjoined(", ".join(gold.answers))
    return {"accuracy": _denotes([predicted], gold) or _denotes(parts, gold) or denotation_match(parts, cut_gold)}


def is_joined_right(predicted: str, gold: Gold) -> bool:
    cut_gold = _unjoined(", ".join(gold.answers))
    return strict_match(_unjoined(predicted), cut_gold, "none") or is_strictly_right([predicted], gold, "none")


def _unjoined(text: str) -> list[str]:
    return _JOINT.split(text.strip())


def _denotes(predicted: list[str], gold: Gold) -> bool:
    if canonical := gold.atomic.get("canonical"):
        return denotation_match(predicted, gold.answers, canonical)

    # No tagger has typed these answers, so numbers are read here. A unit's sign may be left out, but not changed.
    signs = _UNIT_SIGNS.intersection("".join(gold.answers)) or _UNIT_SIGNS

    def form(item: str) -> str:
        bare = "".join(char for char in item.translate(_LOOKALIKES) if char not in signs).strip()
        # Accounts write a negative number in brackets.
        bare = f"-{bare[1:-1]}" if bare.startswith("(") and bare.endswith(")") else bare
        return bare.replace(",", "") if _WRITTEN_NUMBER.fullmatch(bare) else item

    return _same_values(*(_values(items, list(map(form, items))) for items in (predicted, gold.answers)))


def _same_values(predicted: list[_Value], gold: list[_Value]) -> bool:
    return len(predicted) == len(gold) and all(any(map(value.matches, predicted)) for value in gold)


def _values(texts: Sequence[str], canonical: Sequence[str]) -> list[_Value]:
    distinct: dict[object, _Value] = {}
    for text, form in zip(texts, canonical, strict=True):
        normal, typed = normalize(text), _typed(form or text)
        value = _Value(normal, normal if typed is None else typed)
        distinct.setdefault(value.meaning, value)
    return list(distinct.values())


def _typed(text: str) -> float | tuple[int | None, ...] | None:
    date = _DATE.fullmatch(text)
    if not date:
        return _number(text)
    year, month, day = (int(part[-9:]) if part.isdigit() else None for part in date.groups())
    if month is None and day is None:
        return None if year is None else float(year)
    return year, month, day


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def _without_notes(text: str) -> str:
    """Walks back from the end, because the official regular expression takes exponential time on `[1][1]...x`."""
    text = text.strip()
    end = len(text)
    while end:
        last = text[end - 1]
        if last in _CITATION_MARKS or last.isspace():
            end -= 1
            continue
        if last not in "])":
            break
        after_previous = text.rfind(last, 0, end - 1) + 1
        start = text.find("[" if last == "]" else " (", after_previous, end)
        if start == 0 and not text[1 : end - 1].isdecimal():
            start = text.find("[", 1, end)
        if start < 0:
            break
        end = start
    return text[:end]


def _hitab_values(items: Sequence[str]) -> list[float | str]:
    def value(item: str) -> float | str:
        digits = item.strip().removeprefix("(").replace(",", "")
        number = _number(digits[:-1] if digits.endswith(("%", ")")) else digits)
        return normalize(item) if number is None else number

    return list(map(value, items))


def _hitab_equal(one: float | str, other: float | str) -> bool:
    return abs(one - other) < 1e-5 if isinstance(one, float) and isinstance(other, float) else one == other
