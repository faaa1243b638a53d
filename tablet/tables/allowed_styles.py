"""The styles that a user's table may publish: known properties whose values are numbers, colours and keywords."""

import re
from typing import Any

import tinycss2

from tablet.tables.css import Declaration, parse_style, style_text, style_values
from tablet.tables.css_values import colors

_PROPERTY = re.compile(
    r"(?:background|border|padding|margin|font|text-decoration|list-style|flex|inset)(?:-[a-z]+){0,3}"
    r"|(?:m(?:in|ax)-)?(?:width|height)|color|opacity|visibility|display|float|clear|position|left|right|top|bottom"
    r"|text-(?:align|indent|transform|shadow|orientation)|vertical-align|line-height|(?:letter|word)-spacing|white-space"
    r"|word-break|overflow-wrap|direction|unicode-bidi|writing-mode|transform(?:-origin)?|rotate|box-(?:shadow|sizing)"
    r"|table-layout|caption-side|empty-cells|(?:column-)?gap|align-items|justify-content|z-index|zoom"
    r"|fill|stroke|-webkit-(?:text-fill-color|text-stroke|background-clip)"
)
_KEYWORD = re.compile(
    r"inherit|initial|unset|revert|none|auto|normal|hidden|visible|collapse|separate|fixed|show|hide|both|to|at|in|srgb"
    r"|left|right|top|bottom|center|middle|start|end|justify|baseline|super|sub|text-(?:top|bottom)|text|stretch|inset"
    r"|solid|dashed|dotted|double|groove|ridge|outset|wavy|thin|medium|thick|underline|overline|line-through"
    r"|bold(?:er)?|lighter|italic|oblique|small-caps|(?:tabular|lining|oldstyle)-nums|(?:x{1,3}-)?(?:small|large)r?"
    r"|smaller|(?:upper|lower)(?:case|-alpha|-latin|-roman)|capitalize|disc|circle|square|decimal|inside|outside"
    r"|block|inline(?:-(?:block|flex|table))?|flex(?:-start|-end)?|grid|contents|list-item|table(?:-[a-z]{3,7}){0,2}"
    r"|row|column|(?:no)?wrap|pre(?:-wrap|-line)?|break-(?:all|word|spaces)|keep-all|anywhere|space-(?:between|around)"
    r"|static|relative|absolute|ltr|rtl|embed|isolate|plaintext|bidi-override|(?:vertical|sideways)-(?:rl|lr)|upright"
    r"|horizontal-tb|mixed|sideways|(?:min|max|fit)-content|(?:border|padding|content)-box|(?:no-)?repeat(?:-[xy])?"
    r"|scroll|cover|contain|-webkit-(?:left|right|center)|okl(?:ab|ch)|display-p3"
)
_FUNCTION = re.compile(
    r"rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch)|color(?:-mix)?|light-dark|calc|min|max|clamp|matrix"
    r"|(?:repeating-)?(?:linear|radial|conic)-gradient|(?:rotate|scale|translate|skew)[xy]?"
)
_UNIT = re.compile(r"p[xtc]|r?em|ex|ch|lh|in|[cm]m|v[wh]|deg|turn|rad")
_FONT = re.compile(
    r"(?:ui-)?(?:(?:sans-)?serif|monospace)|system-ui|cursive|inherit|arial(?: narrow| black)?|helvetica(?: neue)?"
    r"|times(?: new roman)?|courier(?: new)?|georgia|verdana|tahoma|calibri|cambria|carlito|caladea|consolas|segoe ui"
    r"|(?:liberation|dejavu|noto) (?:sans|serif|mono)(?: mono| cjk)?(?: [jkst][prc])?",
    re.IGNORECASE,
)
_BEFORE_FAMILY = re.compile(r"((?:[\w-]+\s+)*?[\d.]+[a-z%]+(?:\s*/\s*[\w.%]+)?)\s*(.*)", re.DOTALL | re.IGNORECASE)
_CLIPPING = ("hidden", "clip", "auto", "scroll")
_BARE_HEX = re.compile(r"[0-9a-f]{6}", re.IGNORECASE)


def allowed_style(style: str) -> str:
    declarations = (item._replace(value=_value(item)) for item in parse_style(style) if _PROPERTY.fullmatch(item.name))
    kept = [item for item in declarations if item.value]
    # The renderer makes room for the text of a box that scrolls. Unmarked, it would run over the next cell's.
    if any(style_values(style).get(f"overflow{axis}") in _CLIPPING for axis in ("", "-x", "-y")):
        kept.append(Declaration("overflow", "auto"))
    return style_text(kept)


def known_fonts(families: str) -> str:
    """Any other would not be found when the table is drawn."""
    return ",".join(name.strip() for name in families.split(",") if _FONT.fullmatch(name.strip().strip("'\"")))


def is_color(attribute: str) -> bool:
    return bool(_BARE_HEX.fullmatch(attribute) or (_plain(attribute) and colors(attribute.lower())))


def _value(declaration: Declaration) -> str:
    if declaration.name == "font-family":
        return known_fonts(declaration.value)
    if declaration.name == "font" and (parts := _BEFORE_FAMILY.fullmatch(declaration.value)):
        return f"{start} {known_fonts(parts[2]) or 'sans-serif'}" if (start := _plain(parts[1])) else ""
    return _plain(declaration.value)


def _plain(value: str) -> str:
    """Without comments and pictures; empty if anything else in it is unknown."""
    tokens = tinycss2.parse_component_value_list(value, skip_comments=True)
    kept = [token for token in tokens if token.type != "url" and getattr(token, "lower_name", "") != "url"]
    return str(tinycss2.serialize(kept)).strip() if all(map(_is_known, kept)) else ""


def _is_known(token: Any) -> bool:
    if token.type == "function":
        return bool(_FUNCTION.fullmatch(token.lower_name)) and all(map(_is_known, token.arguments))
    if token.type == "dimension":
        return bool(_UNIT.fullmatch(token.lower_unit))
    if token.type in ("ident", "hash"):
        return bool(_KEYWORD.fullmatch(token.value.lower()) or colors(token.serialize()))
    return token.type in ("number", "percentage", "literal", "whitespace")
