"""Showing a number in one of Excel's formats.

The Python packages for this drop signs, separators or digits in common formats.
"""

import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from itertools import takewhile

from tablet.tables.sheets.workbook.dates import DATE_CODE, date_writer
from tablet.tables.sheets.workbook.format_codes import COMPARISONS, DIGITS, Section, Token, sections
from tablet.tables.sheets.workbook.numerals import in_own_numerals

_PADDING = {"0": "0", "#": "", "?": " "}
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)
_PLAIN = re.compile(r"([^0#?.,/]*)(#,##)?0(?:\.(0+))?([^0#?.,/]*)")


@lru_cache(maxsize=4096, typed=True)
def format_number(value: float, code: str, from_1904: bool = False) -> tuple[str, str | None]:
    """The text that Excel shows, and its colour if the format has one.

    Where only the colour says that a number is negative, the text gets a minus sign too.
    Raises ValueError or ArithmeticError for a value that the format cannot show.
    """
    if code == "General" and isinstance(value, int):
        return str(value), None
    # Excel works to 15 digits, so 2.675 is not the float just below it. Longer whole numbers are identifiers.
    number = Decimal(value if isinstance(value, int) else repr(value) if value.is_integer() else f"{value:.15g}")
    if not number.is_finite():
        raise ValueError("not a number")
    numeric = sections(code)[0]
    section, signed = _choose_section(numeric, number)
    text = _writer(section, from_1904)(number)
    if value < 0 and not signed:
        positive = _choose_section(numeric, -number)[0]
        signed = section.color != positive.color and section.marks <= positive.marks
    if value < 0 and signed and re.search("[1-9]", text):
        text = f"-{text.lstrip()}"
    return in_own_numerals(text, section) if section.has_brackets else text, section.color


def _choose_section(numeric: list[Section], number: Decimal) -> tuple[Section, bool]:
    """The section for a number, and whether it leaves the minus sign to us."""
    if not numeric[0].condition and not numeric[-1].condition:
        index = 1 if number < 0 else 2 if number == 0 else 0
        return (numeric[index], False) if 0 < index < len(numeric) else (numeric[0], True)
    for index, section in enumerate(numeric):
        # The second of three is for negative numbers, unless it says otherwise.
        condition = section.condition or (("<", Decimal(0)) if index == 1 and len(numeric) == 3 else None)
        if not condition:
            return section, True
        if COMPARISONS[condition[0]](number, condition[1]):
            return section, not (condition[0] in ("<", "<=", "=") and condition[1] <= 0)
    return sections("General")[0][0], True


@lru_cache(maxsize=1024)
def _writer(section: Section, from_1904: bool) -> Callable[[Decimal], str]:
    """What writes a number without its sign."""
    tokens, codes = section.tokens, section.codes
    shape, scale = "".join(code[0] for code in codes), 100 ** codes.count("%")
    if "general" in codes or "@" in codes:
        around = "".join("\0" if token.code in ("general", "@") else token.text for token in tokens).split("\0")
        return lambda number: _general(number.copy_abs()).join(around)
    # Letters after a digit are a unit, as in `0.00 USD`.
    is_date = any(map(DATE_CODE.fullmatch, takewhile(lambda code: code not in DIGITS, codes)))
    scientific = "e+" in codes or "e-" in codes
    if not is_date and not scientific and (plain := _PLAIN.fullmatch(shape)):
        # Nearly every number has such a format, which Python writes five times as fast.
        before, after = ("".join(token.text for token in tokens[slice(*plain.span(n))]) for n in (1, 4))
        step, spec = Decimal(1).scaleb(-len(plain[3] or "")), ",f" if plain[2] else "f"
        return lambda number: f"{before}{_EXACT.quantize(number.copy_abs() * scale, step):{spec}}{after}"

    write_date = date_writer(section, from_1904) if is_date else None

    def write(number: Decimal) -> str:
        with localcontext(_EXACT):
            if write_date:
                return write_date(number)
            if re.search(r"[0#?]/[\d#?]", shape):
                return _fraction(tokens, abs(number))
            return _scientific(tokens, abs(number)) if scientific else _decimal(tokens, abs(number) * scale)

    return write


def _general(size: Decimal) -> str:
    """Every digit, where Excel fits the column and shows a barcode as 4.00638E+12."""
    size = _EXACT.normalize(size)
    if -10 < size.adjusted() < 20:
        return f"{size:f}"
    digits, exponent = f"{size:E}".split("E")
    return f"{digits}E{int(exponent):+03}"


def _decimal(tokens: Sequence[Token], size: Decimal) -> str:
    codes = "".join(token.code[0] for token in tokens)
    # A comma between digits groups thousands; one after them divides by a thousand.
    size /= 1000 ** sum(map(len, re.findall(r"(?<=[0#?]),++(?![0#?])", codes)))
    point = codes.index(".") if "." in codes else len(codes)
    places = sum(code in DIGITS for code in codes[point:])
    whole, _, decimals = f"{size:.{places}f}".partition(".")
    after, remaining = [], list(decimals.rstrip("0"))
    for token in tokens[point:]:
        if token.code in DIGITS:
            after.append(remaining.pop(0) if remaining else _PADDING[token.code])
        elif token.code != ",":
            after.append(token.text)
    # `.00` has no place for the whole part, which is shown all the same.
    missing = [Token("#", "")] if places and not set(codes[:point]) & set(DIGITS) else []
    before = _whole([*tokens[:point], *missing], whole.lstrip("0"))
    if re.search(r"[0#?],+[0#?]", codes[:point]):
        before = re.sub(r"(?<=\d)(?=(?:\d{3})+(?!\d))", ",", before)
    return before + "".join(after)


def _whole(tokens: Sequence[Token], digits: str) -> str:
    """Fill the placeholders from the right. The first takes all the digits that are left."""
    slots = [index for index, token in enumerate(tokens) if token.code in DIGITS]
    shown = [
        "" if token.code == "," and slots and index > slots[0] else token.text for index, token in enumerate(tokens)
    ]
    for index in reversed(slots):
        taken, digits = (digits, "") if index == slots[0] else (digits[-1:], digits[:-1])
        shown[index] = taken or _PADDING[tokens[index].code]
    return "".join(shown)


def _scientific(tokens: Sequence[Token], size: Decimal) -> str:
    split = next(index for index, token in enumerate(tokens) if token.code in ("e+", "e-"))
    whole, _, decimals = "".join(token.code[0] for token in tokens[:split]).partition(".")
    step, places = (sum(code in DIGITS for code in part) for part in (whole, decimals))
    step = step or 1
    exponent = size.adjusted() // step * step if size else 0
    if round(size.scaleb(-exponent), places) >= 10**step:
        exponent += step
    letter, plus = tuple(tokens[split].text)
    sign = "-" if exponent < 0 else plus.strip("-")
    mantissa = _decimal(tokens[:split], size.scaleb(-exponent))
    return f"{mantissa}{letter}{sign}{_whole(tokens[split + 1 :], str(abs(exponent)))}"


def _fraction(tokens: Sequence[Token], size: Decimal) -> str:
    codes = "".join(token.code[0] for token in tokens)
    found = next(re.finditer(r"[0#?]+/([\d#?]+)", codes))
    before, after = tokens[: found.start()], "".join(token.text for token in tokens[found.end() :])
    if found[1].isdigit() and (denominator := int(found[1])):
        numerator = int(round(size * denominator, 0))
    else:
        numerator, denominator = Fraction(size).limit_denominator(10 ** len(found[1]) - 1).as_integer_ratio()
    whole, numerator = (
        divmod(numerator, denominator) if set(codes[: found.start()]) & set(DIGITS) else (None, numerator)
    )
    if whole is not None and not numerator:
        return _whole(before, str(whole)) + after
    return f"{_whole(before, str(whole or ''))}{numerator}/{denominator}{after}"
