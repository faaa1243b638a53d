"""Taking Excel's number formats apart (ECMA-376, 18.8.31). They decide whether 0.5 is shown as 50%, 1/2 or 12:00."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tablet.tables.sheets.workbook.colors import PALETTE

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
DIGITS = ("0", "#", "?")

_ACCOUNTS = ("#,##0", "#,##0.00")
_BRACKETS = [f"{number}_);{red}({number})" for number in _ACCOUNTS for red in ("", "[Red]")]
BUILT_IN = {
    **dict(enumerate(("General", "0", "0.00", *_ACCOUNTS))),
    **{number: code.replace("#,##0", "$#,##0") for number, code in enumerate(_BRACKETS, 5)},
    **dict(enumerate(("0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"), 9)),
    **dict(enumerate(("d-mmm-yy", "d-mmm", "mmm-yy", "h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss"), 15)),
    **dict(enumerate(_BRACKETS, 37)),
    **dict(enumerate((f'{sign}{n};{sign}({n});{sign}"-"' for n in _ACCOUNTS for sign in ("", "$")), 41)),
    **dict(enumerate(("mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0", "@"), 45)),
    # Excel shows these in each reader's regional form. ISO order is the one that cannot be misread.
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 55), 57, 58), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33), "h:mm:ss"),
    22: "yyyy-mm-dd hh:mm",
}

_SYSTEM_FORMATS = {
    **dict.fromkeys(("[$-f800", "[$-x-sysdate"), "dddd, mmmm d, yyyy"),
    **dict.fromkeys(("[$-f400", "[$-x-systime"), "h:mm:ss AM/PM"),
}
"""These stand for the reader's long date and time, whatever follows them."""
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^]]*]|general|g/通用格式|g/標準|am/pm|a/p|上午/下午|(?<=[0#?.])e[+-]|a{3,}|([ymdhsgeb])\1*|.',
    re.IGNORECASE | re.DOTALL,
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?(?:\d+\.?\d*|\.\d+))]")
_COLOR_NAMES = ("black", "white", "red", "green", "blue", "yellow", "magenta", "cyan")
_COLORS = {
    **{f"[{name}]": color for name, color in zip(_COLOR_NAMES, PALETTE, strict=False)},
    **{f"[color{number}]": color for number, color in enumerate(PALETTE[8:], 1)},
}


class Token(NamedTuple):
    code: str
    """In lower case, as written."""
    text: str
    """What is shown where the token has no meaning of its own."""


@dataclass(frozen=True, eq=False)
class Section:
    """A format has up to four: for positive numbers, negative ones, zero and text."""

    tokens: tuple[Token, ...]

    @cached_property
    def codes(self) -> list[str]:
        return [token.code for token in self.tokens]

    @cached_property
    def color(self) -> str | None:
        return next(filter(None, (_COLORS.get(code.replace(" ", "")) for code in self.codes)), None)

    @cached_property
    def condition(self) -> tuple[str, Decimal] | None:
        found = next(filter(None, map(_CONDITION.fullmatch, self.codes)), None)
        return (found[1], Decimal(found[2])) if found else None

    @cached_property
    def locale(self) -> str:
        """What follows the hyphen in `[$€-407]` or `[$-de-DE]`."""
        return next((code[2:-1].partition("-")[2] for code in self.codes if code.startswith("[$")), "")

    @cached_property
    def has_brackets(self) -> bool:
        return any(code[0] == "[" for code in self.codes)

    @cached_property
    def marks(self) -> set[str]:
        """The characters that it puts around the digits."""
        return set("".join(token.text for token in self.tokens if token.code != "general")) - set("0#?., ")


@lru_cache(maxsize=1024)
def sections(code: str) -> tuple[list[Section], Section | None]:
    """Those for numbers, and the one for text."""
    parts: list[list[Token]] = [[]]
    for found in _TOKEN.finditer(_SYSTEM_FORMATS.get(code.lower().partition("]")[0], code or "General")):
        if (written := found[0]) == ";":
            parts.append([])
            continue
        currency = written[2:-1].partition("-")[0] if written.startswith("[$") else ""
        text = {'"': written[1:-1], "\\": written[1:], "_": " ", "*": "", "[": currency}.get(written[0], written)
        parts[-1].append(Token("general" if written[:2].lower() == "g/" else written.lower(), text))
    *numeric, last = all_parts = [Section(tuple(part)) for part in parts[:4]]
    if len(all_parts) == 4 or "@" in last.codes:
        return numeric or [Section((Token("general", ""),))], last
    return all_parts, None
