"""What a reader sees of one cell."""

import re
from typing import Any, NamedTuple

from tablet.tables.sheets.workbook.colors import BLACK, WHITE, is_legible
from tablet.tables.sheets.workbook.css import cell_css, run_to_html
from tablet.tables.sheets.workbook.format_codes import sections
from tablet.tables.sheets.workbook.number_formats import format_number
from tablet.tables.sheets.workbook.worksheet import HIDE, Failure, RichText, Run, Style, Value, Worksheet

_LEAST_POINTS = 3
_LONGEST_LINE = 60
"""Excel lets a longer text run on over its neighbours, or cuts it off. Here it wraps."""
_NOT_NUMBERS = (str, bool)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_WINGDINGS = dict(zip("üûþý¨olnJKLéêçè", "✓✗☑☒☐☐●■☺😐☹↑↓←→", strict=True))
_GREEK = dict(zip("abcdefghiklmnpqrstuwxyz", "αβχδεφγηικλμνπθρστυωξψζ", strict=True))
_SYMBOL_FONTS: dict[str, dict[int, Any]] = {
    "Wingdings": str.maketrans(_WINGDINGS),
    "Wingdings 2": str.maketrans("POR", "✓✗☑"),
    "Symbol": str.maketrans(_GREEK | dict(zip("DSW£³", "ΔΣΩ≤≥", strict=True))),
}
"""These fonts draw a letter as a sign: `mg` can be μg."""
_PASTED_SIGNS = {0xF000 + ord(letter): sign for letter, sign in _WINGDINGS.items() if not letter.isascii()}

Shown = tuple[str, str, str]
"""The text, the CSS, and HTML if the text is not all in the cell's font."""


class _Usual(NamedTuple):
    """A style's CSS for an empty cell, a plain text and a number. It is None where the style can hide or alter them."""

    style: Style
    """Held so that no other takes its `id`."""
    empty: str
    text: str | None
    number: str | None


class Cells:
    def __init__(self, sheet: Worksheet) -> None:
        self._sheet = sheet
        self._usual: dict[int, _Usual] = {}
        self.misfits = 0
        """The values that their format cannot show."""

    def show(self, value: Value | None, style: Style, formatted: str | None = None) -> Shown:
        # Most cells are plain, and share one of a few styles.
        usual = self._usual.get(id(style)) or self._usual.setdefault(id(style), self._usual_for(style))
        if value is None:
            return "", usual.empty, ""
        if type(value) is str:
            if usual.text is not None and len(value) <= _LONGEST_LINE and value.isprintable() and value[:1] != " ":
                return value.rstrip(), usual.text, ""
        elif not isinstance(value, _NOT_NUMBERS):
            text, color = self._number(value, style, formatted)
            if color is None and usual.number is not None:
                return text.strip(), usual.number, ""
            style = style._replace(color=color or style.color, wrap=False)
            return self._drawn([Run(text, {})], style, _number_side(style))
        return self._text(value, style)

    def _usual_for(self, style: Style) -> _Usual:
        normal, section = self._sheet.normal, sections(style.number_format)[1]
        plain = not style.script and style.font not in _SYMBOL_FONTS and _is_legible(style)
        css = cell_css(style, normal, "")
        number = cell_css(style._replace(wrap=False), normal, _number_side(style))
        as_typed = section is None or section.codes == ["@"]
        return _Usual(style, css, css if plain and as_typed else None, number if plain else None)

    def _number(self, value: float, style: Style, formatted: str | None) -> tuple[str, str | None]:
        if value == 0 and not self._sheet.shows_zeros and len(sections(style.number_format)[0]) < 3:
            return "", None
        if formatted is not None and style.number_format != HIDE["number_format"]:
            return formatted, None
        try:
            return format_number(value, style.number_format, self._sheet.from_1904)
        except (ArithmeticError, ValueError):
            self.misfits += 1
            return f"{value:.15g}", None

    def _text(self, value: str | bool, style: Style) -> Shown:
        text = str(value).upper() if isinstance(value, bool) else value
        runs = text.runs if isinstance(text, RichText) else [Run(text, {})]
        if text and not isinstance(value, Failure) and (section := sections(style.number_format)[1]):
            runs = [run for code, own in section.tokens for run in (runs if code == "@" else [Run(own, {})])]
            if color := section.color:
                style, runs = style._replace(color=color), [Run(part, font | {"color": color}) for part, font in runs]
        runs = [Run(_CONTROLS.sub(" ", re.sub("\r\n?", "\n", part)), font) for part, font in runs]
        margin = text[: len(text) - len(text.lstrip())]
        side = "center" if isinstance(value, bool | Failure) else ""
        return self._drawn(runs, style, side, spaces=len(margin) + 2 * margin.count("\u3000"))

    def _drawn(self, runs: list[Run], style: Style, side: str, spaces: int = 0) -> Shown:
        parts = [(text, own) for text, font in runs if _is_legible(own := style._replace(**font) if font else style)]
        parts = [(part.translate(_SYMBOL_FONTS.get(own.font, {})).translate(_PASTED_SIGNS), own) for part, own in parts]
        if not (text := "".join(part for part, _ in parts).strip()):
            return "", cell_css(style, self._sheet.normal, ""), ""
        markup = ""
        if style.script or any(own != style for _, own in parts):
            style = style._replace(strike=False, underline=False)
            markup = "".join(run_to_html(part, own, style) for part, own in parts)
        if len(text) > _LONGEST_LINE:
            style = style._replace(wrap=True)
        return text, cell_css(style, self._sheet.normal, side, spaces), markup


def _is_legible(style: Style) -> bool:
    return style.size >= _LEAST_POINTS and is_legible(style.color or BLACK, style.fill or WHITE)


def _number_side(style: Style) -> str:
    return "" if style.number_format == "@" else "right"
