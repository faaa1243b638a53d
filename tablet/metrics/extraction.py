"""Finding the answer in a model's raw reply. Judging it is a separate step, and nothing here sees the gold.

A reply may state its answer several times and in several forms. The last statement counts, unless it only echoes
the format that was asked for. A reply that states none is read as prose.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import Any, NamedTuple

from tablet.metrics.answer_objects import (
    ANSWER_KEYS,
    ECHO,
    answer_record,
    is_echo,
    keyed_objects,
    plain_answer,
    with_plain_objects,
)
from tablet.metrics.dress import unbolded, undressed, unfenced, unstopped
from tablet.metrics.literals import Answer, as_answer, as_items, read_literal, unescape
from tablet.metrics.markers import without_reasoning
from tablet.metrics.passages import read_passage
from tablet.metrics.prose import HEDGE, LIST, read_announced, read_field

MAX_STATEMENTS = 20
"""Only this many of the last are looked at."""
MAX_OBJECTS = 3

_LESSER_KEYS = ("label", "verdict", "result", "prediction", "conclusion", "output", "response")
_OPEN_ANSWER = re.compile(r"""\{\s*+["']?(?:final[ _])?answers?["']?\s*+:\s*+""", re.IGNORECASE)
_ANSWER_KEY = re.compile(r"""["']answer["']\s*+:""")
_RIVAL_KEY = re.compile(r"""["'](?:alt(?:ernat\w++)?|or|maybe|(?:second|other|backup)[ _]\w++|answer_?\d)["']\s*+:""")
_RESTATED = re.compile(r"\A(?:The (?:final |correct )?answer is|Answer:) ")
_NO_WORDS = re.compile(r"(?:\W|json|final|the)*+", re.IGNORECASE)

_BOX = r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
_BOXES = re.compile(_BOX)
_TAG = "(?:(?:final[_ ]?)?answer|conclusion)>"
_FOREIGN = ("réponse", "respuesta", "resposta", "risposta", "antwort", "antwoord", "ответ", "答え", "정답")
_STATEMENT = re.compile(
    rf"<{_TAG}(?P<tagged>(?:[^<]|<(?!/?{_TAG}))*+)(?:</[\w ]++>|\Z)"
    rf"|(?P<boxed>{_BOX}(?:\$?(?:,? and |, ?)\$?{_BOX})*+)"
    r"|(?P<key>(?<=[\"'])(?:final[_ ])?answer[\"'] ?:\s*+)"
    r"|(?P<label>(?:\b(?:final_)?answers?[*\"']*+ ?(?:[:：→]|[-=]>|(?<= )[-–—] )|\bcorrection:"
    rf"|\b(?:{'|'.join(_FOREIGN)})(?: finale?| correc?te?a?)?\**+(?: ?[:：]| (?:est?|[éè]|ist|lautet)\b:?|[は은])"
    r"|答案(?![\"'])[是为]?[:：]?|^#### (?=\d++$)|^(?:#++ |\*\*)(?:final )?answer\b(?=\**+[ \t]*+\n))"
    r"(?:\*\*(?=\s))?\s*+)"
    r"|(?P<phrase>\b(?:answers?(?: to (?:the|this|your) question)?|correct (?:option|choice)"
    r"|(?:wait|actually|sorry|second thought)\b[^\n]{0,60}?\bit"
    r"(?= (?:is|should be) (?:actually )?(?-i:[*A-Z\d])[^\n]{0,200}+\Z))"
    r" (?:is|are|(?:would|should|must) be)(?: actually)?\b:?(?:\*\*(?=\s))?\s*+)",
    re.IGNORECASE | re.MULTILINE,
)
# Looking for these first is many times quicker than the search.
_CUES = ("answer", "box", "correct", "答案", "####", "wait", "actually", "sorry", "second thought", "<concl", *_FOREIGN)
_BARE_LINE = r"\w[^\s.:!?]*+(?: [^\s.:!?]++){0,3}+(?=\n|\Z)"
_ANNOUNCED = re.compile(
    rf"```[^`]*+```|\\\[[^\]]*+\]|\$\$[^$]*+\$\$|\[\n[^\]]*+\]|{LIST.pattern}"
    rf"|(?<=\n){_BARE_LINE}(?:\n(?!Explanation|Reason|Hope|Let me){_BARE_LINE})++|.++"
)
# "If the answer is unclear" and "the answer is based on row 2" speak of the answer without giving it.
_SUPPOSING = re.compile(
    r"\b(?:if|whether|hope|ensure|sure|check|verify|why|what)\b[^.,:\n]*+\Z|\bif [^.,\n]*\b(?:were|had)\b[^.\n]*+\Z",
    re.IGNORECASE,
)
_COMMENT = re.compile(
    r"(?:\w+ly )?(?:\w+ed (?:by|from|on|in|as|to|using|with)|not|(?:in)?correct|right|wrong|(?:un)?clear|accurate"
    r"|unique|straightforward|found|given|shown|taken|drawn|consistent|in (?:the|row|column|JSON)"
    r"|the [a-z]++ (?:with|that|whose))\b"
)
# After an answer, "Confidence in the answer: high" and "the answer is a single city" are remarks on it.
_GOVERNED = re.compile(r"\b(?:of|for|in|about|behind|why|got|get|at|other)(?: the| this| my)? \Z", re.IGNORECASE)
_DESCRIPTION = re.compile(r'(?:[Ii]t|[Tt]his|they|an?|the) [a-z][^\d*"A-Z]*+\Z')
_REVISING = re.compile(
    r"\b(?:wait|actually|sorry|oops|wrong|mis\w++|incorrect|correct(?:ion|ed)|instead|but|however|final)\b|\bno[,.]",
    re.IGNORECASE,
)
_OR_BEFORE = re.compile(r"\bor (?:maybe |perhaps )?(?:the )?[$*]*+\Z", re.IGNORECASE)


class Readings(tuple[Any, ...]):
    """Ways to read one answer, the likeliest first: `Acme Inc.` may end a sentence, and `**x**` may be a cell's text.

    They are never rival answers. The first may be None, and a later one is taken only if it scores higher.
    """


class Found(NamedTuple):
    answer: Answer | None
    written: Answer | None = None
    """The same before anything was trimmed from it; None for a hedge between statements."""
    record: Mapping[str, Any] = {}
    """The object that gave it."""
    stated: bool = True
    """False where it was read from prose."""


class _Statement(NamedTuple):
    start: int
    end: int
    found: Found
    form: str | None = "object"
    is_remark: bool = False


def extract_answer(reply: str) -> Answer | None:
    """The short answer that a reply ends on, or None if it has none."""
    return find_answer(reply).answer


def extract_items(reply: str) -> Readings:
    """The answer as a list of items, or None if it is absent or blank; then the same as it was written."""
    return readings_of(find_answer(reply))


def readings_of(found: Found) -> Readings:
    answer, written = found.answer, found.written
    items = as_items(answer)
    first = items if "".join(items).strip() else None
    if not written or written == answer:
        return Readings((first,))
    # A value may itself be a sentence: `**Pay is fair**`.
    whole = undressed(unstopped(written)) if isinstance(written, str) else written
    return Readings((first, as_items(written), *([] if whole in (answer, written) else [as_items(whole)])))


def find_answer(reply: str) -> Found:
    if (plain := plain_answer(reply)) is not None:
        return Found(_as_meant(plain), plain, {"answer": plain})
    return _found_in(with_plain_objects(without_reasoning(reply)).replace("\r\n", "\n"))


def _found_in(text: str) -> Found:
    void = None
    for statement in _remarks_last(islice(_statements(text), MAX_STATEMENTS), text):
        start, end, found, *_ = statement
        if found.written is None or is_echo(found.answer):
            void = void or statement
        elif HEDGE.match(text, end) or _OR_BEFORE.search(text[max(start - 20, 0) : start]):
            return Found(text[max(start - 80, 0) : end + 80])
        else:
            return found
    if void:
        # A few words after an echo are an answer. More of them are the rest of the prompt.
        text = text[void.end :].partition("\n")[2].strip() if void.found.written else ""
        text = text if len(text) <= 100 else ""
    if text.startswith('"{') and isinstance(quoted := read_literal(text), str):
        return _found_in(quoted)
    if not text or _OPEN_ANSWER.search(text):
        return Found(None, void and void.found.written)
    return Found(*read_passage(text), stated=False)


def _remarks_last(statements: Iterator[_Statement], text: str) -> Iterator[_Statement]:
    """A remark gives way to the statement before it, unless words between them take that one back."""
    remarks: list[_Statement] = []
    for statement in statements:
        if statement.is_remark:
            remarks.append(statement)
            continue
        if remarks and _REVISING.search(text, statement.end, remarks[0].start):
            yield from remarks
        yield statement
    yield from remarks


def extract_text(reply: str) -> str | None:
    """Free text: the last answer object's, even one cut short by the token limit, or else the whole reply."""
    if record := answer_record(reply):
        return ", ".join(as_items(as_answer(record["answer"]))) or None
    text = unbolded(unfenced(without_reasoning(reply)))
    *before, rest = _OPEN_ANSWER.split(text)
    if before:
        rest = unescape(rest.strip("\"'} \n"))
        return None if not rest or ECHO.match(rest) else rest
    for mark in reversed(_marks(text, 0, len(text))[-MAX_STATEMENTS:]):
        if mark.lastgroup == "tagged":
            return mark["tagged"].strip() or None
        if mark.lastgroup == "label" and text[: mark.start()].rpartition("\n")[2].strip("#* ").lower() in ("", "final"):
            return text[mark.end() :] or None
    return ", ".join(as_items(as_answer(read_literal(text) if text.startswith("{") else None))) or text or None


def lists_guesses(text: str) -> bool:
    """A reply may correct itself in words. Answers in a row, or many answer objects, are guesses or a loop."""
    lowered = text.lower()
    if lowered.count("answer") < 2 and lowered.count("\\boxed") < 2 and not _RIVAL_KEY.search(text):
        return False
    stated = [each for each in islice(_statements(text), MAX_STATEMENTS) if not is_echo(each.found.answer)]
    objects = [text[each.start : each.end] for each in stated if each.form == "object"]
    if len(objects) > MAX_OBJECTS or any(count_answer_keys(each) > 1 or _RIVAL_KEY.search(each) for each in objects):
        return True
    return any(
        earlier.form == later.form
        and (earlier.form == "object" or earlier.found.answer != later.found.answer)
        and _NO_WORDS.fullmatch(text, earlier.end, later.start)
        for later, earlier in pairwise(stated)
    )


def count_answer_keys(text: str) -> int:
    return len(_ANSWER_KEY.findall(text))


def _statements(text: str) -> Iterator[_Statement]:
    """From the last to the first. What stands inside an answer object, such as its explanation, states nothing."""
    limit = len(text)
    objects = keyed_objects(text, ANSWER_KEYS)
    for start, end, record in reversed(objects):
        end = end or text.find("}", start, limit) + 1 or limit
        yield from _marked_statements(text, end, limit)
        yield _Statement(start, end, _recorded(record))
        limit = start
    yield from _marked_statements(text, 0, limit)
    for start, end, record in reversed([] if objects else keyed_objects(text, _LESSER_KEYS)):
        yield _Statement(start, end or len(text), _recorded(record))


def _recorded(record: dict[str, Any]) -> Found:
    written = as_answer(record["answer"])
    answer = as_answer(list(map(read_field, written))) if isinstance(written, list) else written and _as_meant(written)
    return Found(answer, written, record)


def _as_meant(text: str) -> Answer:
    return read_field(_RESTATED.sub("", text) if "nswer" in text else text)


def _marked_statements(text: str, start: int, limit: int) -> Iterator[_Statement]:
    for mark in reversed(_marks(text, start, limit)[-MAX_STATEMENTS:]):
        kind, end, before = mark.lastgroup, mark.end(), text[max(mark.start() - 60, 0) : mark.start()]
        if kind == "tagged":
            inner = _found_in(mark[kind].strip())
            found = Found(inner.answer, inner.written or mark[kind].strip(), inner.record)
        elif kind == "boxed":
            boxes = _BOXES.findall(mark[kind])
            values = [read_announced(box) for box in boxes]
            found = Found(values[0], boxes[0]) if len(boxes) == 1 else Found(as_answer(values), boxes)
        elif following := _ANNOUNCED.match(text, end, limit):
            said, end = following[0].rstrip(), following.end()
            if kind == "phrase" and (_SUPPOSING.search(before) or _COMMENT.match(said)):
                continue
            # In `**Answer: Oslo**` the emphasis began before the announcement.
            said = said.replace("**", "") if said.count("**") == 1 else said
            literal = as_answer(read_literal(said.rstrip(",} "))) if kind == "key" else None
            found = Found(literal, literal) if kind == "key" else Found(read_announced(said), said)
        else:
            continue
        is_described = isinstance(found.written, str) and _DESCRIPTION.match(found.written)
        is_remark = is_described or (kind in ("label", "phrase") and _GOVERNED.search(before))
        yield _Statement(mark.start(), end, found, kind, bool(is_remark))


def _marks(text: str, start: int, limit: int) -> list[re.Match[str]]:
    lowered = text[start:limit].lower()
    return list(_STATEMENT.finditer(text, start, limit)) if any(map(lowered.__contains__, _CUES)) else []
