"""Reading the lengths and colours in CSS values."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import tinycss2
from tinycss2.color5 import parse_color

Color = tuple[float, float, float, float]
"""Red, green and blue from 0 to 255, and alpha from 0 to 1."""

WHITE: Color = (255, 255, 255, 1)
BLACK: Color = (0, 0, 0, 1)
SCREEN_WIDTH = 1280

_NUMBER = re.compile(r"(?<![\w#.])([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([a-z%]*)")
_FUNCTION = re.compile(r"([a-z3-]+)\(([^()]*)\)")
_INNERMOST_SUM = re.compile(r"(?<![\w-])((?:-webkit-)?calc|min|max|clamp|)\(([^()]*)\)")
_ENVIRONMENT = re.compile(r"\benv\([^(),]*(?:,([^()]*))?\)")
_MAX_BRACKETS = 16
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945}
_PIXELS |= {
    f"{screen}{side}": SCREEN_WIDTH / 100 if side in ("w", "i", "max") else 7.2
    for screen in ("v", "dv", "sv", "lv", "cq")
    for side in ("w", "i", "max", "h", "b", "min")
}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5, "lh": 1.2, "cap": 0.7, "ic": 1}
_PIXELS |= {f"r{unit}": 16 * share for unit, share in _EMS.items()}
_DEGREES = {"deg": 1, "turn": 360, "grad": 0.9, "rad": 180 / math.pi}
_XYZ_TO_LINEAR_RGB = ((3.2406, -1.5372, -0.4986), (-0.9689, 1.8758, 0.0415), (0.0557, -0.2040, 1.0570))
_D50_TO_D65 = (0.9857, 1, 1.3196)
_SYSTEM_COLORS = {
    **dict.fromkeys(("canvas", "window", "field", "highlighttext", "buttonface"), WHITE),
    **dict.fromkeys(("canvastext", "windowtext", "fieldtext", "buttontext"), BLACK),
}


def lengths(value: str, em: float = 16, whole: float | None = None) -> list[float]:
    """Each length in pixels, angle in degrees and plain number. A percentage counts only where the `whole` is known."""
    scales, found = _scales(em, whole), _NUMBER.findall(calculated(value, em, whole))
    return [float(number) * scales[unit] for number, unit in found if unit in scales]


def length(value: str | None, em: float = 16, whole: float | None = None) -> float | None:
    """Of several, the largest."""
    return max(lengths(value or "", em, whole), key=abs, default=None)


def functions(value: str, em: float = 16, whole: float | None = None) -> list[tuple[str, str]]:
    """The name and the arguments of each, as in a transform or a filter."""
    return _FUNCTION.findall(calculated(value, em, whole))


def calculated(value: str, em: float = 16, whole: float | None = None) -> str:
    """With the result in place of each `calc()`, `min()`, `max()` and `clamp()` that holds plain arithmetic."""
    if "(" not in value:
        return value
    scales = _scales(em, SCREEN_WIDTH if whole is None else whole)
    value = _ENVIRONMENT.sub(lambda use: use[1] or "0px", value)  # A desktop screen has no notch.
    for _ in range(_MAX_BRACKETS):
        if value == (value := _INNERMOST_SUM.sub(lambda found: _result(found, scales), value)):
            break
    return value


@lru_cache(maxsize=4096)
def colors(value: str, current: Color = BLACK) -> tuple[Color, ...]:
    """The colours in a value, with those of its gradients."""
    return tuple(_colors(tinycss2.parse_component_value_list(calculated(value), skip_comments=True), current))


def over(top: Color, bottom: Color) -> Color:
    """A colour painted on an opaque one."""
    red, green, blue = (above * top[3] + below * (1 - top[3]) for above, below in zip(top[:3], bottom, strict=False))
    return red, green, blue, 1


def stands_out(ink: Color, paper: Color, opacity: float = 1) -> bool:
    """Whether a reader can make out text. `#e0e0e0` on white still does; the eye needs more between dark shades."""
    painted = over(ink, paper)
    difference = max(abs(above - below) for above, below in zip(painted[:3], paper, strict=False))
    return difference * opacity > (52 if max(*painted, *paper) < 96 else 30)


def to_hex(color: Color) -> str:
    return f"#{bytes(round(channel) for channel in color[:3]).hex()}"


@lru_cache(maxsize=256)
def _scales(em: float, whole: float | None) -> Mapping[str, float]:
    relative = {unit: em * share for unit, share in _EMS.items()} | ({} if whole is None else {"%": whole / 100})
    return {**_PIXELS, **_DEGREES, **relative}


def _result(function: re.Match[str], scales: Mapping[str, float]) -> str:
    """In the unit of its terms if they have but one, so that a percentage stays one."""
    units = {unit for _, unit in _NUMBER.findall(function[2]) if unit}
    unit = "".join(units) if len(units) < 2 else "deg" if units <= _DEGREES.keys() else "px"

    def factor(text: str) -> float:
        if not (found := _NUMBER.fullmatch(text.strip())):
            raise ValueError("not a number")
        return float(found[1]) * (1 if found[2] == unit else scales[found[2]])

    def term(text: str) -> float:
        quotients = (list(map(factor, part.split("/"))) for part in text.split("*"))
        return math.prod(first / math.prod(rest) for first, *rest in quotients)

    def total(text: str) -> float:
        return sum(map(term, re.split(r"\s\+\s", re.sub(r"\s-\s", " + -1*", text))))

    try:
        first, *others = map(total, function[2].split(","))
        result = min([first, *others]) if function[1] == "min" else max([first, *others])
        result = max(first, min(others)) if function[1] == "clamp" else result
    except (ArithmeticError, KeyError, ValueError):
        return function[0]
    # Minified CSS has no space after a bracket.
    return f"{result:.9f}{unit} " if math.isfinite(result) else function[0]


def _colors(tokens: list[Any], current: Color) -> Iterator[Color]:
    for token in tokens:
        try:
            color = parse_color(token)
        except (ValueError, IndexError):  # An empty `color()` or `light-dark()`.
            continue
        if color == "currentcolor":
            yield current
        elif color is not None:
            yield _rgba(color)
        elif token.type == "ident" and token.lower_value in _SYSTEM_COLORS:
            yield _SYSTEM_COLORS[token.lower_value]
        elif token.type == "function" and token.lower_name == "color-mix":
            yield from _mixed(token.arguments, current)
        elif token.type == "function" and tinycss2.serialize(token.arguments).lower().split()[:1] == ["from"]:
            yield _relative(token, current)
        elif token.type == "function":
            yield from _colors(token.arguments, current)


def _relative(function: Any, current: Color) -> Color:
    """Such as `rgb(from red r g b / 50%)`. One that changes a channel is taken for transparent."""
    _, *parts = (token for token in function.arguments if token.type != "whitespace")
    channels, _, stated = " ".join(token.serialize() for token in parts[1:]).lower().partition("/")
    red, green, blue, alpha = next(_colors(parts[:1], current), BLACK)
    share = alpha if stated.strip() in ("", "alpha") else length(stated, whole=1) if "(" not in stated else 0
    kept = channels.replace(" ", "") == function.lower_name.removeprefix("ok")[:3]
    return red, green, blue, min(max(share or 0, 0), 1) * kept


def _mixed(arguments: list[Any], current: Color) -> Iterator[Color]:
    if len(pair := list(_colors(arguments, current))) == 2:
        _, *parts = tinycss2.serialize([token for token in arguments if token.type in ("percentage", "literal")]).split(
            ","
        )
        first, second = (length(part, whole=1) for part in [*parts, "", ""][:2])
        share = first if first is not None else 0.5 if second is None else 1 - second
        weights = pair[0][3] * share, pair[1][3] * (1 - share)
        alpha = sum(weights)
        red, green, blue = (
            (a * weights[0] + b * weights[1]) / (alpha or 1) for a, b in zip(pair[0][:3], pair[1], strict=False)
        )
        yield red, green, blue, alpha


def _rgba(color: Any) -> Color:
    """Wide gamuts are taken for sRGB, which is near enough to tell text from its background."""
    if color.space in ("lab", "lch", "oklab", "oklch"):
        xyz = color.to("xyz-d65" if color.space[0] == "o" else "xyz-d50").coordinates
        xyz = xyz if color.space[0] == "o" else [a * b for a, b in zip(xyz, _D50_TO_D65, strict=True)]
        linear = (sum(a * b for a, b in zip(row, xyz, strict=True)) for row in _XYZ_TO_LINEAR_RGB)
        channels = [max(channel, 0) ** (1 / 2.2) for channel in linear]
    else:
        channels = (color.to("srgb") if color.space in ("hsl", "hwb") else color).coordinates
    red, green, blue = (255 * min(max(channel or 0, 0), 1) for channel in [*channels, 0, 0, 0][:3])
    return red, green, blue, color.alpha
