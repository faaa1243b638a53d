"""WikiTableQuestions: questions on Wikipedia tables, which it ships with their original markup."""

import errno
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from tablet.records import Dropped, Example, Record, SourceTable
from tablet.seeds import licenses
from tablet.seeds.locating import file_below, splits_present, subfolder
from tablet.seeds.reading import damaged, json_file, separated_rows, tsv_records, utf8_file
from tablet.seeds.seed import GitHub, Reading, Seed
from tablet.tables import Table, TableError, clean_html

_FILES = {
    "train": "data/training.tsv",
    "validation": "data/pristine-seen-tables.tsv",
    "test": "data/pristine-unseen-tables.tsv",
}
_ESCAPE = re.compile(r"\\[np\\]")
_ESCAPED = {r"\n": "\n", r"\p": "|", r"\\": "\\"}


class Question(NamedTuple):
    id: str
    text: str
    context: str
    """The table's id, such as `csv/204-csv/590.csv`."""
    answers: tuple[str, ...]
    source: dict[str, str]


class _Page(TypedDict):
    title: str
    id: int
    revision: int


def read_questions(path: Path) -> Iterator[Question]:
    """One of the files in `data/`, with lines such as `nt-0 <tab> who won? <tab> csv/204-csv/590.csv <tab> Ann|Bo`."""
    for line in tsv_records(path, ("id", "utterance", "context", "targetValue")):
        yield Question(line["id"], _unescape(line["utterance"]), line["context"], _items(line["targetValue"]), line)


def read_canonical(root: Path) -> dict[str, list[str]]:
    """Question id -> its answers as the official scorer reads them (`10 years` is `10.0`), where tagged."""
    return {
        line["id"]: list(_items(line["targetCanon"]))
        for path in sorted(root.glob("tagged/data/*.tagged"))
        for line in tsv_records(path, ("id", "targetCanon"))
    }


def read_rows(root: Path, context: str) -> list[list[str]]:
    """The serialised table, header first. The `.tsv` is read, as the `.csv` has escapes that CSV readers misread."""
    return separated_rows(_table_file(root, context, ".tsv"), "\t", _unescape)


def serialised_table(root: Path, context: str) -> SourceTable:
    """The table of `read_rows`, with its page's title, id and revision."""
    table = SourceTable.synthetic("wikitq", context, Table.from_grid(read_rows(root, context)))
    if path := file_below(root, context.removesuffix(".csv").replace("csv", "page") + ".json"):
        page = json_file(path, _Page)
        return replace(table, page_title=page["title"], wiki_page_id=page["id"], wiki_revision_id=page["revision"])
    return table


def read(reading: Reading) -> Iterator[Record]:
    root = reading.root
    subfolder(root, "csv")
    canonical, sections = read_canonical(root), _section_titles(root)

    @cache
    def tables(context: str) -> tuple[SourceTable, SourceTable]:
        serialised = replace(serialised_table(root, context), section_title=sections.get(context))
        path = _table_file(root, context, ".html")
        try:
            return replace(serialised, html=clean_html(utf8_file(path)), image_source="wikipedia"), serialised
        except TableError as error:
            raise damaged(path, None, error) from error

    for split, path in splits_present(reading, _FILES):
        untagged = False
        for question in read_questions(path):
            try:
                original, serialised = tables(question.context)
            except FileNotFoundError as error:
                absent = question.context.removesuffix(".csv") + Path(error.filename).suffix
                yield Dropped("wikitq", split, question.id, "table_missing", absent)
                continue
            atomic: dict[str, object] = {"question": question.text}
            if question.id in canonical:
                atomic["canonical"] = canonical[question.id]
            else:
                untagged = True
            example = Example("wikitq", split, question.id, question.source, serialised, question.answers, atomic)
            yield replace(example, table=original, synthetic=example)
        if untagged:
            reading.notes.append(f"The {split} split lacks canonical answers: no tagged/data/{path.stem}.tagged.")


def _table_file(root: Path, context: str, suffix: str) -> Path:
    name = context.removesuffix(".csv") + suffix
    if path := file_below(root, name):
        return path
    raise FileNotFoundError(errno.ENOENT, "No such file", str(root / name))


def _section_titles(root: Path) -> dict[str, str | None]:
    """`headers` lists the headings above a table, outermost first."""
    path = root / "misc/table-metadata.tsv"
    lines = tsv_records(path, ("contextId", "headers")) if path.exists() else ()
    return {line["contextId"]: _items(line["headers"])[-1] or None for line in lines}


def _items(field: str) -> tuple[str, ...]:
    return tuple(map(_unescape, field.split("|")))


def _unescape(field: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED[match[0]], field) if "\\" in field else field


_REPOSITORY = GitHub("ppasupat/WikiTableQuestions", "7d455a5a707b96341ef72aff9428749d443d8aa9")

SEED = Seed(
    name="wikitq",
    title="WikiTableQuestions",
    tasks=("wikitq",),
    read=read,
    license=licenses.CC_BY_SA_4,
    homepage=_REPOSITORY.homepage,
    credit="Panupong Pasupat and Percy Liang; tables by Wikipedia's contributors",
    citation="Pasupat and Liang. Compositional Semantic Parsing on Semi-Structured Tables. ACL 2015.",
    revision=_REPOSITORY.commit,
    downloads=(_REPOSITORY.archive(),),
    landmarks=(*_FILES.values(), "data/random-split-*.tsv"),
)
