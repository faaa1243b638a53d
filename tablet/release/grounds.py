"""What a row's label rests on, and whether another way of showing its table keeps that."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from html import unescape
from typing import Any, NamedTuple

from tablet.records import SourceTable
from tablet.render.styles import is_ruled
from tablet.render.unstyling import unstyled
from tablet.seeds.registry import repackages
from tablet.tables import Table
from tablet.tables.html import HIGHLIGHT_CLASS
from tablet.tasks import TASKS
from tablet.tasks.legibility import legible
from tablet.tasks.structure import shows_grid

_HUE = "red|green|blue|yellow|orange|purple|pink|gray|black|white|brown|teal|cyan|magenta|violet|amber|beige|turquoise"
_APPEARANCE = re.compile(
    r"\b(?:color(?:ed)?|shad(?:ed|ing)|highlight(?:s|ed)?|bold(?:ed|face)?|italic(?:s|i[sz]ed)?|underlined?|fonts?"
    rf"|backgrounds?|handwritten|circled|icons?|logos?|flags?|pictured|pictures?|photos?|arrows?|{_HUE})\b"
)
# Mostly medals and names, these are colours only where the words around them say so.
_ANY_HUE = rf"(?:{_HUE}|gold|silver|bronze|navy|maroon|lime|olive|peach|cream|lavender|salmon|tan|crimson|color)"
_DEGREE = r"(?:(?:light|dark|pale|bright) )?"
_PART = r"(?:cell|row|text|font|type|letter|figure|number|name|value|word|background|border|highlight|fill)s?"
_STYLING = re.compile(
    r"\b(?:shad(?:ed|ing)|highlight(?:ed|ing)|(?:em)?bold(?:ed|ened|ing|faced?)?|italic(?:s|i[sz]ed)?|tinted|circled"
    r"|underlin(?:ed?|ing)|grayed|dimmed|color coded|strike ?through|(?:struck|crossed) (?:through|off)|crossed out"
    rf"|(?:{_ANY_HUE}(?<!color)|colored|darker|lighter) (?:{_PART}|entry|entries|ones)"
    rf"|(?:background|text|font|fill|cell|row) color|color (?:is|are|of) the (?:\w+ )?{_PART}"
    rf"|(?:larger|smaller|bigger|heavier|different) (?:font|typeface|print)|{_PART} (?:is|are) (?:colored|struck out)"
    rf"|(?:shown|marked|written|printed|displayed|colored|filled|flagged) (?:in |with )?{_DEGREE}{_ANY_HUE}"
    rf"|(?:{_PART} (?:is |are )?(?:in )?|(?:is|are) in ){_DEGREE}{_ANY_HUE}(?= ?$| (?:and|or|in|on)\b))\b"
)
_POINTING = re.compile(rf"\b(?:in|is|are|was|were|the|which|many) {_DEGREE}(?:{_HUE})\b")
_FILLER = re.compile("an?|the|in|on|of|at|to|by|for|with|and|or|is|are|was|were|has|have|which|what|who|how|many|not")
_WORD = re.compile(r"\w+|\|")
_SPELLING = re.compile(r"\b(?:colou?rs?\b|colour|grey)")
_BETWEEN_VALUES = re.compile(r"</?(?:t[dhr]|caption|br|li)\b[^<>]*>")
_BETWEEN_ITEMS = re.compile(r"[|,;/&(:]| and ")
# Such as "red = overdue", "shaded rows" or "figures in italics".
_LEGEND = re.compile(
    rf"{_APPEARANCE.pattern} ?(?:=|(?:means?|marks?|indicates?|denotes?|shows?|rows?|cells?|text|figures|entries)\b)"
    r"|\b(?:in|are) (?:bold|italics?|shaded|highlighted)\b"
    rf"|\b(?:shown|marked|highlighted|shaded|rows?|cells?|figures|values|names|entries|items) in {_APPEARANCE.pattern}"
)
_PARTS_OF_A_TABLE = re.compile(r"\b(?:cells?|rows?|columns?|text|written|printed|shown|marked|entry|entries)\b")
_ENGLISH = re.compile(
    r"\b(?:the|what|which|how|who|whose|when|where|is|are|were|did|does|ha[sd]|of|and|or|than|that|there|with|from"
    r"|before|after|first|last|number)\b"
)
_COLORED = re.compile(r"<[^<>]*(?:color|background)[^<>]*>|<mark\b", re.IGNORECASE)
_TYPE = re.compile(r"<(?:b|strong|i|em|u|s|del|font)\b|font-(?:weight|style)|text-decoration")
_SWATCH = re.compile(r"<td[^<>]*(?:bgcolor|background)[^<>]*>(?:\s|&nbsp;)*+</td>")
_TAG = re.compile(r"<[^<>]*>")
_FORMS_WITH_SPANS = ("html", "latex", "otsl")


def grounds_of(row: Mapping[str, Any]) -> frozenset[str]:
    """Its task's `rests_on`, and `appearance` where only the stored image is sure to show what is asked about."""
    atomic = json.loads(row["atomic"] or "{}")
    # A restated row names the task that it is from.
    task = TASKS.get(atomic.get("task", row["task"]))
    grounds = task.rests_on if task else frozenset()
    html = row["html"] or ""
    # Another's image may have marks that its markup lacks, and a repackaged one has markup that is only roughly right.
    repackaged = row["style"] == "original" and repackages(row["seed"])
    unmatched = ("highlights" in grounds and HIGHLIGHT_CLASS not in html) or ("grid" in grounds and repackaged)
    question = atomic.get("question") or atomic.get("statement") or (repackaged and row["prompt"][0]["content"])
    # An executed answer follows from the text alone.
    asked = "" if "executable" in atomic else str(question or "")
    if unmatched or _may_ask_about_looks(asked, row, "highlights" in grounds):
        return grounds | {"appearance"}
    return grounds


def holds_in_look(grounds: frozenset[str], html: str, style: str) -> bool:
    """With few rules, only where a build in that look would give such a label."""
    if is_ruled(style) or "grid" not in grounds:
        return True
    source = SourceTable("", "", unstyled(html).html, style=style)
    return "rules" not in grounds and (table := legible(source)) is not None and shows_grid(table, source)


def holds_in_text(grounds: frozenset[str], table: Table, form: str) -> bool:
    if "grid" not in grounds:
        return True
    return form in _FORMS_WITH_SPANS or not ("rules" in grounds or any(cell.merged for cell in table.cells))


class _Reading(NamedTuple):
    words: str
    """A table's text, with a space around each word and `|` between cells."""
    values: set[str]
    """Its cells, and the items of those that are lists."""
    has_legend: bool
    has_colors: bool
    has_marks: bool
    has_swatches: bool


def _may_ask_about_looks(question: str, row: Mapping[str, Any], highlights_stay: bool) -> bool:
    """A word such as "red" does not, if it is the table's text. Any question may, if the table explains its colours."""
    words = _words(question.replace("|", " "))
    if highlights_stay:
        words = words.replace("highlighted", "")
    is_plain = row["image_source"] == "synthetic"
    if not words or (is_plain and not (_APPEARANCE.search(words) or _STYLING.search(words))):
        return False
    table = _reading(row["html"] or "")
    is_plain &= highlights_stay or not table.has_colors
    if not is_plain and (table.has_legend or (table.has_swatches and "color" in words.split())):
        return True

    def unquoted(pattern: re.Pattern[str]) -> Iterator[str]:
        """Of each phrase that is not copied from a cell, the word for a look."""
        for match in pattern.finditer(words):
            start, end = match.span()
            if looks := list(_APPEARANCE.finditer(words, start, end)):
                start, end = looks[-1].span()
            if not _is_quoted(words, start, end, table.words):
                yield words[start:end]

    # Under "Colour", a red row is one that says so, unless there is styling that could be meant.
    values = () if table.has_marks or row["style"] == "original" else table.values - {"color"}
    if any(word not in values for word in unquoted(_STYLING)):
        return True
    if is_plain:
        return False
    if not _APPEARANCE.search(words):
        # These words are known only in English.
        return table.has_colors and not _ENGLISH.search(words)
    # The green team is not Green Bay, though Brown may be John Brown.
    doubtful = unquoted(_APPEARANCE if _PARTS_OF_A_TABLE.search(words) else _POINTING)
    return any(f" {word} " not in table.words for word in unquoted(_APPEARANCE)) or (
        (table.has_marks or row["style"] == "original") and any(word not in table.values for word in doubtful)
    )


def _is_quoted(words: str, start: int, end: int, text: str) -> bool:
    """The text has it too, together with the nearest telling word on one side: "Green Bay", "Men in Black"."""
    for side, step in ((words[:start].split()[::-1], -1), (words[end:].split(), 1)):
        count = next((n for n, word in enumerate(side, 1) if not _FILLER.fullmatch(word)), 0)
        if count and f" {' '.join([words[start:end], *side[:count]][::step])} " in text:
            return True
    return False


def _words(text: str) -> str:
    spelled = _SPELLING.sub(lambda word: "gray" if word[0] == "grey" else "color", text.casefold())
    return " ".join(_WORD.findall(spelled))


@lru_cache(maxsize=4)  # A table's rows are neighbours.
def _reading(html: str) -> _Reading:
    text = unescape(_TAG.sub(" ", _BETWEEN_VALUES.sub("|", html))).casefold()
    words, colors = f" {_words(text)} ", bool(_COLORED.search(html))
    values = set(map(_words, _BETWEEN_ITEMS.split(text))) if _APPEARANCE.search(words) else set()
    legend = _LEGEND.search(_SPELLING.sub(lambda word: _words(word[0]), text.replace("|", " ")))
    return _Reading(words, values, bool(legend), colors, colors or bool(_TYPE.search(html)), bool(_SWATCH.search(html)))
