"""Whether text can be made out: its colour on what lies behind it, its opacity and its size."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tablet.tables.css_values import (
    BLACK,
    WHITE,
    Color,
    calculated,
    colors,
    functions,
    length,
    lengths,
    over,
    stands_out,
)
from tablet.tables.effects import filtered, transformed

MIN_FONT_PIXELS = 4.5

# A browser's own colour and ours, where the markup names none. Text must stand out in both.
_TEXT: tuple[Color, ...] = (BLACK, (32, 33, 34, 1))
_LINK: tuple[Color, ...] = ((0, 0, 238, 1), (6, 69, 173, 1))
_WIKITABLE_HEADER: Color = (234, 236, 240, 1)
_MARK: Color = (255, 255, 0, 1)
_INHERITS = ("inherit", "unset", "revert", "currentcolor")
_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24, "initial": 16}
_SIZE_IN_FONT = re.compile(r"(?:^|\s)(0|-?[\d.]+[a-z%]+)(?=[\s/])")
_BARE_HEX = re.compile(r"[0-9a-f]{6}")
_FUNCTION = re.compile(r"[a-z-]+\([^()]*\)")


class Appearance(NamedTuple):
    """What an element passes on to the text inside it."""

    inks: tuple[Color, ...] = _TEXT
    fill: Color | None = None
    """`-webkit-text-fill-color`, which takes the place of the ink."""
    halo: Color | None = None
    """A sharp shadow or a stroke, which shows letters even without ink."""
    papers: tuple[Color, ...] = (WHITE,)
    """Several where there is a gradient."""
    filters: str = ""
    """Its own and those around it, innermost first."""
    filtered_papers: tuple[Color, ...] = (WHITE,)
    """A filter changes only what is painted inside its element."""
    beyond: tuple[tuple[Color, ...], tuple[Color, ...]] = ((WHITE,), (WHITE,))
    """Both kinds of paper around the table, on which its caption lies."""
    opacity: float = 1
    font_size: float = 16
    scale: float = 1
    """What zooms and transforms leave of that size."""
    visible: bool = True
    in_wikitable: bool = False

    @property
    def painted(self) -> bool:
        """Whether text would show if its colour were right."""
        large_enough = self.font_size * self.scale >= MIN_FONT_PIXELS
        return self.visible and large_enough and stands_out(BLACK, WHITE, self.opacity)

    @property
    def legible(self) -> bool:
        """Through its filters, and without them too, since a user's table loses them."""

        def shows(ink: Color, papers: tuple[Color, ...], filters: str = "") -> bool:
            inks = (ink, self.halo) if self.halo else (ink,)
            return any(stands_out(filtered(one, filters), paper, self.opacity) for one in inks for paper in papers)

        inks = (self.fill,) if self.fill else self.inks
        plainly = self.painted and all(shows(ink, self.papers) for ink in inks)
        return plainly and shows(inks[0], self.filtered_papers, self.filters)

    @property
    def on_white(self) -> bool:
        return not any(stands_out(paper, WHITE) for paper in self.papers)

    def inside(
        self, tag: str | None, style: Mapping[str, str], attributes: Mapping[str, str | None], boxed: bool
    ) -> "Appearance":
        inks, font_size = self._inks(tag, style, attributes), self._font_size(tag, style)
        wikitable = "wikitable" in (attributes.get("class") or "").split() if tag == "table" else self.in_wikitable
        layers = _backgrounds(tag, style, attributes, inks[0], wikitable)
        filters = f"{style.get('filter', '')} {self.filters}".strip()
        around = self.papers, self.filtered_papers
        behind = self.beyond if tag == "caption" else around
        papers, filtered_papers = _painted(layers, behind[0]), _painted(layers, behind[1], filters)
        fill = _own(style, "-webkit-text-fill-color", self.fill, inks[0])
        if "text" in (style.get("background-clip"), style.get("-webkit-background-clip")):
            fill, (papers, filtered_papers) = papers[0], around
        scale = (length(style.get("zoom"), whole=1) or 1) * (transformed(style, font_size)[0] if boxed else 1)
        visibility = style.get("visibility")
        return Appearance(
            inks,
            fill,
            self._halo(style, inks[0]),
            papers,
            filters,
            filtered_papers,
            around if tag == "table" else self.beyond,
            self.opacity * _opacity(style),
            font_size,
            self.scale * min(scale, 1),
            visibility in ("visible", "initial") or (self.visible and visibility not in ("hidden", "collapse")),
            wikitable,
        )

    def _inks(
        self, tag: str | None, style: Mapping[str, str], attributes: Mapping[str, str | None]
    ) -> tuple[Color, ...]:
        attribute = {"font": "color", "body": "text"}.get(tag or "")
        value = style.get("color") or _legacy(attributes.get(attribute) if attribute else None)
        if value in _INHERITS:
            return self.inks
        if value == "initial":
            return (BLACK,)
        unstated = _LINK if tag == "a" else (BLACK,) if tag == "mark" else self.inks
        return colors(value, self.inks[0])[:1] or unstated

    def _halo(self, style: Mapping[str, str], ink: Color) -> Color | None:
        shadow, stroke = style.get("text-shadow"), style.get("-webkit-text-stroke", "")
        if any(_without_colors(stroke)):
            return (*colors(stroke, ink), ink)[0]
        if shadow is None or shadow in _INHERITS:
            return self.halo
        sizes = _without_colors(shadow)
        return (*colors(shadow, ink), ink)[0] if sizes and max(map(abs, sizes)) <= 2 else None

    def _font_size(self, tag: str | None, style: Mapping[str, str]) -> float:
        size = self.font_size * (0.83 if tag in ("small", "sup", "sub") else 1)
        for name, value in style.items():
            if name == "font" and (stated := _SIZE_IN_FONT.search(calculated(value, size, size))):
                name, value = "font-size", stated[1]
            if name == "font-size":
                found = _SIZES.get(value) or length(value, self.font_size, self.font_size)
                size = self.font_size * (0.83 if value == "smaller" else 1) if found is None else found
        adjusted = length(style.get("font-size-adjust"))
        return size * (1 if adjusted is None else min(2 * adjusted, 1))


def _backgrounds(
    tag: str | None, style: Mapping[str, str], attributes: Mapping[str, str | None], ink: Color, wikitable: bool
) -> list[tuple[Color, ...]]:
    """The colours of each layer, from the lowest."""
    takes_bgcolor = tag in ("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th")
    of_look = {"table": WHITE, "th": _WIKITABLE_HEADER}.get(tag or "") if wikitable else None
    default = _MARK if tag == "mark" else of_look
    color = colors(_legacy(attributes.get("bgcolor") if takes_bgcolor else None)) or ((default,) if default else ())
    gradient: tuple[Color, ...] = ()
    for name, value in style.items():
        if name == "background":
            color, gradient = ((), colors(value, ink)) if "gradient(" in value else (colors(value, ink)[-1:], ())
        elif name == "background-color":
            color = colors(value, ink)[:1]
        elif name == "background-image":
            gradient = colors(value, ink)
    shadow = style.get("box-shadow", "")
    flood = colors(shadow, ink)[:1] if "inset" in shadow and max(_without_colors(shadow), default=0) >= 12 else ()
    return list(filter(None, (color, gradient, flood)))


def _painted(layers: list[tuple[Color, ...]], papers: tuple[Color, ...], filters: str = "") -> tuple[Color, ...]:
    for layer in layers:
        papers = tuple(dict.fromkeys(over(filtered(top, filters), paper) for top in layer for paper in papers))[:8]
    return papers


def _own(style: Mapping[str, str], name: str, inherited: Color | None, ink: Color) -> Color | None:
    if (value := style.get(name, "inherit")) in ("initial", "currentcolor"):
        return None
    return next(iter(colors(value, ink)), inherited)


def _opacity(style: Mapping[str, str]) -> float:
    opacity = 1.0
    filters = functions(style.get("filter", ""))
    for value in (style.get("opacity"), *(amount for name, amount in filters if name == "opacity")):
        stated = length(value, whole=1)
        opacity *= 1 if stated is None else min(max(stated, 0), 1)
    return opacity


def _legacy(attribute: str | None) -> str:
    """An attribute may leave the `#` off a colour."""
    value = (attribute or "").strip().lower()
    return f"#{value}" if _BARE_HEX.fullmatch(value) else value


def _without_colors(value: str) -> list[float]:
    return lengths(_FUNCTION.sub("", calculated(value)))
