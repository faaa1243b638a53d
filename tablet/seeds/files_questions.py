"""Reading the questions that go with a user's own tables."""

import ast
import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tablet.errors import TabletError
from tablet.records import SPLITS
from tablet.tables.files import SHEET_SUFFIXES, read_sheets
from tablet.tables.sheet import Sheet
from tablet.tables.text import read_text

MAX_JSON_NESTING = 32

_COLUMN_NAMES = {
    "table": ("table", "table_name", "table_id", "table_file", "file", "file_name", "filename"),
    "question": ("question", "questions"),
    "answer": ("answer", "answers"),
    "split": ("split",),
    "id": ("id", "question_id"),
}
_REQUIRED = ("table", "question", "answer")
_SPLIT_NAMES = {
    **{split: split for split in SPLITS},
    **dict.fromkeys(("dev", "val", "valid"), "validation"),
    "training": "train",
    "testing": "test",
}
_SEVERAL_ANSWERS = "Write several answers in one cell, as a|b."
_NOT_SPACE = re.compile(r"\S")
# The answer 1.50 must not become 1.5.
_AS_TYPED = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    file: Path
    place: str
    """The file and line, for messages."""
    record: dict[str, Any]
    table: str
    text: str
    answers: tuple[str, ...]
    split: str | None
    id: str | None


def read_questions(path: Path) -> list[Question]:
    """Read lines such as {"table": "planets.csv", "question": "Which is largest?", "answer": "Jupiter"}, or rows."""
    questions = list(_from_sheets(path) if path.suffix.lower() in SHEET_SUFFIXES else _from_json(path))
    if not questions:
        raise TabletError(f"{path} holds no question. Fill it in or delete it.")
    return questions


def heads_questions(headings: list[str]) -> bool:
    return _known_columns(dict.fromkeys(headings)).keys() >= set(_REQUIRED)


def _from_json(path: Path) -> Iterator[Question]:
    for place, record, as_typed in _json_values(path):
        if isinstance(record, list):
            for number, pair in enumerate(zip(record, as_typed, strict=True), 1):
                yield _from_object(path, f"{place}, item {number}", *pair)
        else:
            yield _from_object(path, place, record, as_typed)


def _json_values(path: Path) -> Iterator[tuple[str, Any, Any]]:
    """Each value's place, the value, and the value with its numbers as typed. It may be indented over several lines."""
    text, decoder, end, line = read_text(path), json.JSONDecoder(), 0, 1
    while value := _NOT_SPACE.search(text, end):
        line += text.count("\n", end, value.start())
        try:
            record, end = decoder.raw_decode(text, value.start())
            as_typed, _ = _AS_TYPED.raw_decode(text, value.start())
        except (ValueError, RecursionError) as error:
            raise TabletError(f"{path}, line {line} is not JSON ({error}). Write one object on each line.") from error
        yield f"{path}, line {line}", record, as_typed
        line += text.count("\n", value.start(), end)


def _from_object(path: Path, place: str, record: Any, as_typed: Any) -> Question:
    if not isinstance(record, dict):
        raise TabletError(f"{place} is not a JSON object. Write one object on each line.")
    if _is_too_deep(record, MAX_JSON_NESTING):
        raise TabletError(f"{place} nests lists or objects deeper than the limit of {MAX_JSON_NESTING}.")
    return _question(path, place, record, _fields(place, as_typed))


def _is_too_deep(value: list[Any] | dict[str, Any], levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_too_deep(item, levels - 1) for item in items if isinstance(item, list | dict))


def _from_sheets(path: Path) -> Iterator[Question]:
    sheets = read_sheets(path)
    for name, sheet in sheets.items():
        where = f"{path}, sheet {name!r}" if name else str(path)
        header = sheet.header_row()
        headings = sheet.rows[header]
        if len(sheets) > 1 and not _known_columns(dict.fromkeys(headings.values())):
            logger.warning("Left out %s: it has no table, question or answer column.", where)
            continue
        columns = _fields(f"{where}, row {header + 1}", {heading: column for column, heading in headings.items()})
        if list(headings.values()).count(headings[columns["answer"]]) > 1:
            raise TabletError(f"{where} has two answer columns. {_SEVERAL_ANSWERS}")
        if sheet.typed:
            _check_commas(where, sheet, header, columns)
        beside = columns["answer"] + 1
        for number, row in sheet.rows.items():
            if number > header:
                place = f"{where}, row {number + 1}"
                if beside in row and beside not in headings:
                    raise TabletError(
                        f"{place} has {row[beside]!r} beside its answer, under no heading. "
                        f"{_SEVERAL_ANSWERS} Give any other column a heading."
                    )
                record = {heading: row.get(column, "") for column, heading in headings.items()}
                fields = _fields(place, record)
                yield _question(path, place, record, {**fields, "answer": _listed(fields["answer"])})


def _check_commas(where: str, sheet: Sheet, header: int, columns: dict[str, int]) -> None:
    """An unquoted comma cuts a question or an answer in two, and a spare column at the end would hide that."""
    headings, last = sheet.typed[header], max(columns[name] for name in _REQUIRED)
    tight = not any(heading.startswith(" ") for heading in headings)
    rows = {number: sheet.typed[number] for number in sheet.rows if number > header}
    shortest = min(map(len, rows.values()), default=0)
    for (number, typed), name in product(rows.items(), ("question", "answer")):
        if max(sheet.rows[number]) <= last:
            continue
        start, rest = typed[columns[name] : columns[name] + 2]
        if start.rstrip().endswith(('"', "?")) or rest.strip() == '"' or rest.strip().lower() in _SPLIT_NAMES:
            continue
        # A comma in text has a space after it, or lies inside a number.
        spaced, in_number = rest.startswith(" "), _cuts_a_number(start, rest)
        if (
            len(typed) > max(len(headings), shortest if len(rows) > 1 else 0)
            or (spaced and tight)
            or (len(typed) > shortest and (spaced or in_number))
            or (name == "question" and rest.rstrip().endswith("?"))
        ):
            raise TabletError(
                f"{where}, row {number + 1}: {start.strip()!r} and {rest.strip()!r} could be one value, cut at a "
                'comma. Put "quotes" around the question and around the answer.'
            )


def _cuts_a_number(start: str, rest: str) -> bool:
    """As in `over 1,200 people`, or a whole `1,5`."""
    thousands = re.search(r"(?<!\d)\d{1,3}\Z", start) and re.match(r"\d{3}(?!\d)", rest)
    return bool(thousands) or (start.isdigit() and rest.isdigit())


def _listed(answer: str) -> Any:
    """A cell may hold a list of strings, as JSON or as pandas writes it. `[1]` is more likely a cell's own text."""
    if answer.startswith(('["', "['")):
        with suppress(ValueError, RecursionError):
            return _AS_TYPED.decode(answer)
        with suppress(ValueError, RecursionError, SyntaxError, TypeError, MemoryError):
            return [str(value) for value in ast.literal_eval(answer)]
    return answer


def _known_columns(record: dict[str, Any]) -> dict[str, Any]:
    """The record under our names for its columns."""
    given = {"_".join(name.lower().split()): value for name, value in record.items()}
    return {column: given[name] for column, names in _COLUMN_NAMES.items() for name in reversed(names) if name in given}


def _fields(place: str, record: dict[str, Any]) -> dict[str, Any]:
    fields = _known_columns(record)
    if missing := [column for column in _REQUIRED if column not in fields]:
        raise TabletError(
            f"{place} has no column {missing[0]!r}, only {', '.join(map(repr, record)) or 'an empty object'}. "
            "Questions need table, question and answer. If this file is a table, rename it."
        )
    return fields


def _question(path: Path, place: str, record: dict[str, Any], fields: dict[str, Any]) -> Question:
    def text(column: str, value: Any) -> str:
        if isinstance(value, list | dict):
            raise TabletError(f"{place}: the {column} is {json.dumps(value):.80}. Give text or a number.")
        typed = "" if value is None else json.dumps(value) if isinstance(value, bool) else value.strip()
        if not typed and column in _REQUIRED:
            raise TabletError(f"{place}: the {column} is empty. Fill it in or delete the question.")
        return typed

    table, question, split, key = (text(column, fields.get(column)) for column in ("table", "question", "split", "id"))
    answers = (fields["answer"] or [None]) if isinstance(fields["answer"], list) else [fields["answer"]]
    if split and split.lower() not in _SPLIT_NAMES:
        raise TabletError(f"{place}: unknown split {split!r}. Choose from {', '.join(SPLITS)}, or leave it empty.")
    return Question(
        path,
        place,
        record,
        table,
        question,
        tuple(text("answer", answer) for answer in answers),
        _SPLIT_NAMES.get(split.lower()),
        key or None,
    )
