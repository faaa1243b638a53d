"""Refusing HTML before it is parsed, which takes quadratic time in the depth of elements and in a tag's attributes."""

import re

from tablet.tables.model import TableError

MAX_HTML_CHARACTERS = 50_000_000
MAX_NESTING = 256
MAX_ATTRIBUTES = 1_000

_HARMLESS_LENGTH = 50_000
_CROWDED_TAG = re.compile(
    rf"""<[a-z][^\s/<>]*+(?:[\s/]++(?:[^\s/<>"']++|"[^"]*+"|'[^']*+')++){{{MAX_ATTRIBUTES + 1}}}"""
)
_TAG = re.compile(r"<(/?)([a-z][a-z0-9:-]*+)[^<>]*?(/?)>")
_SCRIPT = re.compile(r"<script[\s>](?:[^<]++|<(?!/script))*+(?:</script>)?")
_ROW = re.compile(r"<tr[ >]")
# These have no content, or cannot hold another of their kind.
_FLAT = frozenset(
    {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
    | {"a", "caption", "colgroup", "option", "p", "thead", "tbody", "tfoot"}
)
_INLINE = frozenset({"span", "b", "i", "u", "s", "em", "strong", "small", "big", "font", "sup", "sub", "code", "abbr"})
_SIBLINGS = {"dt": "dd", "rp": "rt"}


def check_markup(html: str) -> None:
    if len(html) > MAX_HTML_CHARACTERS:
        raise TableError(f"The HTML has {len(html):,} characters; the limit is {MAX_HTML_CHARACTERS:,}.")
    tags = _SCRIPT.sub("", html.lower())
    if len(tags) > _HARMLESS_LENGTH and _CROWDED_TAG.search(tags):
        raise TableError(f"One of its tags has more attributes than the limit of {MAX_ATTRIBUTES:,}.")
    if tags.count("<") > MAX_NESTING and not _is_one_shallow_table(tags):
        _check_nesting(tags)


def _is_one_shallow_table(html: str) -> bool:
    """A row ends whatever the one before it left open, so its tags bound the depth."""
    end = html.find("</table")
    if html.rfind("<table") != 0 or (end >= 0 and html.count("<", end) > 1):
        return False
    return all(row.count("<") <= MAX_NESTING for row in _ROW.split(html))


def _check_nesting(html: str) -> None:
    opened: list[str] = []
    for tag in _TAG.finditer(html):
        name = _SIBLINGS.get(tag[2], tag[2])
        if name in ("td", "th", "tr"):
            while "table" in opened and opened[-1] != "table":
                opened.pop()
        elif name in _FLAT or (tag[3] and not {"svg", "math"}.isdisjoint((name, *opened))):
            continue
        elif tag[1]:
            _end(opened, name, through_blocks=name not in _INLINE)
        else:
            if name in ("li", "dd") or (name == "rt" and "ruby" in opened):
                _end(opened, name, through_blocks=False)
            opened.append(name)
            if len(opened) > MAX_NESTING:
                raise TableError(f"The HTML nests elements deeper than the limit of {MAX_NESTING}.")


def _end(opened: list[str], name: str, through_blocks: bool) -> None:
    """End the innermost element of that name, with all that was left open in it."""
    for place in reversed(range(len(opened))):
        if opened[place] == name:
            del opened[place:]
            return
        if not through_blocks and opened[place] not in _INLINE:
            return
