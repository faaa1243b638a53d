"""The tables and pictures in a user's folder, and the names that they go by."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path, PurePosixPath

from tablet.errors import TabletError
from tablet.seeds.files_ids import OwnTable, Siblings
from tablet.seeds.files_questions import Question, heads_questions
from tablet.seeds.files_splits import Content
from tablet.seeds.seed import OrderedMap, ReleasedTable
from tablet.tables import NoTableError, TableError, read_html
from tablet.tables.files import PICTURE_SUFFIXES, USE_DATASET, FolderContents, asks_and_answers, opening, read_parts
from tablet.tables.paging import fits_one_page
from tablet.tables.sheets import SHEET_SUFFIXES

_UNDECODED = re.compile("[\udc80-\udcff]")
_TRANSCRIPTIONS = (".html", ".htm", ".md", ".markdown", ".csv", ".tsv")
_MAX_SUGGESTIONS = 20

logger = logging.getLogger(__name__)


class Folder:
    """What cannot be read is added to `problems`, so that one run finds it all."""

    def __init__(
        self,
        root: Path,
        contents: FolderContents,
        encoding: str | None,
        released: Mapping[str, ReleasedTable],
        problems: list[str],
        mapper: OrderedMap,
    ) -> None:
        self.root, self.contents, self.tables = root, contents, list[OwnTable]()
        self._unreadable: set[str] = set()
        self._suggestions: dict[str, str] = {}
        self._aliases: dict[str, OwnTable] = {}
        self._crops: dict[tuple[OwnTable, tuple[float, ...]], OwnTable] = {}
        paths = [*contents.tables, *contents.pictures]
        for path, found in zip(paths, mapper(partial(_found_in, root, encoding), paths), strict=True):
            if isinstance(found, NoTableError):
                logger.warning("Left out %s: it holds no table.", path)
                contents.others.append(path)
            elif isinstance(found, TabletError):
                problems.append(str(found))
                file = path.relative_to(root)
                self._unreadable.update(_forms(file.as_posix(), file.with_suffix("").as_posix()))
            else:
                self.tables += filter(None, found)
                if None in found:
                    self._note_questions(path)
        self._pair_transcriptions()
        self._siblings = Siblings([table for table in self.tables if not table.pictured], released)

    def table_of(self, question: Question) -> OwnTable | None:
        """None where its file could not be read. A name is first looked for beside the questions file."""
        beside = (question.file.parent.relative_to(self.root) / question.table.replace("\\", "/")).as_posix()
        name = beside if _folded(beside) in self._named else question.table
        matches = self._named.get(_folded(name), [])
        if len({table.file for table in matches}) > 1:
            matches = [table for table in matches if name in (table.full_name, table.stem + table.ending)] or matches
        if not matches:
            if any(_folded(name) == bad or _folded(name).startswith(f"{bad}-") for bad in self._unreadable):
                return None
            raise TabletError(f"{question.place}: there is no table {question.table!r:.80}. {self._advice(name)}")
        if all(table.pictured and table.file == matches[0].file for table in matches):
            return self._region(question, matches)
        if all(table.file == matches[0].file for table in matches):
            if earlier := self._siblings.as_released(question, _folded(name), matches):
                return earlier
            if len(matches) == 1:
                self._siblings.check_first_of_sheet(question, matches[0])
        if len(matches) > 1:
            several = {table.file for table in matches if table.part}
            names = (f"{one.file}-1" if one.file in several and not one.part else one.full_name for one in matches)
            choices = " or ".join(map(repr, names))
            raise TabletError(f"{question.place}: the table {question.table!r} could be {choices}. Name one of them.")
        return matches[0]

    def used_tables(self) -> list[OwnTable]:
        """Once the questions are attached. A page that is asked about only in crops is not itself published."""
        crops = defaultdict(list)
        for (page, _), crop in self._crops.items():
            crop.content = page.content if page.html else crop.content
            crops[page].append(crop)
        for page in (page for page in crops if page.html and not page.questions):
            if len(crops[page]) == 1:
                crops[page][0].html = page.html
            else:
                logger.warning("Left out the transcription of %s: it fits one of several crops.", page.full_name)
            page.html = ""
        used = [table for table in self.tables if table.html or table.questions]
        # A workbook and its export to PDF hold the same tables, though nothing says which page has which.
        stems = [{_folded(table.stem) for table in used if table.pictured == kind} for kind in (True, False)]
        for table in used:
            if all(_folded(table.stem) in kind for kind in stems):
                table.content = table.content._replace(document=_folded(table.stem))
        return used

    def _note_questions(self, path: Path) -> None:
        if path.suffix.lower() not in SHEET_SUFFIXES:
            logger.warning("%s: left out a table of questions. To ask them, save it as questions.csv.", path)
        elif path not in self.contents.questions:
            logger.warning("%s is read as questions, since it has their columns.", path)
            self.contents.questions.append(path)

    def _pair_transcriptions(self) -> None:
        """`scan.html` transcribes `scan.png`, and `report-3.md` the third page of `report.pdf`."""
        counts = Counter(table.file for table in self.tables)
        texts, taken = defaultdict(list), set()
        for table in self.tables:
            if not table.pictured and counts[table.file] == 1 and table.file.suffix.lower() in _TRANSCRIPTIONS:
                texts[_folded(table.stem)].append(table)
        for picture in (table for table in self.tables if table.pictured):
            stem = f"{picture.stem}-{picture.part or 1}" if counts[picture.file] > 1 else picture.stem
            if found := texts.get(_folded(stem)):
                text = min(found, key=lambda table: _TRANSCRIPTIONS.index(table.file.suffix.lower()))
                picture.html, picture.content = text.html, text.content
                self._aliases[str(text.file)] = picture
                taken.add(text)
        if taken:
            logger.info("%s file(s) are read as transcriptions of the pictures with the same names.", len(taken))
            self.tables = [table for table in self.tables if table not in taken]

    @cached_property
    def _named(self) -> dict[str, list[OwnTable]]:
        """A question may name its table with or without the folder and the suffix, in any letter case."""
        named: dict[str, list[OwnTable]] = defaultdict(list)
        for table in self.tables:
            endings = ["", f"-{table.part or 1}"]
            endings += [f"-{table.part}-1"] if self._siblings.later_on_sheet(table) else []
            for alias in _forms(*(f"{start}{end}" for start in (table.file, table.stem) for end in endings)):
                named[alias].append(table)
        for file, picture in self._aliases.items():
            for alias in _forms(file):
                named[alias].append(picture)
        return dict(named)

    def _region(self, question: Question, pages: list[OwnTable]) -> OwnTable:
        if pages[0].damage:
            return pages[0]
        page, crop = question.region()
        if page is None and len(pages) > 1:
            raise TabletError(f"{question.place}: {pages[0].file} has {len(pages)} pages. Give one in a column `page`.")
        if not (chosen := [table for table in pages if page in (None, int(table.part or 1))]):
            raise TabletError(f"{question.place}: {question.table!r} has no page {page}. Pages count from 1.")
        if crop and (chosen[0], crop) not in self._crops:
            self._crops[chosen[0], crop] = OwnTable(chosen[0].file, chosen[0].part, pictured=True, crop=crop)
            self.tables.append(self._crops[chosen[0], crop])
        return self._crops[chosen[0], crop] if crop else chosen[0]

    def _advice(self, name: str) -> str:
        if len(name) > 200 or name.startswith(("<", "{", "[", "|")):
            return "If that column holds the tables themselves, use the seed `dataset`."
        if name not in self._suggestions and len(self._suggestions) < _MAX_SUGGESTIONS:
            close = get_close_matches(name, [table.full_name for table in self.tables], 1, cutoff=0)
            self._suggestions[name] = f"The closest is {close[0]!r}." if close else ""
        return self._suggestions.get(name, "")


def _found_in(root: Path, encoding: str | None, path: Path) -> Sequence[OwnTable | None] | TabletError:
    """A file's tables or pages, with None for a table of questions; or why it cannot be read."""
    file = PurePosixPath(path.relative_to(root).as_posix())
    if _UNDECODED.search(str(file)):
        return TabletError(f"The name of {str(path)!a} is not UTF-8, so it cannot be part of an id. Rename it.")
    try:
        if path.suffix.lower() in PICTURE_SUFFIXES:
            return _pages(path, file)
        return [_table(path, file, part, html) for part, html in read_parts(path, encoding).items()]
    except TabletError as error:
        return error


def _table(path: Path, file: PurePosixPath, part: str, html: str) -> OwnTable | None:
    with opening(path):
        model = read_html(html)
        if heads_questions(model.texts[0]):
            return None
        if path.suffix.lower() == ".parquet" and asks_and_answers(model.texts[0]):
            raise TableError(f"It holds questions and their answers, not a table. {USE_DATASET}")
        return OwnTable(file, part, html, Content.of(model), fits_one_page(model))


def _pages(path: Path, file: PurePosixPath) -> list[OwnTable]:
    from tablet.tables.pictures import page_count

    try:
        with opening(path):
            numbers = range(1, page_count(path.read_bytes()) + 1)
    except TableError as error:
        return [OwnTable(file, pictured=True, damage=str(error))]
    return [OwnTable(file, str(number) if number > 1 else "", pictured=True) for number in numbers]


def _forms(*names: str) -> set[str]:
    return {_folded(form) for name in names for form in (name, name.rpartition("/")[2])}


def _folded(name: str) -> str:
    # macOS stores the accents of file names decomposed.
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")
