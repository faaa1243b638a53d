"""Reducing a table's markup to what a browser shows, with rows and cells in the order shown.

Whatever could make the image disagree with the markup is removed here, so that reading needs no layout engine.
"""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tablet.tables.css import (
    Declaration,
    drop_properties,
    inherit_from_page,
    parse_style,
    style_of,
    write_style,
)
from tablet.tables.markup_limits import check_markup
from tablet.tables.model import Cell, Entry, check_size, place_cells
from tablet.tables.stylesheets import inline_stylesheets

_SECTIONS = ("thead", "tbody", "tfoot")
_NEVER_SHOWN = (
    *("script", "iframe", "frame", "object", "embed", "link", "meta", "base", "noscript", "noembed", "noframes"),
    *("template", "audio", "video", "style", "title", "datalist", "rp", "dialog", "animate", "set", "plaintext"),
)
_MAYBE_HIDDEN = "[hidden], [popover], .sortkey, .sr-only, [style*=none i], [style*=visibility i], [style*=absolute i]"
_MAYBE_OUT_OF_GRID = "[style*=display i], [style*=float i], [style*=position i], [style*=visibility i]"
_FAR_LEFT = re.compile(r"-(\d{4,}px|\d{3,}r?em)")
_ACTIVE_URL = re.compile(r"(?:javascript|vbscript):|data:(?!image/)")
_IGNORED_IN_URLS = dict.fromkeys(range(0x21))
_URL_ATTRIBUTES = ("href", "xlink:href", "src", "action", "formaction", "background")
# Serialised attributes have one spelling, so a search of the markup spares most tables a visit to every element.
_MAYBE_ACTIVE = re.compile(rf' (?:on[^ =>]*=|(?:{"|".join(_URL_ATTRIBUTES)})="(?![/#]|http))')
_COLLAPSED = ("visibility", "collapse")
_SPAN = re.compile(r"[ \t\n\f\r]*\+?0*([0-9]{1,9})")


def parse_document(html: str, prepare: Callable[[LexborHTMLParser], None] | None = None) -> LexborHTMLParser:
    """The document with its stylesheets inlined, including any that `prepare` adds."""
    check_markup(html)
    document = LexborHTMLParser(f"<!doctype html>{html}")
    if prepare:
        prepare(document)
    inline_stylesheets(document)
    return document


def clean_table(document: LexborHTMLParser, table: LexborNode) -> None:
    """The table itself is shown even if its page hides it, as on a tab that is not selected."""
    inherit_from_page(table)
    _show(table)
    remove_hidden(table)
    for node in table.css(f":is(thead, tbody, tfoot, tr, td, th, col, colgroup, caption):is({_MAYBE_OUT_OF_GRID})"):
        _keep_in_grid(node)
    for node in table.css("details"):
        node.attrs["open"] = ""
    # Every parse eats one line break after these tags, so markup that has any would change each time it is cleaned.
    for node in table.css("pre, textarea"):
        if (first := node.first_child) is not None and (text := first.text_content or "").startswith("\n"):
            first.insert_after(text.lstrip("\n"))
            first.decompose()
    _order_sections(document, table)
    if any(map(_column_style, table.css("col, colgroup"))):
        for inner in reversed(table.css("table:has(> colgroup)")):
            _apply_columns(inner)
    if table.css_first("[rowspan]") and table.css_first("[colspan]"):
        _shorten_overlaps(table)


def remove_hidden(root: LexborNode) -> None:
    """Remove what is active or absent from the screen. An element that is merely invisible still takes its room."""
    # Innermost first, and `:is` lists a node once, however many of the selectors match it.
    for node in reversed(root.css(f":is({', '.join(_NEVER_SHOWN)}, {_MAYBE_HIDDEN})")):
        if node.mem_id != root.mem_id and (node.tag in _NEVER_SHOWN or is_hidden(node)):
            node.decompose()


def serialise(table: LexborNode) -> str:
    """The table's markup without event handlers and script URLs."""
    html = table.html or ""
    if not _MAYBE_ACTIVE.search(html):
        return html
    for node in table.traverse():
        for name, value in node.attributes.items():
            url = (value or "").translate(_IGNORED_IN_URLS).lower() if name in _URL_ATTRIBUTES else ""
            if name.startswith("on") or _ACTIVE_URL.match(url):
                del node.attrs[name]
    return table.html or ""


def children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]


def own_rows(table: LexborNode) -> Iterator[tuple[LexborNode, int]]:
    """Each row that is not a nested table's, and how many rows its section has from there on."""
    for section in children(table, *_SECTIONS):
        rows = children(section, "tr")
        yield from zip(rows, range(len(rows), 0, -1), strict=True)


def own_cells(table: LexborNode) -> list[LexborNode]:
    return [cell for row, _ in own_rows(table) for cell in children(row, "td", "th")]


def placed_cells(table: LexborNode) -> list[tuple[LexborNode, Cell]]:
    """Each own cell with its position and spans, but not its text."""
    rows = [(children(row, "td", "th"), left) for row, left in own_rows(table)]
    entries = ([Entry("", *spans(cell, left)) if cell.attributes else "" for cell in cells] for cells, left in rows)
    return list(zip((cell for cells, _ in rows for cell in cells), place_cells(entries), strict=True))


def spans(cell: LexborNode, rows_left: int) -> tuple[int, int]:
    """A rowspan ends with its section, and 0 means "to the end of it"."""
    rows, columns = (_SPAN.match(cell.attrs.get(name) or "") for name in ("rowspan", "colspan"))
    return (
        min(int(rows[1]) or rows_left, rows_left) if rows else 1,
        min(int(columns[1]) or 1, 1000) if columns else 1,
    )


def is_hidden(node: LexborNode) -> bool:
    attributes, style = node.attrs, style_of(node)
    classes = (attributes.get("class") or "").split()
    for_screen_readers = style.get("position") == "absolute" and bool(
        style.get("clip", "auto") != "auto"
        or style.get("clip-path") == "inset(50%)"
        or _FAR_LEFT.match(style.get("left", ""))
    )
    return (
        style.get("display") == "none"
        or "hidden" in attributes
        or "popover" in attributes
        or "sortkey" in classes
        or "sr-only" in classes
        or for_screen_readers
        # An invisible row is a band that nobody could count.
        or (style.get("visibility") in ("hidden", "collapse") and node.tag in ("tr", *_SECTIONS))
    )


def _show(table: LexborNode) -> None:
    if not (attributes := table.attributes):
        return
    if style_of(table).get("position") in ("absolute", "fixed"):  # Its margins only offset where it was placed.
        drop_properties(table, ("margin", "margin-left", "margin-top"))
    drop_properties(table, ("display", "visibility", "opacity", "position"))
    for name in attributes.keys() & {"hidden", "popover"}:
        del table.attrs[name]
    if is_hidden(table):
        del table.attrs["class"]


def _keep_in_grid(part: LexborNode) -> None:
    """CSS can lay rows and cells out as blocks, where they no longer form the grid that their markup describes."""
    drop_properties(part, ("display", "float"))
    if style_of(part).get("position") != "relative":
        drop_properties(part, ("position",))


def _column_style(column: LexborNode) -> list[Declaration]:
    """What a `col` or a `colgroup` does to the text in its cells: it collapses them, or lies behind them."""
    color = [Declaration("background-color", bgcolor)] if (bgcolor := column.attrs.get("bgcolor")) else []
    own = parse_style(column.attrs.get("style") or "")
    return color + [item for item in own if item.name.startswith("background") or item[:2] == _COLLAPSED]


def _apply_columns(table: LexborNode) -> None:
    """Move those styles to the cells, so that a cell's text can be judged from its ancestors alone."""
    styles: list[list[Declaration]] = []
    for group in children(table, "colgroup"):
        for column in (columns := children(group, "col")) or [group]:
            count = _SPAN.match(column.attrs.get("span") or "")
            style = _column_style(column) or (_column_style(group) if columns else [])
            styles += [style] * min(max(int(count[1]), 1) if count else 1, 1000)
            if any(item[:2] == _COLLAPSED for item in style):
                column.attrs["hidden"] = ""
        check_size(1, len(styles))
    for node, cell in placed_cells(table):
        spanned = styles[cell.column : cell.column + cell.column_span]
        collapsed = sum(any(item[:2] == _COLLAPSED for item in style) for style in spanned)
        row = node.parent or table
        if collapsed == cell.column_span:
            node.decompose()
        elif collapsed:
            node.attrs["colspan"] = str(cell.column_span - collapsed)
        elif spanned and not any(map(has_background, (node, row, row.parent or table))):
            write_style(node, [*spanned[0], *parse_style(node.attrs.get("style") or "")])
    for column in reversed(table.css(":is(col, colgroup)[hidden]")):
        column.decompose()


def has_background(node: LexborNode) -> bool:
    return "bgcolor" in node.attrs or any(name.startswith("background") for name in style_of(node))


def _order_sections(document: LexborHTMLParser, table: LexborNode) -> None:
    """A browser draws the first `thead` on top, the first `tfoot` last, and any others as bodies."""
    for tag in ("thead", "tfoot"):
        if not (sections := children(table, tag)):
            continue
        for extra in sections[1:]:
            body = document.create_node("tbody")
            for name, value in extra.attributes.items():
                body.attrs[name] = value
            for row in children(extra, "tr"):
                body.insert_child(row, move=True)
            extra.replace_with(body, move=True)
        ordered = children(table, *_SECTIONS)
        if tag == "thead" and ordered[0].tag != tag:
            ordered[0].insert_before(sections[0], move=True)
        elif tag == "tfoot" and ordered[-1].tag != tag:
            ordered[-1].insert_after(sections[0], move=True)


def _shorten_overlaps(table: LexborNode) -> None:
    """A browser draws a colspan right across a cell that reaches down from above. Here it ends at that cell."""
    for node, cell in placed_cells(table):
        if "colspan" in node.attrs and cell.column_span != spans(node, 1)[1]:
            node.attrs["colspan"] = str(cell.column_span)
