"""What a column is called. A header that may not be a noun is quoted, which always reads well."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tablet.sql.columns import Column
from tablet.sql.english.grammar import plural, quote, singular, with_article
from tablet.sql.roles import CODE, MEASURE, NAME, RANK, YEAR
from tablet.sql.rules import WHOLE
from tablet.sql.words import AMOUNTS, EVENTS, FAMILIES, NOUNS, OTHER, PERIOD, head_of, is_period, moment_of, words_of

_WITH_UNIT = re.compile(r"(.*?) ?(\([^()]*\))?", re.DOTALL)
_COUNT_OF = re.compile(r"(?:number|no\.|#) of ((?:[a-z]+ ){0,2}([a-z]+s|people|children))")
_YEAR = r"(?:19|20)\d\d"
_DATED = re.compile(rf"(?P<first>{_YEAR}) (?P<after>\D+)|(?P<before>\D+?)(?: in| ?\(|,)? ?(?P<last>{_YEAR})\)?")
_DAY = re.compile(r"[A-Za-z]{3}\.? \d\d?(?!\d)|\d\d? [A-Za-z]{3}")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z'-]*[aeiouy][a-z'-]+|[A-Z]{2,4}")
_ABSTRACT = re.compile(r"[a-z]{3,}(tion|sion|ment|ness|ity|ance|ence|ship|age)")
_NO_NOUN = re.compile(r".{0,3}|.*(ed|ing|[^s]s|ly|al|ic|ive|est|ish|ese|ian|able)")
_STATISTICS = frozenset({"total", "subtotal", "sum", "average", "mean", "maximum", "minimum", "difference", "change"})
_MOST_WORDS = 3
_MOST_COUNTED = 10_000


class Term(NamedTuple):
    name: str
    """After "the": `attendance in 2019`, `number of wins`, `"Pts" value`."""
    names: str
    noun: str
    """With `tail` around an amount: an attendance above 700 in 2019."""
    tail: str = ""
    role: str = MEASURE
    counted: str = ""
    """`wins`, where the column counts them."""
    one: str = ""
    """`win`."""
    header: str = ""
    """The header in its quotes, where it is not used as a noun."""
    moment: tuple[int, ...] | None = None
    """When it was measured, if its header says."""

    @classmethod
    def of(cls, noun: str, role: str = MEASURE, tail: str = "", header: str = "") -> Term:
        if header:
            label, space, word = noun.rpartition(" ")
            nouns = label + space + plural(word)
        else:
            nouns = f"{noun} figures" if noun.endswith(")") or head_of(noun) in OTHER["mass"] else plural(noun)
        return cls(noun + tail, nouns + tail, noun, tail, role, header=header)

    @classmethod
    def counting(cls, counted: str, one: str) -> Term:
        return cls(f"number of {counted}", f"numbers of {counted}", f"number of {counted}", "", MEASURE, counted, one)

    @property
    def had(self) -> bool:
        """One asks how many wins a team has, but not how many games won."""
        return bool(self.counted) and self.counted.split()[-1] not in OTHER["participles"]

    @property
    def some(self) -> str:
        """Its noun with an indefinite article."""
        bare = NOUNS.get(head := head_of(self.noun)) == "plural_amount" or head in OTHER["no_article"]
        return self.noun if bare else with_article(self.noun)


def term_of(column: Column, levels: Sequence[str], english: bool = True) -> Term:
    """`levels` are the headers above the column, the outermost first. Only `english` ones may be unknown nouns."""
    role = column.meaning.role
    if role == MEASURE and len(levels) == 1 and (dated := _DATED.fullmatch(levels[0])):
        label = dated["after"] or dated["before"]
        levels = [label, dated["first"] or dated["last"]] if _as_noun(label, column) else levels
    # A statement's column is text if its lines differ in unit.
    figures = role == MEASURE or (role == NAME and all(map(is_period, levels)) and holds_numbers(column))
    period = ", ".join(level for level in levels if is_period(level)) if figures else ""
    labels = [level for level in levels if not (period and is_period(level))]
    if not labels:
        return (
            Term.of(f"{period} figure", role)._replace(moment=moment_of(period)) if period else Term.of("label", role)
        )
    term = _as_noun(" ".join(labels), column)
    if term and not english and head_of(" ".join(labels)) not in NOUNS and not _is_count(labels[-1]):
        term = None
    if not term or (len(labels) > 1 and not (term.counted and term.counted.count(" ") == 1)):
        term = _in_quotes(labels, column)
    when = f" {'for' if _DAY.search(period) else 'in'} {period}" if period else ""
    moment = moment_of(period or " ".join(levels))
    return term._replace(name=term.name + when, names=term.names + when, tail=term.tail + when, moment=moment)


def are_english(headers: Sequence[str]) -> bool:
    """A quarter or more of those that have words have a noun of words.toml."""
    worded = [words for header in headers if (words := words_of(header))]
    return 4 * sum(not NOUNS.keys().isdisjoint(words) for words in worded) >= len(worded)


def line_term(levels: Sequence[str]) -> Term:
    """For a line of a statement: its section's heading if it needs one, then its own."""
    return Term.of(f"{quote(levels[-1])} figure", MEASURE, _under(levels[:-1]), quote(levels[-1]))


def group_of(term: Term) -> str | None:
    """The kind of noun that it is, as words.toml has them. One that is not there, over names, is a thing."""
    return None if term.header else NOUNS.get(head_of(term.name), "thing" if term.role == NAME else None)


def holds_numbers(column: Column) -> bool:
    """Most of its cells start with one, and name no period."""
    numbers = sum(not any(map(str.isalpha, cell[:5])) and not PERIOD.search(cell) for cell in column.cells)
    return 2 * numbers > len(column.cells)


def _is_count(header: str) -> bool:
    return bool(_COUNT_OF.fullmatch(header.lower())) or header.lower() in FAMILIES["medals"]


def _under(labels: Sequence[str]) -> str:
    return f" under {' and '.join(map(quote, labels))}" if labels else ""


def _in_quotes(labels: Sequence[str], column: Column) -> Term:
    role, header = column.meaning.role, " / ".join(map(quote, labels))
    noun = {MEASURE: "value", YEAR: _year_or_date(column), RANK: "number"}.get(role, "entry")
    # Not `the "#" number`, nor `the "Year abandoned" year`.
    if role == RANK or noun in re.findall("[a-z]+", header.lower()):
        return Term.of(noun, role, f" under {header}", header)
    return Term.of(f"{header} {noun}", role, "", header)


def _year_or_date(column: Column) -> str:
    return "date" if column.kind == "date" else "year"


def _as_noun(header: str, column: Column) -> Term | None:
    role = column.meaning.role
    match = _WITH_UNIT.fullmatch(header)
    written, unit = match.groups("") if match else (header, "")
    plain_count = column.meaning.additive and not unit and not column.meaning.unit
    if plain_count and (count := _COUNT_OF.fullmatch(written.lower())):
        return Term.counting(count[1], singular(count[1]))
    if plain_count and written.lower() in FAMILIES["medals"] and WHOLE in column.traits:
        return Term.counting(f"{written.lower()} medals", f"{written.lower()} medal")
    *before, last = written.lower().split() or [""]
    if role == YEAR and last in EVENTS and before in ([], ["year"], ["date"]) and not unit:
        return Term.of(f"{EVENTS[last]} {_year_or_date(column)}", role)
    if plain_count and last in OTHER["participles"] and len(before) == 1 and NOUNS.get(before[0]) == "counted":
        return Term.counting(f"{before[0]} {last}", f"{singular(before[0])} {last}")
    text, group = _noun_phrase(written, column)
    name = f"{text} {unit}".strip()
    if group is None or unit == "(s)":
        return None
    if group == "counted":
        return Term.counting(text, singular(text)) if plain_count and text.endswith(head_of(text)) else None
    if role == MEASURE:
        if group == "plural_amount":
            return Term(f"{name} figure", f"{name} figures", name)
        return Term.of(name) if group in ("amount", "rate") else None
    if unit or text == "number" or (group in AMOUNTS and text != "score" and not text.endswith(" score")):
        return None
    if role == RANK:
        # The highest rank could be 1 or 20, and the largest rank number cannot.
        return None if name.endswith("number") else Term(name, plural(name), f"{name} number", role=role)
    return Term(name, plural(name), name, role=role) if group == {YEAR: "time", CODE: "code"}.get(role, group) else None


def _noun_phrase(header: str, column: Column) -> tuple[str, str | None]:
    """A header as it stands in a sentence, with its noun's group if it is a short noun phrase."""
    written, head = header.split(), head_of(header)
    words = [word.lower() for word in written]
    joints = [place for place, word in enumerate(words) if word in OTHER["prepositions"] or word in OTHER["joining"]]
    if not 0 < len(words) <= _MOST_WORDS or not _STATISTICS.isdisjoint(words):
        return header, None
    if joints and (joints != [1] or len(words) < 3 or words[1] not in ("of", "per")):
        return header, None
    known = [word in NOUNS or word in OTHER["modifiers"] or word in ("of", "per") for word in words]
    strange = [word for word, sure in zip(written, known, strict=True) if not sure]
    if not all(_PLAIN_WORD.fullmatch(word) and not word.lower().endswith("ed") for word in strange):
        return header, None
    text = " ".join(word if word in strange and word.isupper() else word.lower() for word in written)
    return text, NOUNS.get(head) or (None if head.upper() in written else _guess(head, len(words) == 1, column))


def _guess(word: str, alone: bool, column: Column) -> str | None:
    """Over numbers, an unknown word is as often a name or an adjective, unless its ending says otherwise."""
    if word in OTHER["modifiers"] or word in OTHER["no_nouns"]:
        return None
    if column.meaning.role == NAME:
        return None if _NO_NOUN.fullmatch(word) else "thing"
    if alone and _ABSTRACT.fullmatch(word):
        return "rate"
    small = all(value is None or (isinstance(value, int) and 0 <= value < _MOST_COUNTED) for value in column.values)
    return "counted" if small and re.fullmatch("[a-z]{3,}[^asui]s", word) else None
