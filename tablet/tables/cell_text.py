"""The text that a reader sees in an element whose hidden parts have been removed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import groupby
from operator import itemgetter
from unicodedata import normalize

from selectolax.lexbor import LexborNode

from tablet.tables.appearance import Appearance
from tablet.tables.css import style_values
from tablet.tables.css_values import lengths

BLOCKS = frozenset(
    {"br", "p", "div", "li", "dt", "dd", "tr", "hr", "center", "caption", "table", "ul", "ol", "dl", "pre", "menu"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "address", "figure", "figcaption", "details", "summary"}
    | {"section", "article", "aside", "header", "footer", "nav", "main", "form", "fieldset", "legend"}
)
_BOXES = BLOCKS | {"td", "th", "thead", "tbody", "tfoot", "html", "body", "img", "svg", "button"}
_BLOCK_DISPLAYS = ("block", "flow-root", "list-item", "flex", "grid", "table", "table-row", "table-caption")
# Soft hyphens, zero-width spaces and direction marks. Joiners change the shape of letters, so they stay.
_ZERO_WIDTH = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]")
_RAISED = str.maketrans("0123456789+-−–=", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼")
_LOWERED = str.maketrans("0123456789+-−–=", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌")
_RAISED_LETTERS = str.maketrans(
    "abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ"
)
_FORMULA_ROLES = {
    **{"msup": ("", "raised"), "msub": ("", "lowered"), "msubsup": ("", "lowered", "raised")},
    **{"mfrac": ("", "/"), "msqrt": ("√",)},
}
_ORDINAL = re.compile(r"st|nd|rd|th", re.IGNORECASE)
_BRACKETED = re.compile(r"\s*[\[(].*[\])]\s*", re.DOTALL)
_ABOVE_ZERO = re.compile(r"[0.]*[1-9]")
_SIDES = re.compile(r"(?:margin|padding)(?:-left|-right|-inline(?:-start|-end)?)?")
_DIGIT = re.compile(r"\d")
# The parser lets no NUL into a text, so it can mark where a style leaves room.
_GAP = "\0"
_NEEDLESS_GAP = re.compile(r"(?<=[(\[])\0+|(?<!\0)\0++(?=[,.;:)\]%]\B)")
_WIDEST_JOIN = 4
"""Pixels. Up to a quarter of an em parts only the groups of a number's digits."""
BAR = "█"
"""Stands for blacked-out text."""
STRUCK = "~~"
"""Around a struck-out number, which is not a value of its cell."""


@dataclass(frozen=True, eq=False)  # Hashed by identity, since it keys a cache that every cell consults.
class TextStyle:
    """What an element passes on to the text inside it."""

    appearance: Appearance
    keeps_lines: bool = False
    setting: str = ""
    """`raised`, `lowered` or `struck`."""
    item_edge: str = ""
    """What parts the items of a flex box or a grid. It reaches only the element's own children."""

    @cached_property
    def legible(self) -> bool:
        return self.appearance.legible

    @cached_property
    def ordinary(self) -> bool:
        return self.legible and not self.keeps_lines and not self.setting


PLAIN = TextStyle(Appearance())


def is_box(tag: str | None, style: Mapping[str, str]) -> bool:
    """Sizes, transforms and indents do nothing to inline text."""
    if style.get("position") in ("absolute", "fixed") or style.get("float") in ("left", "right"):
        return True
    return style["display"] not in ("inline", "contents") if "display" in style else tag in _BOXES


def style_inside(element: LexborNode, around: TextStyle) -> TextStyle:
    return _enter(element, around)[1]


def text_of(element: LexborNode, around: TextStyle) -> str:
    style, node = _enter(element, around)[1], element.first_child
    # Most cells are one piece of plain text.
    if style.ordinary and node is not None and node.next is None and (text := node.text_content) is not None:
        return _tidy(text)
    parts: list[tuple[str, str]] = []
    entered: list[tuple[LexborNode, str, TextStyle]] = []
    while node is not None or entered:
        if node is None:
            left, edge, style = entered.pop()
            parts.append((edge, ""))
            node = left.next
        elif node.is_element_node:
            edge, inside = _enter(node, style)
            if (role := _formula_role(node, entered[-1][0]) if entered else "") in ("raised", "lowered"):
                inside = replace(inside, setting=role)
            parts.append((role if role in ("/", "√") and inside.legible else edge, ""))
            entered.append((node, edge, style))
            node, style = node.first_child, inside
        else:
            if (text := node.text_content) and (style.legible or (text.isspace() and style.appearance.painted)):
                parts.append((text if style.keeps_lines else text.replace("\n", " "), style.setting))
            node = node.next
    return "\n".join(filter(None, map(_tidy, _joined(parts).split("\n"))))


def _formula_role(node: LexborNode, parent: LexborNode) -> str:
    """How a part of a MathML formula is set, or the sign that goes before it."""
    if not (roles := _FORMULA_ROLES.get(parent.tag or "")):
        return ""
    return next((role for role, part in zip(roles, parent.iter(), strict=False) if part.mem_id == node.mem_id), "")


def _joined(parts: list[tuple[str, str]]) -> str:
    """Text that is set apart on screen stays apart: 10⁶ is not 106, and a struck-out 12 before 10 is not 1210."""
    runs = [
        (setting, "".join(text for text, _ in run))
        for setting, run in groupby((part for part in parts if part[0]), itemgetter(1))
    ]
    written = [""]
    for setting, text in runs:
        if setting == "struck" and _DIGIT.search(text):
            written.append(f" {STRUCK}{text.strip()}{STRUCK} ")
        elif setting in ("", "struck") or _BRACKETED.fullmatch(text):
            written.append(text)
        elif setting == "lowered":
            written.append(text.translate(_LOWERED))
        # Level with a number, the note mark in 5ᵐ would read as millions.
        elif written[-1].rstrip(_GAP)[-1:].isdigit() and not _ORDINAL.fullmatch(text.strip()):
            written.append(text.translate(_RAISED | _RAISED_LETTERS))
        else:
            written.append(text.translate(_RAISED))
    joined = "".join(written)
    return _NEEDLESS_GAP.sub("", joined).replace(_GAP, " ") if _GAP in joined else joined


def _tidy(line: str) -> str:
    return " ".join((line if line.isascii() else normalize("NFC", _ZERO_WIDTH.sub("", line))).split())


def _enter(element: LexborNode, around: TextStyle) -> tuple[str, TextStyle]:
    """What parts an element's text from its neighbours', and the style of that text."""
    tag, attributes = element.tag, element.attributes
    if not attributes:
        return _effect(tag, None, None, None, around)
    color = attributes.get("color" if tag == "font" else "bgcolor")
    other = attributes.get("class") if tag == "table" else attributes.get("text")
    return _effect(tag, attributes.get("style"), color, other, around)


@lru_cache(maxsize=4096)
def _effect(
    tag: str | None, style_attribute: str | None, color: str | None, other: str | None, around: TextStyle
) -> tuple[str, TextStyle]:
    """The arguments are the few attributes that matter, so that most elements are found in the cache."""
    attributes = {"color": color, "bgcolor": color, "class": other, "text": other}
    style = style_values(style_attribute or "")
    display = style.get("display")
    if tag == "br" or (display in _BLOCK_DISPLAYS if display else tag in BLOCKS):
        edge = "\n"
    else:
        edge = " " if tag in ("td", "th") or display == "table-cell" else around.item_edge or _GAP * _has_room(style)

    spacing = style.get("white-space")
    keeps_lines = spacing.startswith(("pre", "break")) if spacing else around.keeps_lines or tag == "pre"
    appearance = around.appearance.inside(tag, style, attributes, is_box(tag, style))
    inside = appearance, keeps_lines, _setting(tag, style) or around.setting, _item_edge(style)
    same = inside == (around.appearance, around.keeps_lines, around.setting, around.item_edge)
    return edge, around if same else TextStyle(*inside)


def _has_room(style: Mapping[str, str]) -> bool:
    """Two badges, 10 and 20, need no space in the markup to stand apart."""
    sides = [lengths(value) for name, value in style.items() if _SIDES.fullmatch(name)]
    # A shorthand gives the right side second.
    return style.get("float") == "right" or sum(max(side[1::2] or side, default=0) for side in sides) > _WIDEST_JOIN


def _item_edge(style: Mapping[str, str]) -> str:
    if not (display := style.get("display", "")).endswith(("flex", "grid")):
        return ""
    if "column" in style.get("flex-direction", style.get("flex-flow", "")):
        return "\n"
    spaced = any(lengths(style.get("column-gap", style.get("gap", "")))) or "space" in style.get("justify-content", "")
    return _GAP if spaced or display == "grid" else ""


def _setting(tag: str | None, style: Mapping[str, str]) -> str:
    lines = style.get("text-decoration-line") or style.get("text-decoration")
    if "line-through" in lines if lines else tag in ("s", "del", "strike"):
        return "struck"
    if tag in BLOCKS or tag in ("td", "th", "thead", "tbody", "tfoot"):
        return ""
    align = style.get("font-variant-position") or style.get("vertical-align", "")
    if tag in ("sup", "sub") or align in ("super", "sub"):
        return "lowered" if "sub" in (tag, align) else "raised"
    # Filings and word processors set a note mark in smaller type and move it by hand.
    if "font-size" not in style and tag != "small":
        return ""
    moved = style if style.get("position") == "relative" else {}
    if align in ("top", "text-top") or any(map(_ABOVE_ZERO.match, (align, moved.get("bottom", "")))):
        return "raised"
    if moved.get("top", "").startswith("-"):
        return "raised"
    return "lowered" if _ABOVE_ZERO.match(moved.get("top", "")) or align.startswith("-") else ""
