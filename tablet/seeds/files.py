"""The user's own tables: a folder of table files, with an optional questions file."""

import hashlib
import json
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path, PurePosixPath

from tablet.errors import TabletError
from tablet.records import SPLITS, BareTable, Dropped, Example, ImageSource, Record, SourceTable
from tablet.seeds.files_questions import Question, heads_questions, read_questions
from tablet.seeds.seed import License, Reading, Seed
from tablet.tables import NoTableError, TableError, read_html
from tablet.tables.files import FolderContents, list_folder, read_table_file

NAME = "files"
TASK = "table_qa"

_SPLIT_OF_TENTH = ("train",) * 8 + ("validation", "test")
_UNDECODED = re.compile("[\udc80-\udcff]")
_FORMATTING = re.compile(r'<(?:strong|em|s|code)>|<[^<>]* style="(?!text-align:\w+")')

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _OwnTable:
    file: PurePosixPath
    """Below the seed's folder."""
    part: str
    """What follows the file's name where it holds several tables: `-<sheet or number>`."""
    html: str

    @property
    def short_name(self) -> str:
        return f"{self.file.with_suffix('')}{self.part}"

    @property
    def full_name(self) -> str:
        return f"{self.file}{self.part}"

    @property
    def image_source(self) -> ImageSource:
        """A question may ask about a table's own formatting, so the build must not restyle such a table."""
        return (
            "document"
            if self.file.suffix.lower() in (".html", ".htm") or _FORMATTING.search(self.html)
            else "synthetic"
        )

    @cached_property
    def fingerprint(self) -> str:
        """Of the cells' text alone, so a copy has the same one under any name, title, look, format or order."""
        try:
            texts = read_html(self.html).texts
        except TableError as error:
            raise TableError(f"{self.full_name}: {error}") from error
        if texts and heads_questions(texts[0]):
            logger.warning(
                "%s is read as a table. If it holds the questions, name its file `questions`.", self.full_name
            )
        return _digest(json.dumps(sorted(map(sorted, texts))))


def read(reading: Reading) -> Iterator[Record]:
    if reading.root.is_file():
        folder, contents = reading.root.parent, FolderContents(tables=[reading.root])
    else:
        folder, contents = reading.root, list_folder(reading.root)
    tables = list(_read_tables(folder, contents))
    if not tables:
        raise TabletError(f"No file in {reading.root} holds a table.")
    if contents.others:
        reading.notes.append(f"Files from which no table was read: {len(contents.others)}.")
    asked = _questions_by_table(folder, tables, contents.questions)
    splits = _assign_splits(tables, asked)
    if absent := [split for split in SPLITS if split not in splits.values()]:
        reading.notes.append(f"No table is in the {' or '.join(absent)} split. A question's `split` can place one.")

    uses = Counter(table.short_name for table in tables)
    seen: dict[str, Question] = {}
    for table in tables:
        name = table.short_name if uses[table.short_name] == 1 else table.full_name
        shown, split = SourceTable(NAME, name, table.html, table.image_source), splits[table.fingerprint]
        if table in asked and TASK in reading.tasks:
            yield from (_example(question, shown, split, seen) for question in asked[table])
        else:
            yield BareTable(split, {"file": str(table.file), "table": name, "html": table.html}, shown)


def _read_tables(folder: Path, contents: FolderContents) -> Iterator[_OwnTable]:
    for path in contents.tables:
        try:
            named = read_table_file(path)
        except NoTableError:
            logger.warning("Left out %s: it holds no table.", path)
            contents.others.append(path)
            continue
        file = PurePosixPath(path.relative_to(folder).as_posix())
        if _UNDECODED.search(str(file)):
            raise TabletError(f"The name of {str(path)!a} is not UTF-8, so it cannot be part of an id. Rename it.")
        yield from (_OwnTable(file, name.removeprefix(path.stem), html) for name, html in named.items())


def _questions_by_table(folder: Path, tables: list[_OwnTable], files: list[Path]) -> dict[_OwnTable, list[Question]]:
    """A question may name its table with or without the folder and the suffix, in any letter case.

    A name is first looked for beside the questions file.
    """
    named: dict[str, list[_OwnTable]] = defaultdict(list)
    for table in tables:
        names = (table.full_name, table.short_name, str(table.file), str(table.file.with_suffix("")))
        for alias in {_folded(form) for name in names for form in (name, name.rpartition("/")[2])}:
            named[alias].append(table)

    asked = defaultdict(list)
    for question in (question for path in files for question in read_questions(path)):
        beside = (question.file.parent.relative_to(folder) / question.table.replace("\\", "/")).as_posix()
        name = beside if _folded(beside) in named else question.table
        matches = named.get(_folded(name), [])
        if len(matches) > 1:
            matches = [table for table in matches if name in (table.full_name, table.short_name)] or matches
        if len(matches) > 1:
            choices = " or ".join(repr(table.full_name) for table in matches)
            raise TabletError(f"{question.place}: the table {question.table!r} could be {choices}. Name one of them.")
        if not matches:
            close = get_close_matches(question.table, [table.full_name for table in tables], 1, cutoff=0)[0]
            raise TabletError(f"{question.place}: there is no table {question.table!r}. The closest is {close!r}.")
        asked[matches[0]].append(question)
    return dict(asked)


def _assign_splits(tables: list[_OwnTable], asked: dict[_OwnTable, list[Question]]) -> dict[str, str]:
    """Fingerprint -> split: the one that a question gives, else one that follows from the fingerprint alone."""
    given: dict[str, Question] = {}
    for table, questions in asked.items():
        for question in questions:
            if question.split and (first := given.setdefault(table.fingerprint, question)).split != question.split:
                same = "it" if first in questions else f"{first.table!r}, which has the same cells,"
                raise TabletError(
                    f"{question.place} puts {question.table!r} in {question.split}, but {first.place} puts {same} "
                    f"in {first.split}. Give a table one split, so that no test table is trained on."
                )
    hashed = {table.fingerprint: _SPLIT_OF_TENTH[int(table.fingerprint, 16) % 10] for table in tables}
    return hashed | {fingerprint: question.split for fingerprint, question in given.items() if question.split}


def _example(question: Question, table: SourceTable, split: str, seen: dict[str, Question]) -> Example | Dropped:
    key = f"{table.source_id}/{question.id or _digest(question.text)[:10]}"
    if (first := seen.setdefault(key, question)) is question:
        answers = _separate(question.answers, table)
        return Example(TASK, split, key, question.record, table, answers, {"question": question.text})
    if (first.text, first.answers) == (question.text, question.answers):
        return Dropped(TASK, split, key, "duplicate_question", question.text)
    problem = f"has the id {question.id!r} of" if question.id else "gives another answer to the question in"
    raise TabletError(f"{question.place} {problem} {first.place}. Keep one, or give each its own id.")


def _separate(answers: tuple[str, ...], table: SourceTable) -> tuple[str, ...]:
    """`a|b` is two answers, unless the table itself shows that text."""
    if len(answers) > 1 or "|" not in answers[0]:
        return answers
    if "|" in table.html and any(answers[0] in cell.text for cell in table.model.cells):
        return answers
    return tuple(filter(None, map(str.strip, answers[0].split("|")))) or answers


def _folded(name: str) -> str:
    # macOS stores the accents of file names decomposed.
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


SEED = Seed(
    name=NAME,
    title="Own tables",
    tasks=(TASK,),
    read=read,
    license=License("unknown", "Not stated"),
    options={"license": ""},
)
