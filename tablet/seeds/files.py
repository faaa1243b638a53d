"""The user's own tables: a folder of table files and pictures, with an optional questions file."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tablet.errors import TabletError
from tablet.records import SPLITS, BareTable, Dropped, Example, Record, SourceTable
from tablet.seeds import licenses
from tablet.seeds.files_folder import Folder
from tablet.seeds.files_ids import OwnTable, table_ids
from tablet.seeds.files_questions import Question, read_questions
from tablet.seeds.files_splits import assign_splits, released_splits, whole_tables
from tablet.seeds.own_tables import SPLIT_NAMES, TASK, digest, named_columns, pages, separate, size_notice, source_table
from tablet.seeds.seed import OrderedMap, Reading, ReleasedTable, Seed
from tablet.tables import TableError, read_html
from tablet.tables.files import PICTURE_SUFFIXES, FolderContents, list_folder, opening

NAME = "files"

logger = logging.getLogger(__name__)


def read(reading: Reading, as_text: bool = False) -> Iterator[Record]:
    """`as_text` gives whole tables and no pictures."""
    problems: list[str] = []
    rest = SPLIT_NAMES[reading.choice("split", SPLIT_NAMES)] if reading.options["split"] else None
    released = whole_tables(reading.released)
    folder = _open(reading, released, problems)
    _attach_questions(reading, folder, problems)
    tables = folder.used_tables()
    _report_unused(reading, folder, tables)
    named = table_ids(tables, released)
    with TemporaryDirectory() as spool:
        # Pictures wait on disk, since every file is checked before the first record is given.
        images = _spool_pictures(folder.root, tables, Path(spool), problems, reading.map)
        stated = _stated_splits(named, problems)
        if problems:
            heading = f"{reading.root} has {len(problems):,} problems:\n" if len(problems) > 1 else ""
            raise TabletError(heading + "\n".join(problems))
        if not tables:
            raise TabletError(f"No file in {reading.root} holds a table.")

        splits = _splits(reading, named, released, stated, rest)
        for name, table in named.items():
            if as_text and not table.html:
                continue
            image = images[table].read_bytes() if table in images and not as_text else None
            asked = table.questions if TASK in reading.tasks else []
            yield from _records(source_table(NAME, name, table.html, image), table, asked, splits[name], as_text)


def write_folder(folder: Path, tables: Any, questions: Any = None) -> None:
    """Save values in memory as this seed's files.

    `tables` is a DataFrame, a Styler, HTML or a PIL image; a list of them; or a mapping from names to them.
    `questions` is a DataFrame or a list of mappings. With one table, they need not name it.
    """
    from tablet.tables.sheets import frame_to_html

    if not isinstance(tables, Mapping):
        listed = isinstance(tables, list | tuple)
        tables = {f"table-{n}": table for n, table in enumerate(tables, 1)} if listed else {"table": tables}
    for name, table in tables.items():
        if not all(
            re.fullmatch(r"(?!\.|~\$|readme$)[^\\\0]{1,200}", part, re.IGNORECASE) for part in str(name).split("/")
        ):
            raise TabletError(
                f"{name!r} cannot name a table, as it could not name a table's file. Choose another name."
            )
        (folder / str(name)).parent.mkdir(parents=True, exist_ok=True)
        if hasattr(table, "getexif"):
            (table.convert("RGB") if table.mode == "CMYK" else table).save(folder / f"{name}.png", exif=table.getexif())
        elif isinstance(table, str) or hasattr(table, "to_html"):
            (folder / f"{name}.html").write_text(table if isinstance(table, str) else frame_to_html(table), "utf-8")
        else:
            raise TabletError(f"The table {name!r} is a {type(table).__name__}. Give a DataFrame, a Styler or HTML.")
    if hasattr(questions, "convert_dtypes"):  # A gap in a column of whole numbers would turn 3 into 3.0.
        frame = questions.convert_dtypes().astype(object)
        questions = frame.where(frame.notna(), None).to_dict("records")
    if questions is not None:
        only = {"table": str(next(iter(tables)))} if len(tables) == 1 else {}
        lines = (json.dumps(only | dict(question), default=_plain) for question in questions)
        (folder / "questions.jsonl").write_text("\n".join(lines), "utf-8")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value).removesuffix(" 00:00:00")


def _open(reading: Reading, released: Mapping[str, ReleasedTable], problems: list[str]) -> Folder:
    if not reading.root.is_file():
        root, contents = reading.root, list_folder(reading.root)
    elif reading.root.suffix.lower() in PICTURE_SUFFIXES:
        raise TabletError(
            f"{reading.root} is a picture. Give its folder, with a questions file or a transcription in it."
        )
    else:
        root, contents = reading.root.parent, FolderContents(tables=[reading.root])
    return Folder(root, contents, reading.options["encoding"] or None, released, problems, reading.map)


def _attach_questions(reading: Reading, folder: Folder, problems: list[str]) -> None:
    wanted, encoding = named_columns(reading.options["columns"]), reading.options["encoding"] or None
    seen: dict[tuple[OwnTable, str], Question] = {}
    kept, left_out = set[str](), set[str]()
    for question in (
        one for path in folder.contents.questions for one in read_questions(path, problems, encoding, wanted)
    ):
        try:
            if (table := folder.table_of(question)) is not None:
                question = question.on_picture() if table.pictured else question
                _check_whole(question, table)
                _check_repeat(question, seen.setdefault((table, question.key), question))
                table.questions.append(question)
                kept.update(name.casefold() for name in question.record)
                left_out.update(question.unpublished)
        except TabletError as error:
            problems.append(str(error))
    if not problems and (missing := [name for name in wanted if name.casefold() not in kept]):
        problems.append(f"The option columns names {missing[0]!r}, which no question has.")
    if left_out:
        names = ", ".join(sorted(left_out))
        logger.warning(
            "The questions' other columns are not published: %s. --option files.columns=A,B keeps some.", names
        )


def _check_whole(question: Question, table: OwnTable) -> None:
    """`How many?,1,200` can be well-formed CSV, so only the table shows that the answer was cut."""
    if question.overflow and table.html and question.overflow.partition(",")[2].strip() in table.html:
        whole = re.compile(rf"(?<![\w,.]){re.escape(question.overflow)}(?!\w)")
        if any(whole.search(cell.text) for cell in read_html(table.html).cells):
            raise TabletError(
                f"{question.place}: the answer {question.answers[0]!r} could be {question.overflow!r}, which the table "
                'holds, cut at its comma. Put "quotes" around the answer.'
            )


def _check_repeat(question: Question, first: Question) -> None:
    if (first.text, first.answers) != (question.text, question.answers):
        problem = f"has the id {question.id!r} of" if question.id else "gives another answer to the question in"
        raise TabletError(f"{question.place} {problem} {first.place}. Keep one, or give each its own id.")


def _report_unused(reading: Reading, folder: Folder, tables: list[OwnTable]) -> None:
    if unused := sorted({str(table.file) for table in folder.tables} - {str(table.file) for table in tables}):
        logger.warning("No table is read from %s: a picture needs a question or a transcription.", ", ".join(unused))
    if total := len(unused) + len(folder.contents.others):
        reading.notes.append(f"Files from which no table was read: {total}.")


def _spool_pictures(
    root: Path, tables: list[OwnTable], spool: Path, problems: list[str], mapper: OrderedMap
) -> dict[OwnTable, Path]:
    problems += [table.damage for table in tables if table.damage]
    pictured = sorted((table for table in tables if table.pictured and not table.damage), key=attrgetter("file"))
    files = [list(regions) for _, regions in groupby(pictured, attrgetter("file"))]
    results, images = chain.from_iterable(mapper(partial(_spool_regions, root, spool), files)), {}
    for table, found in zip(pictured, results, strict=True):
        if isinstance(found, TableError):
            problems.append(f"{table.questions[0].place}: {found}" if table.crop else str(found))
        else:
            images[table] = spool / found[0]
            table.content = table.content._replace(identities=(*found, *table.content.identities))
    return images


def _spool_regions(root: Path, spool: Path, regions: list[OwnTable]) -> list[tuple[str, str] | TableError]:
    """For each region of one file: its image's name, and its page's, since crops of one page may overlap."""
    from tablet.tables.pictures import read_picture

    data = (path := root / regions[0].file).read_bytes()
    whole, found = digest(data), list[tuple[str, str] | TableError]()
    for table in regions:
        try:
            with opening(path):
                image = read_picture(data, int(table.part or 1), table.crop)
        except TableError as error:
            found.append(error)
        else:
            (spool / (name := digest(image))).write_bytes(image)
            found.append((name, f"{whole}/{table.part}"))
    return found


def _stated_splits(tables: Mapping[str, OwnTable], problems: list[str]) -> dict[str, str]:
    """The split that a question gives its table, and every table that is the same."""
    given: dict[str, Question] = {}
    for table in tables.values():
        for question in (question for question in table.questions if question.split):
            firsts = (given.setdefault(identity, question) for identity in table.content.identities)
            if first := next((first for first in list(firsts) if first.split != question.split), None):
                same = "it" if first in table.questions else f"{first.table!r}, which has the same cells,"
                problems.append(
                    f"{question.place} puts {question.table!r} in {question.split}, but {first.place} puts {same} "
                    f"in {first.split}. Give a table one split, so that no test table is trained on."
                )
    pairs = ((name, given.get(identity)) for name, table in tables.items() for identity in table.content.identities)
    return {name: question.split for name, question in pairs if question and question.split}


def _splits(
    reading: Reading,
    tables: Mapping[str, OwnTable],
    released: Mapping[str, ReleasedTable],
    stated: dict[str, str],
    rest: str | None,
) -> dict[str, str]:
    """What the user asks for, by a question or for all the `rest`, comes before what the release has."""
    contents = {name: table.content for name, table in tables.items()}
    before = released_splits(contents, released)
    splits = assign_splits(contents, stated if rest else before | stated, rest)
    for name in sorted(name for name in before if before[name] != splits[name]):
        asker = "its questions ask" if name in stated else "the option split asks"
        logger.warning("%s moves from %s to %s, as %s.", name, before[name], splits[name], asker)
    if not rest and (absent := [split for split in SPLITS if split not in splits.values()]):
        reading.notes.append(
            f"No table is in the {' or '.join(absent)} split. "
            f"A question's `split` can place one, and `--option files.split={absent[-1]}` all the others."
        )
    return splits


def _records(
    shown: SourceTable, table: OwnTable, asked: Iterable[Question], split: str, whole: bool
) -> Iterator[Record]:
    source = {"file": str(table.file), "table": shown.source_id, "html": table.html}
    cut = [] if whole or table.fits_one_page else pages(shown, split, source)
    if cut and asked:
        logger.warning(size_notice(shown, len(cut)))
        shown = replace(shown, paged=True)
    keys = set()
    for question in asked:
        if (key := f"{shown.source_id}/{question.key}") in keys:
            yield Dropped(TASK, split, key, "duplicate_question", question.text)
        else:
            answers = separate(question.answers, shown)
            yield Example(TASK, split, key, question.record, shown, answers, {"question": question.text})
        keys.add(key)
    yield from cut or ([] if asked or not shown.html else [BareTable(split, source, shown)])


SEED = Seed(
    name=NAME,
    title="Own tables",
    tasks=(TASK,),
    read=read,
    read_text=partial(read, as_text=True),
    license=licenses.UNKNOWN,
    options={"license": "", "encoding": "", "columns": "", "split": ""},
)
