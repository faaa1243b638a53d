"""WikiTableQuestions: questions on Wikipedia tables, which it ships with their original markup."""

import errno
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any, NamedTuple

from tablet.records import BareTable, Dropped, Example, Record, SourceTable
from tablet.seeds import licenses
from tablet.seeds.examples import Unusable, table_missing
from tablet.seeds.locating import file_below, splits_present, subfolder
from tablet.seeds.reading import damaged, separated_rows, tsv_records, utf8_file
from tablet.seeds.seed import Crawl, GitHub, Reading, Seed
from tablet.seeds.spool import grouped, lookup
from tablet.tables import Table, TableError, clean_html, read_html

_FILES = {
    "train": "data/training.tsv",
    "validation": "data/pristine-seen-tables.tsv",
    "test": "data/pristine-unseen-tables.tsv",
}
# TAPEX validates on tables of their own.
_TAPEX_FILES = _FILES | {"train": "data/random-split-1-train.tsv", "validation": "data/random-split-1-dev.tsv"}
_ESCAPE = re.compile(r"\\[np\\]")
_ESCAPED = {r"\n": "\n", r"\p": "|", r"\\": "\\"}
_HIDING = ("display:none", "display: none", "sortkey", "visibility", "color:transparent", "color: transparent")
_NOTE_MARK = re.compile(r"\[[^\]\0]*\]")
_NO_LETTER = re.compile(r"[^\w\0]+|_")
_COUNT = re.compile(r"\d{1,2}")


class Question(NamedTuple):
    id: str
    text: str
    context: str
    """The table's id, such as `csv/204-csv/590.csv`."""
    answers: tuple[str, ...]
    source: dict[str, str]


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


def copied_table(name: str) -> str:
    """The id of the table that SQA and SQUALL call `203_149`, within a path or not."""
    batch, _, number = Path(name).stem.partition("_")
    return f"wikitq/csv/{batch}-csv/{number}.csv"


def read(reading: Reading) -> Iterator[Record]:
    """Each table's original markup, with the serialised table as its twin."""
    return _examples(reading, _FILES, originals=True)


def read_text(reading: Reading) -> Iterator[Record]:
    """The serialised tables in TAPEX's splits."""
    return _examples(reading, _tapex_files(reading.root), originals=False)


def tapex_tables(reading: Reading) -> Iterator[BareTable]:
    """Each serialised table of TAPEX's splits, without markup: `source` has its `header` and `rows`.

    A table that two files ask about takes the later split.
    """
    files = splits_present(reading, _tapex_files(reading.root))
    splits = {question.context: split for split, path in files for question in read_questions(path)}
    with lookup(_provenance(reading.root)) as find_provenance:
        for context, split in sorted(splits.items()):
            rows = read_rows(reading.root, context)
            source = {"context": context, "header": rows[0], "rows": rows[1:]}
            yield BareTable(split, source, SourceTable("wikitq", context, "", **find_provenance(context) or {}))


def _tapex_files(root: Path) -> dict[str, str]:
    return _TAPEX_FILES if (root / _TAPEX_FILES["train"]).exists() else _TAPEX_FILES | {"train": _FILES["train"]}


def _examples(reading: Reading, names: Mapping[str, str], originals: bool) -> Iterator[Record]:
    """A table's questions come together, whatever their splits: nearly all of validation is on training tables."""
    root = reading.root
    subfolder(root, "csv")
    files, untagged = dict(splits_present(reading, names)), set()
    questions = ((split, question) for split, path in files.items() for question in read_questions(path))
    with lookup(read_canonical(root)) as find_canonical, lookup(_provenance(root)) as find_provenance:
        groups, ahead = tee(grouped(questions, lambda entry: entry[1].context))
        requests = ((context, find_provenance(context), _trained(asked)) for context, asked in ahead)
        for (_, asked), found in zip(groups, reading.map(partial(_tables, root, originals), requests), strict=True):
            if isinstance(found, Unusable):
                yield from (found.dropped("wikitq", split, question.id) for split, question in asked)
                continue
            serialised, original, hidden = found
            # Without TAPEX's training file, the whole of training stands in, which holds the validation questions.
            for split, question in {question.id: (split, question) for split, question in asked}.values():
                atomic: dict[str, object] = {"question": question.text}
                if canonical := find_canonical(question.id):
                    atomic["canonical"] = canonical
                else:
                    untagged.add(split)
                example = Example("wikitq", split, question.id, question.source, serialised, question.answers, atomic)
                if split == "train" and (unseen := hidden.intersection(question.answers)):
                    yield Dropped.of(example, "answer_not_shown", min(unseen))
                else:
                    yield replace(example, table=original, synthetic=example) if original else example
    reading.notes.extend(
        f"The {split} split lacks canonical answers: no tagged/data/{path.stem}.tagged."
        for split, path in files.items()
        if split in untagged
    )


def _trained(asked: list[tuple[str, Question]]) -> set[str]:
    """Validation and test keep every question, so that scores compare with published ones."""
    return {answer for split, question in asked if split == "train" for answer in question.answers}


def _tables(
    root: Path, originals: bool, request: tuple[str, Mapping[str, Any] | None, set[str]]
) -> tuple[SourceTable, SourceTable | None, set[str]] | Unusable:
    """The serialised table, the table in its own markup, and those of the answers that this hides."""
    context, provenance, answers = request
    try:
        rows = read_rows(root, context)
        serialised = SourceTable.synthetic("wikitq", context, Table.from_grid(rows), **provenance or {})
        if not originals:
            return serialised, None, set()
        markup = utf8_file(path := _table_file(root, context, ".html"))
    except FileNotFoundError as error:
        return table_missing(context.removesuffix(".csv") + Path(error.filename).suffix)
    try:
        html = clean_html(markup)
    except TableError as error:
        raise damaged(path, None, error) from error
    hidden = _hidden(answers, rows, html) if any(word in markup for word in _HIDING) else set()
    return serialised, replace(serialised, html=html, image_source="wikipedia"), hidden


def _hidden(answers: set[str], rows: list[list[str]], html: str) -> set[str]:
    """The answers that copy a serialised cell with text that the page hides, such as the sort key in `CHNShanghai`."""
    # A short number may be a count that only happens to equal a hidden cell.
    doubtful = {answer for answer in answers if not _COUNT.fullmatch(answer) and f">{answer}<" not in html}
    serialised = set(_letters("\0".join(chain.from_iterable(rows))).split("\0")) if doubtful else ()
    if not (copied := {answer for answer in doubtful if _letters(answer) in serialised}):
        return set()
    texts = "\0".join(cell.text for cell in read_html(html).cells)
    shown = _letters(f"{texts}\0{_NOTE_MARK.sub('', texts)}")
    return {answer for answer in copied if _letters(answer) not in shown}


def _letters(text: str) -> str:
    """NUL stays, so that many cells can be folded in one go."""
    return _NO_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


def _table_file(root: Path, context: str, suffix: str) -> Path:
    name = context.removesuffix(".csv") + suffix
    if path := file_below(root, name):
        return path
    raise FileNotFoundError(errno.ENOENT, "No such file", str(root / name))


def _provenance(root: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each table's page and section, as `SourceTable` names them. `headers` has the headings, outermost first."""
    path = root / "misc/table-metadata.tsv"
    for line in tsv_records(path, ("contextId", "title", "headers", "pageId", "pageRev")) if path.exists() else ():
        page_id, revision = (int(line[key]) if line[key].isdecimal() else None for key in ("pageId", "pageRev"))
        titles = {"page_title": _unescape(line["title"]) or None, "section_title": _items(line["headers"])[-1] or None}
        yield line["contextId"], titles | {"wiki_page_id": page_id, "wiki_revision_id": revision}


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
    public=True,
    aliases=("wtq", "wikitablequestions"),
    looks="encyclopedia",
    crawl=Crawl((date(2014, 6, 9),)),
    validates_on_training_tables=True,
    text_task="tapex-wikitq",
    read_text=read_text,
)
