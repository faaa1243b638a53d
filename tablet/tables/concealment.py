"""Styles that keep a whole box from a reader, whatever its colours: clipping, moving away, shrinking, blurring.

A doubtful value counts as hiding: text that is missed can be put back, and text that is published cannot.
"""

import math
import re
from collections.abc import Iterable, Mapping

from selectolax.lexbor import LexborNode

from tablet.tables.appearance import MIN_FONT_PIXELS
from tablet.tables.cell_text import is_box
from tablet.tables.css import style_of
from tablet.tables.css_values import SCREEN_WIDTH, calculated, colors, functions, length, lengths
from tablet.tables.effects import transformed

Style = Mapping[str, str]

_CELLS = ("td", "th")
_NONE = ("none", "auto", "normal", "initial", "unset", "inherit", "revert")
_CAN_HIDE = re.compile(
    r"opacity|color|font(?:-size)?|zoom|filter|transform|translate|rotate|scale|clip-path|text-indent|letter-spacing"
    r"|margin.*|left|right|top|bottom|inset.*"
)
_SIZES = tuple(most + size for most in ("", "max-") for size in ("width", "height", "inline-size", "block-size"))
_UNSOLVED = re.compile(
    r"(?<![\w-])(?:calc|min|max|clamp|round|mod|rem|abs|sign|a?(?:sin|cos|tan2?)|pow|sqrt|hypot|log|exp|attr|if|progress"
    r"|sibling-\w+)\("
)
_PLACEHOLDER_FONT = re.compile(r"redacted|flow (?:block|circular|rounded)|blokk|adobe ?blank|text-security")
_STAMP = re.compile(r"\[?(?:redacted|confidential|hidden|removed|withheld)\]?", re.IGNORECASE)
_FAR = 100
_LETTER_EMS = 0.45
"""Narrower than the average letter of common fonts, so that no word is cut that shows."""


def is_out_of_sight(tag: str | None, style: Style, em: float) -> bool:
    """It is clipped away, off the screen, too small or behind its parent, or only a browser could tell."""
    boxed, placed = is_box(tag, style), style.get("position", "static") != "static"
    mask, clip = f"{style.get('mask', '')} {style.get('mask-image', '')}", style.get("clip-path", "none")
    margins = (value for name in style if name[:6] == "margin" for value in lengths(style[name], em))
    centred = placed and "50%" in (style.get("left"), style.get("top"))
    return (
        any(_is_unsolved(style[name]) for name in style if _CAN_HIDE.fullmatch(name))
        or _clips_all(clip, em)
        # Inline text is as high as its own font, however large the text inside it is.
        or (clip not in _NONE and not boxed and em < MIN_FONT_PIXELS)
        or (style.get("display", "").startswith("table-column") and tag not in ("col", "colgroup"))
        or ("(" in mask and not any(color[3] > 0.5 for color in colors(mask)))
        or style.get("mix-blend-mode", "normal") not in (*_NONE, "multiply", "darken")
        or style.get("mso-hide") == "all"
        or (placed and _is_placed_away(style, em))
        or min(margins, default=0) <= -(SCREEN_WIDTH if centred else 3 * _FAR)
        or (boxed and (style.get("content-visibility") == "hidden" or _is_transformed_away(style, em)))
        or (boxed and _is_indented_away(style, em))
        or (boxed and _is_closed(tag, style, em))
    )


def is_obscured(style: Style, em: float) -> bool:
    """A reader sees that there is text, but not what it says."""
    filters = {name: length(value or "1", em, 1) for name, value in functions(style.get("filter", ""), em)}
    blur, brightness = filters.get("blur"), filters.get("brightness")
    filled = any(color[3] for color in colors(style.get("background") or style.get("background-color", "")))
    decoration = f"{style.get('text-decoration', '')} {style.get('text-decoration-line', '')}"
    thickness = lengths(re.sub(r"\(.*?\)", "", f"{decoration} {style.get('text-decoration-thickness', '')}"), em, em)
    return (
        "url" in filters
        or (blur or 0) >= em / 8
        or (brightness is not None and filled and brightness < 0.15)
        or style.get("-webkit-text-security", "none") not in _NONE
        or bool(_PLACEHOLDER_FONT.match(style.get("font-family", "").strip("'\"")))
        or ("line-through" in decoration and max(thickness, default=0) >= 0.4 * em)
        or (length(style.get("letter-spacing"), em) or 0) <= -0.35 * em
        or ("outline" in style and (length(style.get("outline-offset"), em) or 0) <= -em / 3)
    )


def covered_by(node: LexborNode) -> LexborNode | None:
    """If this is an opaque box that is laid over text, the element that holds the text."""
    style = style_of(node)
    absolute = style.get("position") in ("absolute", "fixed")
    pulled = any(value <= -10 for name in style if name[:6] == "margin" for value in lengths(style[name], whole=100))
    fills = colors(style.get("background") or style.get("background-color", ""))
    opacity = length(style.get("opacity", "1"), whole=1) or 0
    opaque = node.tag == "img" or bool(fills and min(color[3] for color in fills) * opacity > 0.85)
    if not (opaque or "(" in style.get("backdrop-filter", "")) or _is_behind(style):
        return None
    # A label such as REDACTED starts where the text does, and a badge sits in the far corner.
    stretched = "inset" in style or ("left" in style if "right" in style else bool(node.text().strip()))
    width = length(style.get("width") or node.attrs.get("width"), whole=100)
    height = length(style.get("height") or node.attrs.get("height"), whole=20)
    if not (absolute or (pulled and not node.text().strip())) or style.get("visibility") == "hidden":
        return None
    if (width < 20 if width is not None else not stretched) or (height is not None and height < 8):
        return None
    holder = node.parent
    while absolute and holder is not None and holder.tag not in (*_CELLS, "caption", "table", "body", "html"):
        if style_of(holder).get("position", "static") != "static":
            break
        holder = holder.parent
    return holder


def may_black_out_table(boxes: Iterable[LexborNode]) -> bool:
    """Whether one of these boxes outside the tables may lie on one. Only a layout would tell which cells it covers."""
    frames: dict[tuple[int, bool], LexborNode] = {}
    for box in boxes:
        style = style_of(box)
        blank = style.get("position") == "absolute" and box.tag != "img" and not _STAMP.sub("", box.text().strip())
        if blank and (frame := covered_by(box)) is not None:
            fills = colors(style.get("background") or style.get("background-color", ""))
            frames[frame.mem_id, bool(fills) and all(max(color[:3]) < 40 for color in fills)] = frame
    # Pages place many boxes. One that redacts is black, or shares its frame with nothing but tables.
    for (_, black), frame in frames.items():
        tables = [table.text(strip=True) for table in frame.css("table")]
        if tables and (black or len(_STAMP.sub("", frame.text(strip=True))) <= sum(map(len, tables))):
            return True
    return False


def room(tag: str | None, style: Style, em: float) -> tuple[float, float] | None:
    """For a box that cuts off what does not fit: at most how many letters a line it shows, and how many lines."""
    if not is_box(tag, style) or not cuts_off(style):
        return None
    # A cell grows to hold its content, unless it has a greatest width.
    widths = ("max-width",) if tag in _CELLS else ("width", "max-width")
    heights = () if tag in _CELLS else ("height", "max-height")
    width, height = (
        min((length(style.get(name), em) or math.inf for name in names), default=math.inf)
        for names in (widths, heights)
    )
    lines = length(style.get("-webkit-line-clamp")) or (
        max(round(height / em / 1.15), 1) if height < math.inf else math.inf
    )
    return None if width == lines == math.inf else (width / em / _LETTER_EMS, lines)


def cuts_off(style: Style) -> bool:
    overflow = " ".join(style.get(name, "") for name in ("overflow", "overflow-x", "overflow-y", "contain"))
    return any(word in overflow for word in ("hidden", "clip", "paint", "strict"))


def _is_unsolved(value: str) -> bool:
    return bool(_UNSOLVED.search(calculated(value)))


def _is_behind(style: Style) -> bool:
    return (length(style.get("z-index")) or 0) < 0


def _is_closed(tag: str | None, style: Style, em: float) -> bool:
    clips = cuts_off(style) or any(style.get(name) in ("auto", "scroll") for name in ("overflow", "overflow-y"))
    if not clips or tag in ("table", "thead", "tbody", "tfoot", "tr", "html", "body"):
        return False
    # With an ellipsis, `max-width: 0` lets a cell take whatever width the others leave.
    if tag in _CELLS:
        names: tuple[str, ...] = () if "text-overflow" in style else ("max-width",)
    else:
        names = _SIZES
    sizes = [0 if _is_unsolved(style.get(name, "")) else length(style.get(name), em, SCREEN_WIDTH) for name in names]
    flat = tag not in _CELLS and "height" not in style and length(style.get("line-height"), em, em) == 0
    return flat or style.get("contain") == "strict" or any(size is not None and size <= 3 for size in sizes)


def _is_indented_away(style: Style, em: float) -> bool:
    indent = length(style.get("text-indent"), em, _FAR) or 0
    return indent <= -2 * _FAR or indent >= (_FAR if cuts_off(style) else SCREEN_WIDTH)


def _is_placed_away(style: Style, em: float) -> bool:
    if _is_behind(style):
        return True
    if style["position"] != "relative" and style.get("clip", "auto") != "auto":
        return True
    sides = [style[name] for name in style if name.startswith(("left", "right", "top", "bottom", "inset"))]
    before = -2 * _FAR if style["position"] == "relative" else -_FAR

    def is_away(whole: float) -> bool:
        offsets = (offset for side in sides for offset in lengths(side.replace("vh", "vw"), em, whole))
        return any(offset <= before or offset >= SCREEN_WIDTH for offset in offsets)

    # A percentage is of the screen for a fixed box, and of anything from a cell to the screen for any other.
    return is_away(SCREEN_WIDTH) and (style["position"] == "fixed" or is_away(_FAR))


def _clips_all(path: str, em: float) -> bool:
    """Only a shape that rounds or trims the edges of a box leaves its text alone."""
    if path in _NONE or not (shapes := functions(path, em, _FAR)):
        return path.startswith("url")
    shape, arguments = shapes[0]
    sizes = lengths(re.split(r"\b(?:round|at)\b", arguments)[0], em, _FAR)
    if shape == "inset":
        return max(sizes, default=0) > 10
    if shape in ("circle", "ellipse"):
        return min(sizes, default=_FAR) < 40
    return shape != "polygon" or min(max(sizes[::2], default=0), max(sizes[1::2], default=0)) < 90


def _is_transformed_away(style: Style, em: float) -> bool:
    scale, *moves = transformed(style, em)
    return (scale < 1 and em * scale < MIN_FONT_PIXELS) or not all(-2 * _FAR < move < SCREEN_WIDTH for move in moves)
