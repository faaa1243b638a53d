"""What a table's rows are called, one by one and as a kind."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from tablet.sql.columns import Column
from tablet.sql.english.grammar import plural, quote
from tablet.sql.english.terms import Term, are_english, group_of, term_of
from tablet.sql.numbers import write_number
from tablet.sql.roles import CODE, NAME, RANK, YEAR
from tablet.sql.rules import COMPLETE
from tablet.sql.words import AMOUNTS, NOUNS, OTHER, head_of, is_period, width

_PLAIN_NUMBER = re.compile(r"-?([$£€¥₹] ?)?(\d+(,\d{3})*(\.\d+)?|\.\d+|\d+,\d\d?)( ?%| [a-z]{1,3})?")
_ENDED = re.compile("^(fiscal )?year end(ed|ing)", re.IGNORECASE)
_REMAINDER = re.compile(r"(all )?others?\b|rest of|remaining|其他|其余", re.IGNORECASE)
_LONGEST_NAME = 45
_VAGUE = ("name", "label", "place", "position", "line", "number", "service", "class", "date", "description")
_TIMES = ("time", "index")


class Scene:
    """The terms of some columns, and the subject: the column that names their rows."""

    def __init__(
        self,
        terms: Mapping[Column, Term],
        subject: Column | None = None,
        moments: Mapping[Any, Any] | None = None,
        others: Sequence[str] = (),
    ) -> None:
        """`moments` put the subject's values in order of time. `others` are the texts that no column holds."""
        self.terms, self._others = terms, others
        self.subject = subject = subject or _subject(terms)
        unique = subject is not None and len(set(subject.values)) == len(subject.values)
        # "All other colleges" is a row, but not a college.
        unique = unique and not any(map(_REMAINDER.match, subject.cells if subject else ()))
        self.noun = _row_noun(terms[subject]) if subject and unique else "row"
        self.nouns = plural(self.noun)
        timed = subject is not None and subject.meaning.role == YEAR
        self.moments = moments or ({value: value for value in subject.values} if subject and timed else {})
        head = head_of(subject.header) if subject else ""
        self.things = NOUNS.get(head) not in _TIMES
        """Its rows can have things, as years and weeks hardly can."""
        self.people = NOUNS.get(head_of(self.noun)) == "person"
        self.at = "on" if head in ("date", "day") else "for" if self.things or head == "period" else "in"
        """The preposition before a row's name."""
        labels = (*others, *(column.header for column in terms))
        self.combined = "combined" if any("total" in label.lower() for label in labels) else "total"
        """The word for a sum that no label has."""

    @classmethod
    def of_grid(cls, columns: Sequence[Column]) -> Scene:
        english = are_english([column.header for column in columns])
        return cls({column: term_of(column, [column.header], english) for column in columns})

    @cached_property
    def names(self) -> dict[Any, str]:
        """By the subject's value: `"Owls"`, `1999` or `week 3`, for the rows that this alone points to."""
        if (subject := self.subject) is None:
            return {}
        # A year or a week is named with its noun or preposition, so only text can be mistaken for another cell.
        texts = Counter(cell for column in self.terms if column.kind == "text" for cell in column.cells)
        texts.update(self._others)
        own, lead = Counter(subject.values), f"{self.noun} " if subject.meaning.role == RANK else ""

        def name(value: Any, cell: str) -> str:
            bare = not self.things and (is_period(cell) or cell.lower() in OTHER["weekdays"])
            cell = _ENDED.sub(lambda match: f"the {match[0].lower()}", cell) if bare else cell
            return lead + (cell if bare else _cited(subject, value, cell))

        return {
            value: name(value, cell)
            for value, cell in zip(subject.values, subject.cells, strict=True)
            if value is not None and own[value] == 1 and (subject.kind != "text" or texts[cell] == 1)
        }


def cite(column: Column, value: Any) -> str:
    """A cell in a sentence. A number keeps its look where that is plain."""
    return _cited(column, value, column.cells[column.values.index(value)])


def _cited(column: Column, value: Any, cell: str) -> str:
    if column.kind == "text":
        return quote(cell)
    return cell if column.kind == "date" or _PLAIN_NUMBER.fullmatch(cell) else write_number(value)


def _subject(terms: Mapping[Column, Term]) -> Column | None:
    """The first column that tells nearly all rows apart, preferring one whose header says what they are."""
    keys = [column for column in list(terms)[:4] if _can_name(column, terms[column])]
    groups = {column: NOUNS.get(head_of(column.header)) for column in terms}
    labels = (c for c in terms if c.meaning.role not in (RANK, CODE) or head_of(c.header) in ("week", "game"))
    first = next(labels, None)
    if first in keys and first and groups[first] in _TIMES:
        return first
    # A later column of things, such as the venues of some contests, may differ from row to row by chance.
    names = (c for c in terms if c.meaning.role == NAME and groups[c] not in ("time", "attribute", "rank"))
    leading = next((column for column in names if not _is_grouping(column)), None)
    things = (c for c in keys if groups[c] == "person" or (c is leading and groups[c] == "thing"))
    # Behind a grouping, the next column names the rows even under an unknown header.
    first = leading if first and leading and _is_grouping(first) and groups[leading] is None else first
    return next(things, first if first in keys else None)


def _is_grouping(column: Column) -> bool:
    """Its cells repeat in runs, as the regions before their shops do."""
    return len(list(groupby(column.cells))) == len(set(column.cells)) <= len(column.cells) / 2


def _can_name(column: Column, term: Term) -> bool:
    group, role, cells = NOUNS.get(head_of(column.header)), column.meaning.role, column.cells
    if COMPLETE not in column.traits or len(set(column.values)) < (0.85 if role == NAME else 1) * len(cells):
        return False
    if 3 * sum(width(cell) > _LONGEST_NAME or "[" in cell for cell in cells) > len(cells):
        return False
    if role in (YEAR, RANK):
        return group in _TIMES and not term.header and " " not in term.name
    worded = 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(cells)
    # Further right, words under "Area" or "Type" only describe their row.
    leads = column.number == 1 and (group == "attribute" or head_of(column.header) == "area")
    return role == NAME and (group == "time" or (worded and (leads or group not in (*AMOUNTS, "rate", "attribute"))))


def _row_noun(term: Term) -> str:
    noun = re.sub(r" (name|title)$|^name of (the )?", "", term.name)
    group = group_of(term) if noun == term.name else NOUNS.get(head_of(noun))
    return noun if group in ("person", "thing", *_TIMES) and not term.header and noun not in _VAGUE else "row"
