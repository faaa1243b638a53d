"""The tables of a user's HTML, each reduced to what its reader sees."""

import logging
import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from tablet.tables.allow_list import keep_allowed
from tablet.tables.appearance import MIN_FONT_PIXELS
from tablet.tables.cell_text import BAR, PLAIN, TextStyle, style_inside
from tablet.tables.cleaning import (
    children,
    clean_table,
    has_background,
    is_hidden,
    parse_document,
    placed_cells,
)
from tablet.tables.concealment import is_obscured, is_out_of_sight, may_black_out_table
from tablet.tables.css import Declaration, parse_style, resolve_variables, style_of, write_style
from tablet.tables.css_values import WHITE, stands_out, to_hex
from tablet.tables.linked import bring_in_linked
from tablet.tables.model import MAX_GRID_POSITIONS, TableError
from tablet.tables.unseen import remove_loose_parts, remove_unseen, settle_controls

_CELL = re.compile(r"<t[dh]\b", re.IGNORECASE)
_DOCTYPE = re.compile("<!doctype", re.IGNORECASE)
_BARE_COLOR = re.compile(r"(color\s*:\s*)(?=[0-9a-f]{6}\b)", re.IGNORECASE)
_CHARSET = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE)

logger = logging.getLogger(__name__)


def declared_encoding(page: bytes) -> str | None:
    """The encoding that a page names, as a browser understands it: `latin1` is Windows-1252."""
    named = _CHARSET.search(page, 0, 4096)
    encoding = webencodings.lookup(named[1].decode()) if named else None
    return encoding.codec_info.name if encoding and not encoding.name.startswith(("utf", "x-", "replacement")) else None


def visible_tables(html: str, source: Path | str = "") -> list[str | None]:
    """Each table that has cells and is not inside another; None for one that the page hides, which keeps its number.

    Notices name the `source`. If it is a file, the stylesheets and pictures that it links to are looked for beside it.
    """
    if html.count("<") > MAX_GRID_POSITIONS and sum(1 for _ in _CELL.finditer(html)) > MAX_GRID_POSITIONS:
        raise TableError(f"It has too many cells; the limit is {MAX_GRID_POSITIONS:,}. Split the page.")
    document = parse_document(html, partial(bring_in_linked, source))
    if document.root is not None and document.css_first("[style*='--']"):
        resolve_variables(document.root)
    if not _DOCTYPE.search(html, 0, 1000):  # Such a page may leave the `#` off a colour.
        for node in document.css("[style*=color i]"):
            node.attrs["style"] = _BARE_COLOR.sub(r"\1#", node.attrs["style"] or "")
    nodes = [table for table in document.css("table:not(table table)") if table.css_first("td, th")]
    parted = {head.mem_id for head, body in pairwise(nodes) if _rejoin_header(head, body)}
    nodes = [table for table in nodes if table.mem_id not in parted]
    boxes = document.css("body [style*=absolute i]:not(table *)")
    if may_black_out_table(box for box in boxes if _page_style(box) is not None):
        raise TableError(
            "A box is laid over a table from outside it, and may black out text that would be published. "
            "Delete the box and what it covers, or print the page to PDF."
        )
    before = [_letters(table) for table in nodes]
    tables = [_reduced(document, table) for table in nodes]
    shown = [(table, count) for table, count, html in zip(nodes, before, tables, strict=True) if html]
    losses = {
        "table(s) that the page hides": tables.count(None),
        "character(s) that a reader cannot see": sum(max(count - _letters(table), 0) for table, count in shown),
        "picture(s) that are not in its folder as PNG, JPEG, GIF or WebP": sum(
            len(table.css("img:not([src], [alt])")) for table, _ in shown
        ),
    }
    if source and (lost := [f"{count:,} {what}" for what, count in losses.items() if count]):
        logger.warning("%s: left out %s.", source, " and ".join(lost))
    return tables


def _rejoin_header(head: LexborNode, body: LexborNode) -> bool:
    """A table that scrolls below its header is often two in the markup, the second with a flattened copy or none."""
    if head.css_first("tbody > tr, tfoot > tr, caption") or not (body.css_first("td") and children(body, "tbody")):
        return False
    copies = children(body, "thead")
    headed = any(_words(copy) != _words(head) for copy in copies) or not (copies or body.css("td, th")[0].tag == "td")
    widths = {max((cell.region[3] for _, cell in placed_cells(table)), default=0) for table in (head, body)}
    # Both must show, and on the same background, since that decides which text can be read.
    papers = [style_inside(table, style).appearance.papers for table in (head, body) if (style := _page_style(table))]
    if headed or len(widths) > 1 or len(papers) < 2 or papers[0] != papers[1] or not _is_next(head, body):
        return False
    children(body, "thead", "tbody")[0].insert_before(children(head, "thead")[0], move=True)
    for copy in copies:
        copy.decompose()
    return True


def _is_next(node: LexborNode | None, table: LexborNode) -> bool:
    """Whether a table holds the first words after a node."""
    while node is not None:
        if (following := node.next) is None:
            node = node.parent
        elif _words(node := following):
            return _words(node).startswith(_words(table))
    return False


def _words(node: LexborNode) -> str:
    return "" if node.is_comment_node else "".join(node.text().split())


def _reduced(document: LexborHTMLParser, table: LexborNode) -> str | None:
    if (around := _page_style(table)) is None:
        return None
    # Our look fills the header cells of a wikitable, which would cover the colours that this one has in its page.
    for inner in table.css("table.wikitable"):
        if not around.appearance.on_white or any(map(has_background, inner.css("table, thead, tbody, tfoot, tr"))):
            inner.attrs["class"] = (inner.attrs["class"] or "").replace("wikitable", "")
    settle_controls(document, table)
    remove_loose_parts(table)
    clean_table(document, table)
    remove_unseen(document, table, around)
    _take_page_colors(table, around)
    keep_allowed(document, table)
    return table.html if table.css_first("td, th") else None


def _page_style(table: LexborNode) -> TextStyle | None:
    """The style around a table; None if the page hides the table."""
    line = [table]
    while (parent := line[-1].parent) is not None and parent.is_element_node:
        line.append(parent)
    around = inside = PLAIN
    for node, child in zip(line[::-1], [*line[-2::-1], None], strict=True):
        # A table starts its own lines, so what moves or flattens the lines around it does not reach its text.
        style = {name: value for name, value in style_of(node).items() if name not in ("text-indent", "line-height")}
        if node.tag == "html" and style.get("color-scheme") in ("dark", "only dark"):
            write_style(node, [*parse_style("color:#fff;background:#121212"), *parse_style(node.attrs["style"] or "")])
        around, inside = inside, style_inside(node, inside)
        em = max(inside.appearance.font_size, MIN_FONT_PIXELS)
        closed = node.tag in ("details", "dialog") and "open" not in node.attrs and child and child.tag != "summary"
        fallback = node.tag in ("noscript", "object", "canvas", "video", "audio", "datalist")
        if closed or fallback or is_hidden(node) or is_out_of_sight(node.tag, style, em) or is_obscured(style, em):
            return None
    return around if inside.appearance._replace(font_size=PLAIN.appearance.font_size).painted else None


def _take_page_colors(table: LexborNode, around: TextStyle) -> None:
    """Light text needs the dark page that it was written for."""
    page, ink = around.appearance, around.appearance.inks[0]
    if not page.on_white or (max(ink[:3]) > 96 and stands_out(ink, WHITE)):
        write_style(table, [Declaration("color", to_hex(ink)), *parse_style(table.attrs.get("style") or "")])
    inside = style_inside(table, around)
    for node in () if page.on_white else (table, *children(table, "caption")):
        paper = (inside if node.tag == "table" else style_inside(node, inside)).appearance.papers[0]
        fill = Declaration("background-color", to_hex(paper), important=True)
        write_style(node, [*parse_style(node.attrs.get("style") or ""), fill])


def _letters(table: LexborNode) -> int:
    code = sum(len(_words(node)) for node in table.css("script, style"))
    return len(_words(table).replace(BAR, "").replace("\u200b", "")) - code
