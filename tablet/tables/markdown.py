"""Reading the tables of a Markdown document."""

import logging
import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from tablet.tables.model import MAX_GRID_POSITIONS, TableError

# The parser takes some hundred bytes of memory for each character.
MAX_MARKDOWN_CHARACTERS = 5_000_000
MAX_MARKDOWN_LINES = 100_000

_RULE = re.compile(r"^(?=.*\|)(?=.*-)[-|:> \t]++$", re.MULTILINE)
_RULE_AND_ROWS = re.compile(rf"({_RULE.pattern})((?:\n[ \t]*+.++)*+)", re.MULTILINE)
_GRID = re.compile(r"^\+[-=:+]{3,}+ *+\n\|", re.MULTILINE)
_OTHER_BLOCK = re.compile(r"#++ ++[^|]|>|<!--")
_BARE_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9-]*)(?:\s+(?!hidden)[^<>=\s]+)*\s*/?>")
_TAG_REACH = 200
# A row that has the `|---|` rule below it is a header, and starts a table.
_NO_RULE_BELOW = r"(?!\s*+\|[ \t|:]*+-[ \t|:-]*+$)"
_EMPTY_ROW = re.compile(rf"^[ \t]*+\|[ \t|]*+\n{_NO_RULE_BELOW}", re.MULTILINE)
_ROW = re.compile(rf".*\|.*\n{_NO_RULE_BELOW}", re.MULTILINE)
# Comments, link definitions (also used as comments) and attribute lists.
_UNSEEN_LINE = r"[ \t]*+(?:<!--(?s:(?!<!--|-->).)*+-->|\[[^]\n]++\]:[^|\n]*+|\{[:.#][^\n}]*+\})[ \t]*+\n"
_UNSEEN_BELOW_ROW = re.compile(rf"^([^|\n]*+\|.*+\n)(?:{_UNSEEN_LINE})++", re.MULTILINE)
_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+) *\n(?=\s*(?:#|[\w \"-]+[:=])).*?^(?:\1|\.\.\.) *$", re.DOTALL | re.MULTILINE
)
_HEADING_ATTRIBUTES = re.compile(r"\{[:.#][^{}]*\}\s*$")
_FOOTNOTE = re.compile(r"\[\^([^][\s]+)\](:?)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_TABLE_TAG = re.compile(r"<(/?)table\b", re.IGNORECASE)
_TABLE_OR_STYLE = re.compile(r"</(?:table|style)>", re.IGNORECASE)
_GAP_BETWEEN_ROWS = re.compile(rf"^([ \t]*+\|.*\n)(?:[ \t]*+\n)++(?=[ \t]*+\|.*\n{_NO_RULE_BELOW})", re.MULTILINE)

logger = logging.getLogger(__name__)


def _tag(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """A comment, a closed element and a tag with values are markup. `List<T>` and a lone `<b>` are text."""
    tag = tokens[index].content
    if (bare := _BARE_TAG.fullmatch(tag)) is None or bare[2].lower() in ("br", "wbr", "hr", "li", "p"):
        return tag
    name = "table" if bare[2].lower() in ("thead", "tbody", "tr", "td", "th") else bare[2]
    other = re.compile(rf"<{'' if bare[1] else '/'}(?:{bare[2]}|{name})[\s>]", re.IGNORECASE)
    near = tokens[max(index - _TAG_REACH, 0) : index] if bare[1] else tokens[index + 1 : index + _TAG_REACH]
    return tag if any(token.type == "html_inline" and other.match(token.content) for token in near) else escape(tag)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A refused address, such as a `file:` one, would be printed in its cell. None is ever published."""
        return True


_MARKDOWN = _Parser("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("html_inline", _tag)


def markdown_page(text: str, source: Path | str = "") -> str:
    """The document's pipe tables among its HTML, which may style or hide them. A heading right above is a caption."""
    _check_size(len(text), "characters", MAX_MARKDOWN_CHARACTERS)
    _check_size(text.count("\n"), "lines", MAX_MARKDOWN_LINES)
    text = _with_whole_tables(_with_note_marks(_FRONT_MATTER.sub("", f"{text}\n")))
    cells = sum(_width(rule) * (rows.count("\n") + 1) for rule, rows in _RULE_AND_ROWS.findall(text))
    _check_size(cells, "cells", MAX_GRID_POSITIONS)
    lines, tokens = text.split("\n"), _MARKDOWN.parse(text)
    _check_rules(lines, tokens)
    if source and (unread := sum(map(_is_unread_table, tokens))):
        logger.warning("%s: left out %d indented or grid table(s). Write them as pipe tables.", source, unread)
    return "".join(_parts(lines, tokens))


def inline_html(text: str) -> str:
    """One cell's Markdown as HTML."""
    return str(_MARKDOWN.renderInline(text))


def _with_note_marks(text: str) -> str:
    """A reader sees a footnote's number, and not the name that `[^name]` gives it."""
    defined = {name for name, colon in _FOOTNOTE.findall(text) if colon}
    numbers: dict[str, int] = {}

    def mark(note: re.Match[str]) -> str:
        if note[1] not in defined or text[note.start() - 1] == "\n":
            return note[0]
        return f"<sup>\\[{numbers.setdefault(note[1], len(numbers) + 1)}\\]</sup>{note[2]}"

    return _FOOTNOTE.sub(mark, text)


def _with_whole_tables(text: str) -> str:
    """An empty line or a row that is commented out ends a Markdown table, which would lose the rows below it."""
    joined = _UNSEEN_BELOW_ROW.sub(lambda row: row[1] + ("" if _ROW.match(text, row.end()) else "\n"), text)
    return _GAP_BETWEEN_ROWS.sub(r"\1", _EMPTY_ROW.sub("", joined))


def _parts(lines: list[str], tokens: Sequence[Token]) -> Iterator[str]:
    """Prose is left out, so that a stray tag in it swallows no table. Inside an HTML table it is a cell's text."""
    open_tables, start = 0, 0
    while start < len(tokens):
        token, end, html = tokens[start], start + 1, ""
        if token.type == "table_open" and token.map:
            _check_rows(lines[slice(*token.map)], lines[token.map[1]])
            end = next(n for n in range(start, len(tokens)) if tokens[n].type == "table_close") + 1
            titled = start > 0 and tokens[start - 1].type == "heading_close"
            title = _HEADING_ATTRIBUTES.sub("", _render(tokens[start - 2 : start - 1])) if titled else ""
            caption = f"<caption>{title}</caption>" if title else ""
            html = f'<table class="wikitable">{caption}{_render(tokens[start + 1 : end])}'
        # After an empty line, Markdown takes the indented rows of an HTML table for code.
        elif token.type == "html_block" or (open_tables and token.type == "code_block"):
            html = token.content
        elif open_tables or (token.type == "inline" and _TABLE_OR_STYLE.search(token.content)):
            html = _MARKDOWN.renderer.render([token], _MARKDOWN.options, {})
        yield html
        tags = _TABLE_TAG.findall(_COMMENT.sub("", html))
        start, open_tables = end, max(open_tables + tags.count("") - tags.count("/"), 0)


def _render(tokens: Sequence[Token]) -> str:
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})).replace("\n", "")


def _is_unread_table(token: Token) -> bool:
    """MkDocs shows a table that is indented in a box, and pandoc one that is ruled with `+---+`."""
    if token.type == "code_block":
        return bool(_RULE.search(token.content))
    return token.type == "inline" and bool(_GRID.search(token.content))


def _check_size(size: int, unit: str, limit: int) -> None:
    if size > limit:
        raise TableError(f"It has {size:,} {unit}; the limit is {limit:,}. Split it, or save the table as CSV.")


def _width(rule: str) -> int:
    return rule.strip("> \t|").count("|") + 1


def _check_rules(lines: list[str], tokens: Sequence[Token]) -> None:
    """Markdown reads a table as prose if its header does not fit the `|---|` rule."""
    blocks = (token.map for token in tokens if token.type in ("table_open", "fence", "code_block", "html_block"))
    read = {number for block in blocks if block for number in range(*block)}
    for number, (header, line) in enumerate(pairwise(lines), 1):
        if number not in read and "|" in header and _RULE.match(line):
            raise TableError(
                f"The rule below {header.strip()!r:.200} does not start a table. "
                "Give the header and the rule the same number of cells, and start both at the margin."
            )


def _check_rows(lines: list[str], following: str) -> None:
    """Without a word, Markdown drops the cells beyond the header's, and ends a table at a row such as `- | 5`."""
    if "|" in following and not _OTHER_BLOCK.match(following.lstrip("> ") if lines[0].startswith(">") else following):
        raise TableError(
            f"The table breaks off before {following.strip()!r:.200}. Start each row with | at the margin and give it "
            "all its cells, or leave an empty line below the table."
        )
    width = _width(lines[1])
    for line in lines[2:]:
        if len(escapedSplit(line.lstrip("> ").strip().removeprefix("|").rstrip("| "))) > width:
            raise TableError(f"The row {line.strip()!r} has more cells than its header. Write a | in a cell as \\|.")
