"""Finding the line, sentence or list that gives the answer, in a reply that announces none."""

import re

from tablet.metrics.dress import BOLD, MAX_SENTENCE, undressed, unfenced, unstopped
from tablet.metrics.literals import Answer
from tablet.metrics.prose import (
    ALSO_RAN,
    BULLET,
    BY_THE_WAY,
    COPULA,
    HEDGE,
    LIST,
    NUMBER,
    SENTENCE_BREAK,
    VERB,
    may_be_aside,
    point_of,
    read_value,
    reads_as_sentence,
)
from tablet.metrics.quantities import read_quantity

_LIST_ITEM = re.compile(BULLET)
_EXPLANATION = re.compile(r"\n[#* ]*+(?:explanation|note)\**+[:\n]", re.IGNORECASE)
_DISPLAYED = re.compile(r"^(?:\\\[|\$\$)\n(.++)\n(?:\\\]|\$\$)$", re.MULTILINE)
_AFTER_LIST = re.compile(rf"^({BULLET}.++)\n++(?:These|They|All|Each|Both) [a-z][^\n*=]*+\Z", re.MULTILINE)
_OWN_VALUE = re.compile(rf"{COPULA.pattern}[-$A-Z\d]")
_REMARK = re.compile(
    r"(?:sure|certainly|ok(?:ay)?|done(?=\.)|of course|let me know|(?:I )?hope (?:this|that|it)"
    r"|feel free|if you|please|would you|do you|is there any)\b|[-*_]{3,}\Z|[(*]*+(?:source|confidence):",
    re.IGNORECASE,
)
_ASIDE_OPENING = re.compile(rf"\(?{BY_THE_WAY}", re.IGNORECASE)
_PRONOUN = re.compile(r"(?:[Ii]t|[Tt]hey|[Hh]e|[Ss]he) ")
_WHY = re.compile(r"\b(?:why|reason(?:ing|s)?|breakdown|details|evidence|comparison|justification)\b", re.IGNORECASE)
_FIGURES = re.compile(rf"\|.*+|{BULLET}.*?(?:[:(]|[-–—] )[* ]*+[-$€£]?\d.*+")
_HEADING = re.compile(r"#++ .++|\*\*[^*]+:\*\*")
_TOTAL = re.compile(r"[-*•| ]*+(?:Total|Sum)\**+(?::| \|)[* ]*+([-$€£]?\d[^*|]*?)[* |]*+")
_IS_BOLD = re.compile(rf"{COPULA.pattern}\*\*")
_HOW_MANY = re.compile(r"There (?:are|were) (\*\*)?(\d++|[a-z]++)\b.*:")
_CONCLUDING = re.compile(r"(?:So|Thus|Therefore|Hence)\b")
_PREAMBLE = re.compile(r"[#|]|(?:Let|Step|We|I)\b|.*:\Z")
_REFUSAL = re.compile(r"(?:I['’]m sorry|I am sorry|Sorry|I(?:['’]m| am) (?:unable|not able)|I can(?:not|['’]t))\b")


def read_passage(text: str) -> tuple[Answer | None, Answer]:
    """The value of a reply that announces none, and the words that it was read from."""
    text = unfenced(_EXPLANATION.split(text, maxsplit=1)[0]).strip()
    if "\n" not in text and " " not in text:
        return read_value(text), text
    text = _AFTER_LIST.sub(r"\1", _DISPLAYED.sub(r"\1", text)) if "\n" in text else text
    lines = [line.strip() for line in text.split("\n")]
    while len(lines) > 1 and (not lines[-1] or _REMARK.match(lines[-1])):
        lines.pop()
    # The lines at the end that are no sentences belong together: a list, or one value that is broken.
    start = len(lines)
    while start and lines[start - 1] and not _is_prose(lines[start - 1]):
        if start < len(lines) and _HEADING.fullmatch(lines[start - 1]):
            break
        start -= 1
    if start < len(lines):
        return _read_closing([line for line in lines[:start] if line], lines[start:])
    sentences = [each for line in lines for each in SENTENCE_BREAK.split(line) if each and not _REMARK.match(each)]
    if not sentences or _REFUSAL.match(text):
        return None, text
    return read_value(_deciding(sentences)), lines[-1]


def _read_closing(before: list[str], block: list[str]) -> tuple[Answer | None, Answer]:
    """A list or a table at the end is the answer, unless it backs one that opens the reply."""
    value = read_value(written := "\n".join(block))
    if not (_LIST_ITEM.match(written) or written[0] == "|"):
        return value, written
    # A count and what it counts are one answer, of which the question wants either.
    count = _HOW_MANY.fullmatch(before[-1]) if before and LIST.fullmatch(written) else None
    if value and count and any(quantity.value == len(block) for quantity in read_quantity(count[2])):
        return (count[2], value) if count[1] else (value, count[2])
    if 0 < len(before) <= 2 and len(before[0]) <= MAX_SENTENCE and _is_backed(*before, block=block):
        return read_passage(before[0].removesuffix(":"))
    is_sum = len(block) > 2 and len(block[-1]) <= MAX_SENTENCE and all(map(_FIGURES.fullmatch, block[:-1]))
    return total[1] if is_sum and (total := _TOTAL.fullmatch(block[-1])) else value, written


def _is_backed(opening: str, heading: str = "", *, block: list[str]) -> bool:
    is_explained = bool(_WHY.search(heading[:MAX_SENTENCE]))
    has_figures = all(map(_FIGURES.fullmatch, block))
    if HEDGE.match(heading) or not (is_explained or has_figures):
        return False
    if _IS_BOLD.search(opening) or (is_explained and has_figures and COPULA.search(opening)):
        return True
    # A title looks like a bare value, but does not come again below.
    subject = BOLD.match(opening) if reads_as_sentence(opening) and opening[-1] != ":" else None
    named = subject[1] if subject else _is_bare(opening) and undressed(unstopped(opening))
    return bool(named and (is_explained or any(named in line for line in block)))


def _is_bare(opening: str) -> bool:
    """A few words that are a value, and do not lead up to one."""
    return not reads_as_sentence(opening) and opening.count(" ") < 4 and not _PREAMBLE.match(opening)


def _is_prose(line: str) -> bool:
    if _LIST_ITEM.match(line) and "=" not in line:
        return line.endswith(".") and bool(VERB.search(line))
    is_closed = line[-1] == ":" or (line[-1] == "." and " " in line)
    return is_closed or reads_as_sentence(line) or bool(SENTENCE_BREAK.search(line))


def _deciding(sentences: list[str]) -> str:
    """The last, unless it only gives reasons for a bare value that opens the reply, or for its one bold value."""
    sentences = _without_asides(sentences)
    first, last = sentences[0], sentences[-1]
    if not reads_as_sentence(last) or BOLD.search(last[:MAX_SENTENCE]) or any(map(HEDGE.match, sentences[1:])):
        return last
    if _is_bare(first):
        return first
    bold = [
        each for each in sentences if BOLD.search(each[:MAX_SENTENCE]) and reads_as_sentence(each) and each[0] != "|"
    ]
    return bold[0] if len(bold) == 1 and not _OWN_VALUE.search(last) else last


def _without_asides(sentences: list[str]) -> list[str]:
    """Closing sentences on something else go, if they follow a conclusion or a reply's opening statement."""
    opening = next((place for place, each in enumerate(sentences) if VERB.search(each) or NUMBER.search(each)), 0)
    for end in range(len(sentences) - 1, opening, -1):
        aside, before = sentences[end], sentences[end - 1]
        if len(aside) > MAX_SENTENCE or not may_be_aside(aside, before):
            break
        has_no_value = _PRONOUN.match(aside) and not BOLD.search(aside) and point_of(aside) == (0, 0)
        if not (_ASIDE_OPENING.match(aside) or ALSO_RAN.search(aside) or has_no_value):
            break
        is_final = end == opening + 1 or _CONCLUDING.match(before)
        if is_final and COPULA.search(before) and not _PREAMBLE.match(before):
            return sentences[:end]
    return sentences
