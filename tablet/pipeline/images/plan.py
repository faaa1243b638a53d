"""The plan: which examples stay, and which shard each goes into. It lives on disk, so that memory stays flat."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from tablet.pipeline.accounting import OVER_LIMIT, Place
from tablet.pipeline.images import seed_store
from tablet.pipeline.rows import Highlights
from tablet.records import Dropped
from tablet.release.manifest import Label

STAYING = "FROM examples WHERE fate IS NULL"
_IN_SPAN = "work.rowid >= ? AND work.rowid < ?"


class Base(NamedTuple):
    """An example that rows can be generated from."""

    seed: str
    ref: str
    place: int = 0
    source_key: str = ""
    held_out: bool = False


class Cut(msgspec.Struct, frozen=True):
    """The rows of one job."""

    digest: str
    start: int
    stop: int
    draws: bool
    label: Label
    twin_label: Label | None
    """The shard of the same examples on their synthetic tables. An example goes into both or neither."""


class Plan:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._sql = connection.execute

    def offers(self) -> list[tuple[str, str, str, str]]:
        """Each seed, task, origin and split that has an example."""
        return self._sql(f"SELECT DISTINCT seed, task, origin, split {STAYING}").fetchall()

    def cuts(self) -> list[Cut]:
        return [msgspec.msgpack.decode(data, type=Cut) for (data,) in self._sql("SELECT data FROM cuts")]

    def examples_of(self, cut: Cut) -> Iterator[tuple[str, str | None, int, bytes | None]]:
        """Each one's table, its twin, and what `payload` gives."""
        query = "SELECT work.ref, work.twin, place, data FROM work JOIN examples USING (n) LEFT JOIN payloads USING (n)"
        return self._sql(f"{query} WHERE {_IN_SPAN} ORDER BY work.rowid", (cut.start, cut.stop))

    def tables_of(self, cut: Cut) -> Iterator[tuple[str, str, list[str], list[int] | None]]:
        """Each one's ref, licence and splits, and its cell hashes if planning needed them."""
        joined = f"work JOIN tables USING (ref) LEFT JOIN hashes USING (ref) WHERE {_IN_SPAN} ORDER BY work.rowid"
        rows = self._sql(f"SELECT ref, license, splits, cell_hashes FROM {joined}", (cut.start, cut.stop))
        return ((ref, name, splits.split(), data and msgspec.msgpack.decode(data)) for ref, name, splits, data in rows)

    def want_images(self, cuts: Iterable[Cut]) -> tuple[int, int, int]:
        """Choose what `wanted_images` gives. Returns the number of tables and of images, and about their bytes."""
        self._sql("DROP TABLE IF EXISTS temp.wanted")
        self._sql("CREATE TEMP TABLE wanted (ref, marks, PRIMARY KEY (ref, marks)) WITHOUT ROWID")
        for cut in cuts:
            for side, ref in enumerate(("ref", "twin") if cut.twin_label else ("ref",)):
                marks = f"coalesce(json_extract(nullif(marks, ''), '$[{side}]'), '[]')"
                query = f"INSERT OR IGNORE INTO wanted SELECT {ref}, {marks} FROM work WHERE {_IN_SPAN}"
                self._sql(query, (cut.start, cut.stop))
        sums = "count(DISTINCT ref), count(*), total(image_bytes)"
        return self._sql(f"SELECT {sums} FROM wanted JOIN tables USING (ref) WHERE drawn").fetchone()

    def wanted_images(self) -> Iterator[tuple[str, str, list[Highlights]]]:
        """Each table's seed and ref, with its sets of highlights."""
        rows = self._sql("SELECT seed, ref, marks FROM wanted JOIN tables USING (ref) WHERE drawn ORDER BY ref")
        for (seed, ref), own in groupby(rows, itemgetter(0, 1)):
            yield seed, ref, [tuple(json.loads(marks)) for *_, marks in own]

    def image_bytes(self, cut: Cut) -> int:
        """About what its distinct images take."""
        distinct = f"SELECT DISTINCT ref, marks FROM work WHERE {_IN_SPAN}"
        query = f"SELECT sum(image_bytes) FROM ({distinct}) JOIN tables USING (ref)"
        return self._sql(query, (cut.start, cut.stop)).fetchone()[0] * (2 if cut.twin_label else 1)

    def text_bytes(self) -> int:
        """About what the examples' own text takes before compression."""
        return self._sql(f"SELECT coalesce(sum(size), 0) {STAYING}").fetchone()[0]

    def restyles_any(self) -> bool:
        styled = "(SELECT ref FROM tables WHERE styled)"
        return bool(self._sql(f"SELECT 1 FROM work WHERE ref IN {styled} OR twin IN {styled} LIMIT 1").fetchone())

    def tables(self, seed: str) -> dict[str, Base]:
        """By id, those that the seed gave for the wanted tasks and splits."""
        query = "SELECT DISTINCT table_id, ref FROM examples WHERE seed = ? AND ref NOTNULL"
        return {name: Base(seed, ref) for name, ref in self._sql(query, (seed,))}

    def fates(self) -> Iterator[tuple[Place, str | None, int]]:
        query = "SELECT seed, task, split, fate, count(*) FROM examples GROUP BY 1, 2, 3, 4"
        return (((seed, task, split), fate, rows) for seed, task, split, fate, rows in self._sql(query))

    def drops(self, seed: str) -> Iterator[Dropped]:
        """By id, but for those over the limit."""
        query = "SELECT task, split, id, fate, detail FROM examples WHERE seed = ? AND fate != ? ORDER BY 3, 4, 5"
        for task, split, name, *reason in self._sql(query, (seed, OVER_LIMIT)):
            yield Dropped(task, split, name.removeprefix(f"{task}/{split}/"), *reason)

    def source_keys(self, seed: str, lost: Collection[str]) -> Iterator[str]:
        """In order, of the examples that stay, but for the ids in `lost`."""
        query = f"SELECT DISTINCT source_key {STAYING} AND seed = ? AND id NOT IN (SELECT value FROM json_each(?))"
        return map(itemgetter(0), self._sql(f"{query} ORDER BY 1", (seed, json.dumps(list(lost)))))

    def index(self, place: Place, lost: Collection[str]) -> Iterator[Mapping[str, str]]:
        query = f"SELECT id, source_key {STAYING} AND (seed, task, split) = (?, ?, ?) ORDER BY id"
        return ({"id": name, "source_key": key} for name, key in self._sql(query, place) if name not in lost)


@contextmanager
def open_plan(path: Path) -> Iterator[Plan]:
    with seed_store.open_database(path) as connection:
        yield Plan(connection)
