"""Finding a table in a reply, and reading HTML, Markdown, LaTeX or OTSL into one canonical form.

That form is rows of cells with spans and visible text. Header cells, sections, captions and inline markup leave no
trace in it. The readers accept whatever a model writes, where those in `tablet.tables` refuse a doubtful file.
"""

import re
from collections.abc import Callable

from markdown_it.rules_block.table import escapedSplit

from tablet.metrics.answer_objects import answer_record
from tablet.metrics.dress import code_blocks
from tablet.metrics.latex import ENVIRONMENT, fragment_text, latex_rows, with_math_typeset
from tablet.metrics.markers import without_reasoning
from tablet.tables import Entry, Table, TableError, read_html
from tablet.tables.markdown import inline_html
from tablet.tables.views import read_otsl

MAX_MARKS = 200_000
"""A text with more of the characters that can start a cell is a runaway, and is not read."""
MAX_STYLE_MARKS = 20_000
"""Past this many of Markdown's own characters, cells are taken as they are typed: its parser is slow."""

Rows = list[list[Entry]]

_STARTS = re.compile(
    r"(?P<html><table\b[^<>]*+>\s*+<|<tr\b[^<>]*+>\s*+<t[dh]\b)"
    rf"|(?P<latex>{ENVIRONMENT}(?![`.,]| [a-z]{{3}}))"
    r"|(?P<otsl><(?:fcel|ecel|ched|rhed|srow)>(?=[^<]*+<))"
    r"|(?P<markdown><md>(?=[^|\n<]*+\|)|^[ \t>]*+\||^[^|\n<\\]*+\|[^\n]*+\n[ \t|:]*+-[ \t:-]*+\|)",
    re.IGNORECASE | re.MULTILINE,
)

_CORRECTION = re.compile(r"^[*# ]*+(?:wait|actually|sorry|oops|correct(?:ion|ed))\b[^|&<\n]*+$", re.I | re.MULTILINE)

_GRID_RULE = re.compile(r"\+[-=:+]++")
_MARKDOWN_RULE = re.compile(r"[\s|:]*+-[\s|:-]*+")
_MARKDOWN_SPAN = re.compile(r"<(ROW|COL)SPAN=(\d{1,4})>", re.IGNORECASE)
_STYLE_MARK = re.compile(r"[*_`\\<\[~]|&(?=#?\w++;)")
_BOLD_CELL = re.compile(r"\*\*([^\s*_`\\<\[~&][^*_`\\<\[~&]*+)\*\*")
# A cell with only these is shown as it is typed.
_STYLED = re.compile(r"([*_`~]).*\1|\\[^\w\s]|<[a-zA-Z!]|\]\(|&#?\w++;")


def format_of(text: str) -> str | None:
    """`html`, `markdown`, `latex` or `otsl`, by the first table in the text. DocStruct's `<md>` form is Markdown."""
    start = _STARTS.search(text)
    return start.lastgroup if start else None


def extract_table(reply: str) -> str | None:
    """The reply from its table on: that of an `{"answer": ...}`, else the last in a code block or after a correction,
    else the first.
    """
    said = without_reasoning(reply)
    later = code_blocks(said) or _CORRECTION.split(said)[1:]
    for text in (answer_record(reply).get("answer"), *reversed(later), said):
        if isinstance(text, str) and (start := _STARTS.search(text)):
            return text[start.start() :]
    return None


def count_marks(text: str) -> int:
    return sum(map(text.count, "<|&\\"))


def canonical_rows(text: str, style_marks: int = MAX_STYLE_MARKS) -> Rows:
    """The first table in a text; no rows if it has none."""
    start = _STARTS.search(text)
    if not start or count_marks(text) > MAX_MARKS:
        return []
    text = text[start.start() :]
    if start.lastgroup == "html":
        return _model_rows(read_html, f"<table>{text}" if text[2] in "rR" else text)
    if start.lastgroup == "otsl":
        # Short rows are padded, so one runaway row would multiply the cells.
        widths = [line.count("<") for line in text.split("<nl>")]
        return _model_rows(read_otsl, text) if max(widths) * len(widths) <= 2 * sum(widths) + 1000 else []
    rows = latex_rows(text) if start.lastgroup == "latex" else _markdown_rows(text, style_marks)
    return [[Entry(" ".join(cell.text.split()), cell.row_span, cell.column_span) for cell in row] for row in rows]


def _model_rows(read: Callable[[str], Table], text: str) -> Rows:
    try:
        rows = read(text).rows
    except TableError:
        return []
    return [[Entry(" ".join(cell.text.split()), cell.row_span, cell.column_span) for cell in row] for row in rows]


def _markdown_rows(text: str, style_marks: int) -> Rows:
    """The parser splits each line and reads each cell. Its rule for whole tables would refuse DocStruct's spans."""
    rows: Rows = []
    for line in _markdown_lines(text):
        rows.append([])
        for cell in escapedSplit(line.removeprefix("|") if line.endswith("\\|") else line[:-1].removeprefix("|")):
            spans = {axis.upper(): max(int(number), 1) for axis, number in _MARKDOWN_SPAN.findall(cell)}
            shown = (_MARKDOWN_SPAN.sub("", cell) if spans else cell).strip()
            if bold := _BOLD_CELL.fullmatch(shown):
                shown = bold[1]
            elif "\\(" in shown:
                # Markdown would take the backslashes for escapes.
                shown = with_math_typeset(shown)
            elif _STYLED.search(shown) and (style_marks := style_marks - len(_STYLE_MARK.findall(shown))) >= 0:
                shown = fragment_text(inline_html(shown))
            rows[-1].append(Entry(shown, spans.get("ROW", 1), spans.get("COL", 1)))
    return rows


def _markdown_lines(text: str) -> list[str]:
    """Each ends in a pipe. After an empty line the table goes on only with a row that starts with one."""
    lines: list[str] = []
    gap = False
    for line in map(str.strip, text.removeprefix("<md>").partition("</md>")[0].split("\n")):
        line = line.removeprefix(">").lstrip() if text.startswith(">") else line
        # Some draw the head's rule again under later rows.
        if _GRID_RULE.fullmatch(line) or (lines[-1:] != [""] and lines[-2:-1] != [""] and _repeats_rule(line, lines)):
            continue
        if line and ("|" not in line or (gap and line[0] != "|")):
            break
        # Further down, a line of dashes is data, unless it starts another table.
        if _MARKDOWN_RULE.fullmatch(line) and len(lines) > 2 and lines[-2] == "":
            del lines[-2:]
            break
        lines.append(line)
        gap = not line
    lines = [line if line.endswith("|") else f"{line}|" for line in lines if line]
    return [line for number, line in enumerate(lines) if number != 1 or not _MARKDOWN_RULE.fullmatch(line)]


def _repeats_rule(line: str, lines: list[str]) -> bool:
    return line in lines[1:2] and line.startswith(("|--", "|:-")) and bool(_MARKDOWN_RULE.fullmatch(line))
