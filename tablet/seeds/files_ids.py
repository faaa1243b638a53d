"""A table in a user's folder, and the id that it keeps from one build to the next."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import PurePosixPath

from tablet.errors import TabletError
from tablet.seeds.files_questions import Question
from tablet.seeds.files_splits import Content, similarity
from tablet.seeds.seed import ReleasedTable
from tablet.tables.overlap import cell_hashes

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class OwnTable:
    file: PurePosixPath
    """Below the seed's folder."""
    part: str = ""
    """Its sheet, its number or its page; empty for the first of those that are numbered."""
    html: str = ""
    """For a picture, its transcription."""
    content: Content = field(default_factory=lambda: Content(()))
    fits_one_page: bool = True
    pictured: bool = False
    crop: tuple[float, ...] = ()
    damage: str = ""
    """Why a picture cannot be opened, which matters only if it is used."""
    questions: list[Question] = field(default_factory=list)

    @property
    def stem(self) -> str:
        return str(self.file.with_suffix(""))

    @property
    def ending(self) -> str:
        return "".join(f"-{piece}" for piece in (self.part, "x".join(f"{edge:g}" for edge in self.crop)) if piece)

    @property
    def full_name(self) -> str:
        return f"{self.file}{self.ending}"


def table_ids(tables: list[OwnTable], released: Mapping[str, ReleasedTable]) -> dict[str, OwnTable]:
    """An id is the path without its suffix, then the sheet or number, so that a further sheet changes none.

    Where a new file or a table further up the page would change one, the table keeps the id that it has in the release.
    """
    uses = Counter(table.stem + table.ending for table in tables)
    usual = {
        table: table.stem + table.ending if uses[table.stem + table.ending] == 1 else table.full_name
        for table in tables
    }
    owners = {name: table.file for table, name in usual.items()}
    siblings = Counter(table.file for table in tables)
    claims = []
    for table, name in usual.items():
        for old in _earlier_ids(table, name, siblings[table.file]) if released else ():
            if old in released and owners.get(old, table.file) == table.file:
                fit = similarity(table.content.values, released[old].cell_hashes)
                if fit >= 0.5 or old == name or (siblings[table.file] == 1 and old == table.stem):
                    claims.append((-fit, old != name, old, table))
    ids: dict[OwnTable, str] = {}
    taken: set[str] = set()
    for *_, old, table in sorted(claims, key=lambda claim: claim[:3]):
        if table not in ids and old not in taken:
            ids[table] = old
            taken.add(old)
    for table, name in usual.items():
        if table not in ids:
            spare = (f"{table.stem}-{number}" for number in count(2))
            ids[table] = name if name not in taken else next(new for new in spare if new not in taken | owners.keys())
            taken.add(ids[table])
    return {ids[table]: table for table in tables}


def _earlier_ids(table: OwnTable, name: str, siblings: int) -> Iterator[str]:
    yield from {name, table.full_name, table.stem + table.ending}
    if not table.pictured:
        # Another table may have been put first on its sheet.
        yield from (name[:place] for place in range(len(table.stem), len(name)) if name[place] == "-")
        yield from (table.stem, str(table.file))
        yield from (f"{table.stem}-{number}" for number in range(1, min(siblings + 10, 200)))


class Siblings:
    """The tables that share a file. A question must not slip from one to another."""

    def __init__(self, tables: list[OwnTable], released: Mapping[str, ReleasedTable]) -> None:
        self._tables, self._released = tables, released
        self._in_file = defaultdict[PurePosixPath, list[OwnTable]](list)
        self._noticed: set[OwnTable] = set()
        self._later = defaultdict[tuple[PurePosixPath, str], list[OwnTable]](list)
        for table in tables:
            self._in_file[table.file].append(table)
            for place in (place for place, letter in enumerate(table.part) if place and letter == "-"):
                self._later[table.file, table.part[:place]].append(table)

    def as_released(self, question: Question, name: str, matches: list[OwnTable]) -> OwnTable | None:
        """Where the release has this question, if a further table has taken `name` or made it ambiguous."""
        siblings = self._in_file[matches[0].file]
        found = [
            (table, old)
            for table, old in (self._asked.get((matches[0].file, question.key), ()) if len(siblings) > 1 else ())
            if (table in matches if len(matches) > 1 else name.endswith(_ending(old.source_id, table).casefold()))
        ]
        if len(found) != 1 or matches == [found[0][0]]:
            return None
        table, old = found[0]
        # If the release held several of today's tables as one, the question may be on any of them.
        theirs = (set(other.content.values).difference(table.content.values) for other in siblings)
        if any(len(values.intersection(old.cell_hashes)) > 0.8 * len(values) for values in theirs):
            return None
        if table not in self._noticed:
            self._noticed.add(table)
            now = f"{table.file}-{table.part or 1}"
            logger.warning(
                "%s: as in the release, %r is the table that is now %r.", question.place, question.table, now
            )
        return table

    def later_on_sheet(self, table: OwnTable) -> list[OwnTable]:
        return self._later.get((table.file, table.part), [])

    def check_first_of_sheet(self, question: Question, table: OwnTable) -> None:
        """A sheet's name stands for its first table, but a question that gives it may mean another."""
        # A short answer, such as a count, is in some cell by chance.
        answers = set(cell_hashes(answer for answer in question.answers if len(answer) > 2))
        if not question.table.endswith("-1") and answers and answers.isdisjoint(table.content.values):
            for other in self.later_on_sheet(table):
                if answers.issubset(other.content.values):
                    raise TabletError(
                        f"{question.place}: {question.table!r} has several tables, and the answer is not in the first. "
                        f"Name {other.full_name!r}, which holds it, or the first as '{table.full_name}-1'."
                    )

    @cached_property
    def _asked(self) -> dict[tuple[PurePosixPath, str], list[tuple[OwnTable, ReleasedTable]]]:
        """The tables on which the release has a question, by their file and its key."""
        asked = defaultdict(list)
        for name, table in table_ids(self._tables, self._released).items():
            for source_id in self._released[name].asked if name in self._released else ():
                asked[table.file, source_id.removeprefix(f"{name}/")].append((table, self._released[name]))
        return asked


def _ending(table_id: str, table: OwnTable) -> str:
    return table_id.removeprefix(table.stem).removeprefix(table.file.suffix) or "-1"
