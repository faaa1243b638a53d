"""What a `transform` does to a box, and a `filter` to a colour. Each is worked out whole, since steps add up."""

import math
import re
from collections.abc import Mapping
from functools import reduce

from tablet.tables.css_values import Color, functions, length, lengths

Matrix = list[list[float]]
"""Four rows of four, as in CSS Transforms 2."""

_AXES = {"x": [1.0, 0, 0], "y": [0.0, 1, 0], "z": [0.0, 0, 1]}
_STEP = re.compile(r"(translate|scale|rotate|skew)([xyz]?)(?:3d)?")
_BOX = 100
"""Pixels, for a move by a percentage."""
_MAX_STRETCH = 50
"""Beyond it, no screen holds a word."""


def transformed(style: Mapping[str, str], em: float) -> tuple[float, float, float]:
    """The share of its size that text keeps in the direction that shrinks most, and its move across and down."""
    own = [(name, style[name]) for name in ("translate", "rotate", "scale") if style.get(name, "none") != "none"]
    if not (steps := own + functions(style.get("transform", ""), em, _BOX)):
        return 1, 0, 0
    x, y, *_ = *lengths(style.get("transform-origin", ""), em, 0), 0, 0
    try:
        matrices = [_matrix({(0, 3): x, (1, 3): y}), *(_step(*step, em) for step in steps)]
        (a, c, _, across), (b, d, _, down), (_, _, facing, _), (*_, depth) = reduce(
            _product, [*matrices, _matrix({(0, 3): -x, (1, 3): -y})]
        )
        stretch = (math.hypot(a + d, b - c) + math.hypot(a - d, b + c)) / 2
        turned_away = facing < 0 and "hidden" in (style.get(f"{by}backface-visibility") for by in ("", "-webkit-"))
        if turned_away or not 0 < stretch < _MAX_STRETCH * depth:
            return 0, 0, 0
        return round(abs(a * d - b * c) / stretch / depth, 6), across / depth, down / depth
    except (ArithmeticError, ValueError):
        return 0, 0, 0


def filtered(color: Color, filters: str) -> Color:
    """A change of hue is taken for its loss: the text must differ from its background in lightness."""
    red, green, blue, alpha = color
    for name, argument in functions(filters):
        amount = 1 if (stated := length(argument, whole=1)) is None else max(stated, 0)
        share, grey = min(amount, 1), 0.2126 * red + 0.7152 * green + 0.0722 * blue
        # Each stretches the levels about a fixed one.
        slope, fixed = {
            **{"brightness": (amount, 0.0), "contrast": (amount, 127.5), "invert": (1 - 2 * share, 127.5)},
            **{"saturate": (amount, grey), "grayscale": (1 - share, grey), "hue-rotate": (1 - share, grey)},
            "sepia": (1 - share, 1.2 * grey),
        }.get(name, (1, 0))
        red, green, blue = (min(max(fixed + slope * (level - fixed), 0), 255) for level in (red, green, blue))
    return red, green, blue, alpha


def _step(name: str, arguments: str, em: float) -> Matrix:
    """A function of `transform`, or the property of that name. One that the browser would refuse does nothing."""
    numbers = lengths(arguments, em, _BOX if name.startswith("translate") else 1)
    if name == "matrix" and len(numbers) == 6:
        return _matrix(dict(zip(((0, 0), (1, 0), (0, 1), (1, 1), (0, 3), (1, 3)), numbers, strict=True)))
    if name == "matrix3d" and len(numbers) == 16:
        return [numbers[row::4] for row in range(4)]
    if name == "perspective" and numbers:
        return _matrix({(3, 2): -1 / max(numbers[0], 1)})
    if not numbers or not (step := _STEP.fullmatch(name)):
        return _matrix({})
    kind, axis = step.groups()
    if kind == "rotate":
        named = _AXES.get(axis) or next(filter(None, map(_AXES.get, arguments.split())), _AXES["z"])
        return _rotation(numbers[:3] if len(numbers) == 4 else named, math.radians(numbers[-1]))
    if name == "scale" and len(numbers) == 1:
        numbers *= 2
    along = {"xyz".index(axis): numbers[0]} if axis else dict(enumerate(numbers[:3]))
    if kind == "skew":
        return _matrix({(n, 1 - n): math.tan(math.radians(angle)) for n, angle in along.items()})
    return _matrix({(n, n if kind == "scale" else 3): number for n, number in along.items()})


def _rotation(axis: list[float], angle: float) -> Matrix:
    """By Rodrigues' formula."""
    if not (size := math.hypot(*axis)):
        return _matrix({})
    x, y, z = unit = [part / size for part in axis]
    cos, sin, cross = math.cos(angle), math.sin(angle), ((0, -z, y), (z, 0, -x), (-y, x, 0))
    places = ((i, j) for i in range(3) for j in range(3))
    return _matrix({(i, j): cos * (i == j) + sin * cross[i][j] + (1 - cos) * unit[i] * unit[j] for i, j in places})


def _matrix(changes: Mapping[tuple[int, int], float]) -> Matrix:
    return [[changes.get((row, column), row == column) for column in range(4)] for row in range(4)]


def _product(first: Matrix, second: Matrix) -> Matrix:
    return [[sum(row[n] * second[n][column] for n in range(4)) for column in range(4)] for row in first]
