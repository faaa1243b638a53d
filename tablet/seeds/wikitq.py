"""WikiTableQuestions: questions on Wikipedia tables, which it ships with their original markup."""

import errno
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypedDict

from tablet.records import Dropped, Example, Record, SourceTable
from tablet.seeds import licenses
from tablet.seeds.examples import table_missing
from tablet.seeds.locating import file_below, splits_present, subfolder
from tablet.seeds.reading import damaged, json_file, separated_rows, tsv_records, utf8_file
from tablet.seeds.scratch import grouped, lookup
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


def read_canonical(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Each tagged question's id, and its answers as the official scorer reads them (`10 years` is `10.0`)."""
    for path in sorted(root.glob("tagged/data/*.tagged")):
        for line in tsv_records(path, ("id", "targetCanon")):
            yield line["id"], list(_items(line["targetCanon"]))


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
    """A table's questions come together, whatever their splits: nearly all of validation is on training tables."""
    root = reading.root
    subfolder(root, "csv")
    files, untagged = dict(splits_present(reading, _FILES)), set()
    questions = ((split, question) for split, path in files.items() for question in read_questions(path))
    with lookup(read_canonical(root)) as find_canonical, lookup(_section_titles(root)) as find_section:
        for context, asked in grouped(questions, lambda entry: entry[1].context):
            try:
                serialised = replace(serialised_table(root, context), section_title=find_section(context))
                original = _original(root, serialised)
            except FileNotFoundError as error:
                absent = context.removesuffix(".csv") + Path(error.filename).suffix
                yield from (Dropped("wikitq", split, question.id, *table_missing(absent)) for split, question in asked)
                continue
            for split, question in asked:
                atomic: dict[str, object] = {"question": question.text}
                if canonical := find_canonical(question.id):
                    atomic["canonical"] = canonical
                else:
                    untagged.add(split)
                example = Example("wikitq", split, question.id, question.source, serialised, question.answers, atomic)
                yield replace(example, table=original, synthetic=example)
    reading.notes.extend(
        f"The {split} split lacks canonical answers: no tagged/data/{path.stem}.tagged."
        for split, path in files.items()
        if split in untagged
    )


def _original(root: Path, serialised: SourceTable) -> SourceTable:
    path = _table_file(root, serialised.source_id, ".html")
    try:
        return replace(serialised, html=clean_html(utf8_file(path)), image_source="wikipedia")
    except TableError as error:
        raise damaged(path, None, error) from error


def _table_file(root: Path, context: str, suffix: str) -> Path:
    name = context.removesuffix(".csv") + suffix
    if path := file_below(root, name):
        return path
    raise FileNotFoundError(errno.ENOENT, "No such file", str(root / name))


def _section_titles(root: Path) -> Iterator[tuple[str, str | None]]:
    """`headers` lists the headings above a table, outermost first."""
    path = root / "misc/table-metadata.tsv"
    lines = tsv_records(path, ("contextId", "headers")) if path.exists() else ()
    return ((line["contextId"], _items(line["headers"])[-1] or None) for line in lines)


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
