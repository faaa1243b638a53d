"""Reading the one value that a line of prose gives, as a person would. A hedge gives none."""

import re
from itertools import pairwise

from tablet.metrics.dress import BOLD, MAX_SENTENCE, undressed, unfenced, unstopped
from tablet.metrics.literals import Answer, as_answer, read_literal
from tablet.metrics.quantities import is_measure, read_quantity

BULLET = r"(?:[-*•]|\d{1,2}\.) ++"
LIST = re.compile(rf"{BULLET}.++(?:\n *+{BULLET}.++)++")
# A tick, a flag and what is struck out are no part of a value that stands beside them.
_EMOJI = "[✅✓✔❌⭐➡🇦-🇿🌀-🫿\ufe0f]++"
_ORNAMENT = re.compile(rf"\A{_EMOJI} (?=\S)|(?<=[\w*.]) ?{_EMOJI}\Z|~~[^~]++~~ (?=\S)")
_QUOTED = re.compile(r"(?:[“«]|``)([^“”«»]+)(?:[”»]|'')|<(?:b|strong)>([^<]++)</\w++>")
_BETWEEN_ITEMS = re.compile(r"(?: \([^()]++\))?(?:,? and |[,;] ?)")
_GLOSSED = re.compile(r"\A(\*\*[^*]++\*\*) (?:\(\d[^()]*+\)|[-–—] \d.*+)\Z")
_COUNTED = re.compile(r"(\d++)(?: [a-z]++)? \(([^()]++)\)")
SENTENCE_BREAK = re.compile(
    r"(?:(?<=\d\.)|(?<=[.!?])(?<!\.\w\.)(?<!\b(?:St|Mr|Dr|vs)\.))"
    r" (?=[A-Z][\w'’]*+,? [a-z\d*]|(?:So|Thus|Therefore|Hence)\b)"
)
VERB = re.compile(
    r"\b(?:is|are|was|were|ha(?:s|ve|d)|will|would|did|does|needs?|made|makes|costs?|spen[td]s?|won|scored|equals)\b|[=≈]"
)
COPULA = re.compile(r"(?:\b(?:is|are|was|were|(?:will|would) be|equals)\b:?|[=≈]|\\approx) *+")
_REASON = re.compile(
    r",? (?:because|since(?! \d)|with(?= \d)|according to|based on)\b"
    r"|, (?:with|as|which|whose|who|where|having|at|not|i\.e)\b"
    r"|(?: [-–—]|;) (?=(?:it|he|she|they|this|the|with)\b)"
    r"| \((?=(?:with|because|see|row) |[\d.,]++(?: [a-z]++)? [-+*/×] \d)"
)
_LEAD_IN = re.compile(
    r"\A(?:(?:In \d{4}|(?:Based on|According to|From|Looking at) the \w++|So|Thus|Therefore|Hence), "
    r"|\**+(?:Total|Result|Assistant|Output|Conclusion|Ans|TL;DR|In short|The [a-z]++):(?:\*\*(?= ))? "
    r"|It['’]s (?=[A-Z\d])|In (?=\d{4}\Z)|I (?:choose|pick|select) |#{2,} |[-*•>→] (?=[A-Z]))"
)
_INLINE_MATH = re.compile(r"\\\( ?| ?\\\)|\$([^$]++)\$(?!\d)")
_YES_OR_NO = re.compile(r"(Yes|No)(?:, | [-–—] |—)(?!yes|no\b)\S++ ")
_SUPERLATIVE = re.compile(
    r"(?!(?:It|This|That|He|She|They|The)\b)([A-Z].*?) (?:is|was|ha[sd]|won|scored) the "
    r"(?:(?:\w+ with the )?(?:most|least|\w+est|first|last|only|winner)\b|(?:\w+ )?answer\Z)"
)
NUMBER = re.compile(
    r"(?<![\w.,:/-])[-−]?[$€£¥]?[-−]?(?:\d++(?:[,.:/]\d++)*+|\.\d++)(?:%|st|nd|rd|th)?"
    r"(?: (?:thousand|[mb]illion|trillion|percent))?(?![\w–-])"
)
_ROUGHLY = re.compile(r"(?:approximately|about|roughly|exactly|a total of|≈|~) ?(?=[-$€£]*\d)")
_MINUS = re.compile(r"(?<!\d )(?:\b(?:minus|negative) |(?<= )-(?=\*))(\**+)(?=\d)")
_NAME_BEFORE, _NAME_AFTER = re.compile(r"\b[A-Z]\w*+ \Z"), re.compile(" [A-Z]")
_FROM_TO = re.compile(r" from [$€£]?\d\S*+ to [$€£]?\d\S*+\Z")
_PASSIVE = re.compile(r"(?:(?:[a-z]+e[dn]|won|held|built|born|made) (?:by|on|in|at)|from) (?=[A-Z])")
_SUM = re.compile(r" \([\d.,]++(?: [+*×÷] [\d.,]++)++\)")
_ONE_NOUN = re.compile(r"(?: [a-z]++)?")
_NEXT_WORD = re.compile(r" (?!and\b)([a-z°][^\s,.]*+)")

_OR = (
    r"(?:\b(?:or|oder|ou|oppure|или)\b|或|または)"
    r"(?! (?:more|less|fewer|higher|lower|above|below|greater|equal|later|earlier)\b)"
)
HEDGE = re.compile(
    r"[\s.,;$*`(\\)\]]*+(?:(?:but|though|although|however|alternatively),? )?"
    r"(?:(?:or|and/or|maybe|perhaps|possibly)\b(?! you\b)"
    r"|(?:\w+ )?(?:could|might|may) (?:also be\b|(?:well )?be (?!\w+ed\b|useful|helpful|worth)))",
    re.IGNORECASE,
)
"""What offers another answer, right after one."""
_SECOND_GUESS = r"\b(?:second|2nd|other|next) (?:best )?guess\b"
_DOUBT_BEFORE = re.compile(
    rf"(?:{_OR}(?: \S+){{0,3}}|\b(?:not|never|either|neither|nor|than|except|maybe|perhaps|possibly|between|over|under"
    r"|at (?:least|most)|up to|(?:could|might|may)(?: also)?|nicht|pas|no es|não é|не)|n['’]t)"
    r"(?: be| the| an?)? \W*+\Z|不是\W*+\Z"
    r"|\b(?:whether|cannot|can['’]t|unable|unclear|not sure)\b|(?:not|n['’]t) (?:think|know|believe)\b|\w if\b"
    rf"|\A\W*+(?:how|wh(?:at|ich|o|en|ere)|is|are|was|were|did|does|name|list|tell|question)\b|{_SECOND_GUESS}",
    re.IGNORECASE,
)
_DOUBT_AFTER = re.compile(
    rf"{_OR}|\b(?:maybe|perhaps|possibly|could|might)\b|\bbut (?:only )?\d|\?|{_SECOND_GUESS}"
    r"|(?:\A(?:,? and |[,;] |/| (?:to|vs\.?|\|) )|(?:as well as|it is also) )[A-Z\d]"
    r"|\A (?:(?:is|was|did|does) ?(?:not|n['’]t)|(?:is|was|would be) (?:wrong|incorrect))"
)
_LIST_BEFORE = re.compile(r"(?:\A|is |are |[,:] )[A-Z\d]\w*+(?:,| and) \Z")
ALSO_RAN = re.compile(
    r"\b(?:runners?[- ]up|(?:second|third|2nd|3rd)(?! (?:row|column|step|value|number|term))|next[- ](?:best|\w+est)"
    r"|loser|the rest|the others|previous (?:winner|champion|record|holder))\b",
    re.IGNORECASE,
)
BY_THE_WAY = (
    r"(?:note(?: that|:)|by the way|incidentally|interestingly|notably|meanwhile|fyi"
    r"|(?:for|in|by) (?:comparison|contrast|reference|context))"
)
_ASIDE = re.compile(
    rf"(?:(?:[,;]| [-–—])? (?P<contrast>while|whilst|whereas|(?:al)?though|{BY_THE_WAY},?)"
    r"|, (?P<phrase>followed by|(?:just |well )?ahead of|beating|compared (?:to|with)|(?:up|down) from)"
    r"|[,;]? (?P<joined>and|but)|(?P<comma>,)(?= the )|;| [-–—]) "
    r"| (?P<bracket>\()(?=[^()]++\)\Z)"
)
_CLAUSE = re.compile(rf"(?:(?!{VERB.pattern})[^,;])++(?:{VERB.pattern})(?!.*(?:{VERB.pattern}))")
_PLACED = re.compile(r"\b(?:came|finished|placed|ranked|took)\b")
_RELATIVE = re.compile(r"\b(?:that|which|who|whose|when|where|if|since|as|because|given|between|both)\b", re.IGNORECASE)
_NAMED = re.compile(r"\b(?:is|was) \**+[A-Z]")
_SUBJECT = re.compile(r"the [a-z].*? (?:is|was) ")
# It has no name and no figure. "It is red" and "it is a sedan" may well be what was asked for.
_COMMENTARY = re.compile(r"(?:it|they|s?he|this|that) (?:was|were|(?:is|are)(?= the | an? \w++ \w))[a-z '-]++\Z")
_CAPTION = re.compile(rf"(?:notes?|source|reason|evidence|calculation|{ALSO_RAN.pattern}(?: place)?): ", re.IGNORECASE)
# What concludes, corrects or adds to an answer is no remark on something else.
_NO_ASIDE = re.compile(
    r"[=≈]|\b(?:so|thus|therefore|hence|then|giv(?:es|ing)|mak(?:es|ing)|leav(?:es|ing)|answers?|together"
    r"|also|too|as well|another|other \w++ (?:is|was)|both|tied?|not|no|actual(?:ly)?|real(?:ly)?|true|wrong"
    r"|(?:in)?correct|instead|may|probably|likely)\b|n['’]t\b",
    re.IGNORECASE,
)
_OUTCOME = re.compile(r"\b(?:result|total|sum|difference)\b")


def read_announced(text: str) -> Answer | None:
    """The value that follows `Answer:`, without the reasons and remarks after it."""
    text = unfenced(text).strip()
    if "\n" in text or len(text) > MAX_SENTENCE:
        return read_value(text)
    first = SENTENCE_BREAK.split(text, maxsplit=1)[0]
    value = _REASON.split(first, maxsplit=1)[0]
    if HEDGE.match(text, len(first)) or _DOUBT_AFTER.search(first[len(value) :]):
        return text
    return read_value(first if value.count("**") % 2 or read_literal(first) else value)


def read_value(text: str) -> Answer | None:
    if LIST.fullmatch(text):
        return [undressed(_GLOSSED.sub(r"\1", line.split(maxsplit=1)[-1])) for line in text.split("\n")]
    text = _ORNAMENT.sub("", text) if len(text) <= MAX_SENTENCE and ("~" in text or not text.isascii()) else text
    is_stopped, is_sentence, text = text.endswith("."), reads_as_sentence(text), undressed(unstopped(text))
    text = quoted[1] or quoted[2] if (quoted := _QUOTED.fullmatch(text)) else text
    if (literal := read_literal(f"[{text}]" if text.startswith('"') and '", "' in text else text)) is not None:
        return as_answer(literal)
    if "||" in text and "\n" not in text:
        return [undressed(item.strip()) for item in text.split("||")]
    if "\n" in text or len(text) > MAX_SENTENCE:
        return text
    if main := _before_aside(text):
        return read_value(main + "." * is_stopped)
    plain = _INLINE_MATH.sub(r"\1", text) if is_sentence else text
    plain = _MINUS.sub(r"\1-", plain) if "minus" in plain or "negative" in plain or "-*" in plain else plain
    return (
        _value_within(_ROUGHLY.sub("", _LEAD_IN.sub("", plain)), is_sentence)
        or _LEAD_IN.sub("", unstopped(text))
        or None
    )


def read_field(text: str) -> Answer:
    """A string in an answer object is the value itself, so only its dress is trimmed."""
    if text.startswith(("['", '["')) and (listed := as_answer(read_literal(text))):
        return listed
    return undressed(text)


def reads_as_sentence(text: str) -> bool:
    return "=" in text or text.count(" ") >= (2 if VERB.search(text) else 3 if text.endswith(".") else MAX_SENTENCE)


def _before_aside(text: str) -> str | None:
    """`The winner is Spain`, where `, and the runner-up is Italy` follows."""
    for joint in reversed(list(_ASIDE.finditer(text))):
        main, aside = text[: joint.start()], text[joint.end() :]
        is_inside = main.count("**") % 2 or main.count('"') % 2 or main.count("(") > main.count(")")
        if is_inside or not may_be_aside(aside, main):
            continue
        is_stated, is_set_off = VERB.search(main) or BOLD.search(main), joint[0][0] in ",;" or joint["bracket"]
        # In "the year when Spain was first and Italy was second is 2012", the statement is yet to come.
        if not is_set_off and (not (is_stated or NUMBER.fullmatch(main)) or _RELATIVE.search(main)):
            continue
        is_clause = _CLAUSE.match(aside) or (_PLACED.search(aside) and not VERB.search(aside))
        if joint["phrase"] or joint["contrast"]:
            fits = not VERB.search(aside) or (joint["contrast"] and is_clause)
        elif joint["bracket"]:
            fits = _CAPTION.match(aside) or (is_clause and (is_stated or ALSO_RAN.search(aside)))
        elif joint["comma"]:
            opens = main.startswith("The ") and is_stated and not _RELATIVE.search(main)
            fits = opens and is_clause and ALSO_RAN.search(aside)
        else:
            # After "the sum is 20", or of "its coach", the second clause is as likely to be the working's last step.
            is_settled = _NAMED.search(main) or (not is_stated and main.count(" ") < 3)
            is_new = (subject := _SUBJECT.match(aside)) and subject[0] not in main.lower()
            is_beside = (is_new and joint["joined"] != "but") or _COMMENTARY.match(aside)
            fits = is_clause and (ALSO_RAN.search(aside) or (is_settled and is_beside))
        if fits:
            return main
    return None


def may_be_aside(text: str, main: str) -> bool:
    """A total is the outcome of what went before, unless that was a total too."""
    is_outcome = any(word not in main.lower() for word in _OUTCOME.findall(text.lower()))
    return not (is_outcome or _NO_ASIDE.search(text) or _DOUBT_AFTER.search(text))


def _value_within(text: str, is_sentence: bool) -> Answer | None:
    """What one line sets in bold, or what a sentence comes to."""
    if marked := list(BOLD.finditer(text)):
        gaps = (text[one.end() : other.start()] for one, other in pairwise(marked))
        if text[0] == "|" or not all(map(_BETWEEN_ITEMS.fullmatch, gaps)):
            # Of several, the point is the one that something is said to be: "With **5** medals, it is **Italy**".
            marked = [each for each in marked if COPULA.search(text[: each.start()][-5:]) and text[0] != "|"][-1:]
        if not marked or _is_doubted(text, marked[0].start(), marked[-1].end()):
            return None
        if marked[-1].end() == len(text) and _LIST_BEFORE.search(text[: marked[0].start()]):
            return None
        if not is_sentence and _NAME_AFTER.match(text, marked[-1].end()) and not marked[-1][1][-1].isdigit():
            return None
        values = [undressed(unstopped(each[1])) for each in marked]
        if len(values) > 1:
            return values
        # A number is read as it would be without the emphasis: "**17 games**" says 17, and "**6** million" not 6.
        rest = values[0] + text[marked[0].end() :]
        number = NUMBER.match(rest) if is_sentence and read_quantity(values[0]) else None
        is_plain = number and _ONE_NOUN.fullmatch(values[0][number.end() :])
        return rest[: _end_of_measure(number)] if number and is_plain else values[0]
    if (opening := _YES_OR_NO.match(text)) and not _DOUBT_AFTER.search(text[opening.end(1) + 2 :]):
        return opening[1]
    if (counted := _COUNTED.fullmatch(text)) and 1 < len(_BETWEEN_ITEMS.split(counted[2])) == int(counted[1]):
        return None if _DOUBT_AFTER.search(counted[2]) else counted[1]
    if not is_sentence:
        number = NUMBER.match(text)
        return number[0] if number and (number[0] == text or _SUM.fullmatch(text, number.end())) else None
    claim = text if "=" in text else _REASON.split(text, maxsplit=1)[0]
    claim = claim if COPULA.search(claim) or not COPULA.search(text) else text
    start, end = point_of(claim)
    return None if start == end or _is_doubted(text, start, end) else undressed(claim[start:end].strip('"'))


def point_of(sentence: str) -> tuple[int, int]:
    """Where its value is: after the last `is` or `=`, else its only number, else who is said to be the best."""
    tail = max((copula.end() for copula in COPULA.finditer(sentence)), default=0)
    # In "it rose by 9% from 2018 to 2019", the range only says when.
    numbers = list(NUMBER.finditer(sentence, 0, span.start() if (span := _FROM_TO.search(sentence)) else len(sentence)))
    subject = _SUPERLATIVE.match(sentence)
    for number in numbers:
        end = _end_of_measure(number)
        if number.start() == tail and (_NEXT_WORD.match(sentence, number.end()) or not sentence[end:].strip("$")):
            return number.start(), end
        # The 11 of "Apollo 11" is part of a name.
        is_named = _NAME_BEFORE.search(sentence, 1, number.start()) or _NAME_AFTER.match(sentence, number.end())
        is_backing = subject and sentence.endswith((" at ", " ("), 0, number.start())
        if len(numbers) == 1 and not (is_named or is_backing) and (not tail or sentence[tail : tail + 1].islower()):
            return number.start(), end
    if subject:
        return subject.span(1)
    if not tail:
        return 0, 0
    passive = _PASSIVE.match(sentence, tail)
    return passive.end() if passive else tail, len(sentence)


def _end_of_measure(number: re.Match[str]) -> int:
    word = _NEXT_WORD.match(number.string, number.end())
    return word.end() if word and is_measure(word[1]) else number.end()


def _is_doubted(text: str, start: int, end: int) -> bool:
    return bool(_DOUBT_BEFORE.search(text[:start]) or _DOUBT_AFTER.search(text[end:].partition(" than ")[0]))
