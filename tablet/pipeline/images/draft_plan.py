"""The plan while it is written: adding rows, leaving them out, and ordering them into cuts."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, starmap
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tablet.pipeline.accounting import OVER_LIMIT
from tablet.pipeline.images import seed_store
from tablet.pipeline.images.plan import STAYING, Base, Cut, Plan
from tablet.pipeline.images.seed_store import ENTRY, ENTRY_SLOTS, TABLE_FACTS, Entry
from tablet.records import SPLITS, rank

_SCHEMA = f"""
-- `place` is the example's in its seed's store, which has its payload unless `payloads` does.
CREATE TABLE examples (n INTEGER PRIMARY KEY, place, {ENTRY}, in_cap DEFAULT 1);
CREATE TABLE payloads (n INTEGER PRIMARY KEY, data);
CREATE TABLE tables ({TABLE_FACTS}) WITHOUT ROWID;
CREATE TABLE verdicts (ref PRIMARY KEY, is_test_table) WITHOUT ROWID;
CREATE TABLE hashes (ref PRIMARY KEY, cell_hashes);
-- A cut is a range of these rows. One with no `n` is a row of `tables`.
CREATE TABLE work (n, ref, twin, marks, splits);
CREATE TABLE cuts (data);
"""


class Work(NamedTuple):
    """A row to be written, with what decides its content and its size."""

    n: int | None
    ref: str
    twin: str | None
    marks: str
    splits: str
    content: bytes
    size: int
    drawn: bool


class DraftPlan(Plan):
    def add_seed(self, store: Path) -> None:
        self._connection.commit()
        self._sql("ATTACH ? AS seed", (seed_store.read_only(store),))
        self._sql(f"INSERT INTO examples (place, {ENTRY}) SELECT * FROM seed.examples")
        self._sql("INSERT OR IGNORE INTO tables SELECT * FROM seed.tables")
        self._connection.commit()
        self._sql("DETACH seed")

    def add(self, rows: Sequence[tuple[Entry, bytes | None]]) -> None:
        """Each entry with its payload."""
        (start,) = self._sql("SELECT coalesce(max(n), 0) + 1 FROM examples").fetchone()
        insert = self._connection.executemany
        insert(f"INSERT INTO examples ({ENTRY}) VALUES ({ENTRY_SLOTS})", map(itemgetter(0), rows))
        insert("INSERT INTO payloads VALUES (?, ?)", enumerate(map(itemgetter(1), rows), start))

    def set_payload(self, n: int | None, payload: bytes | None) -> None:
        self._sql("INSERT OR REPLACE INTO payloads VALUES (?, ?)", (n, payload))

    def payload(self, n: int | None) -> tuple[int, bytes | None]:
        """Its place in its seed's store, and the payload if it is here."""
        return self._sql("SELECT place, data FROM examples LEFT JOIN payloads USING (n) WHERE n = ?", (n,)).fetchone()

    # Generating

    def tasks(self) -> set[str]:
        return {task for (task,) in self._sql(f"SELECT DISTINCT task {STAYING}")} - {seed_store.BARE}

    def table_bases(self, seed: str, split: str) -> Iterator[Base]:
        """An example of each table, in a seeded order. A table serves test if any test example uses it, else train."""
        query = """
        SELECT seed, ref, place, source_key, held_out FROM (
            SELECT *, row_number() OVER (PARTITION BY table_id ORDER BY split != 'test', split != 'train', id) AS turn
            FROM examples WHERE seed = ? AND place NOTNULL AND ref IN (SELECT ref FROM tables WHERE offered)
        ) WHERE turn = 1 AND split = ? ORDER BY rank_of(table_id)
        """
        return starmap(Base, self._sql(query, (seed, split)))

    def example_bases(self, seed: str, split: str) -> Iterator[Base]:
        condition = "seed = ? AND split = ? AND place NOTNULL AND task != ? AND NOT held_out ORDER BY rank"
        query = f"SELECT seed, ref, place, source_key, held_out {STAYING} AND {condition}"
        return starmap(Base, self._sql(query, (seed, split, seed_store.BARE)))

    # Keeping test tables out of training

    def test_tables(self) -> Iterator[Base]:
        return starmap(Base, self._sql("SELECT DISTINCT seed, ref FROM examples WHERE split = 'test' AND ref NOTNULL"))

    def training_tables(self, task: str, seeds: Collection[str], by_row: bool) -> Iterator[Base]:
        """Each once, or `by_row` once for each row, in the order in which a limit takes them."""
        # A generated row has no `place`, and its table was judged before it was made.
        read = f"{STAYING} AND place NOTNULL AND split = 'train'"
        rows = f"{read} AND task = ? AND seed IN (SELECT value FROM json_each(?))"
        query = (
            f"SELECT seed, ref {rows} ORDER BY rank" if by_row else f"SELECT DISTINCT seed, ref {rows} ORDER BY 1, 2"
        )
        return starmap(Base, self._sql(query, (task, json.dumps(list(seeds)))))

    def verdict(self, ref: str) -> bool | None:
        found = self._sql("SELECT is_test_table FROM verdicts WHERE ref = ?", (ref,)).fetchone()
        return found and bool(found[0])

    def set_verdict(self, ref: str, is_test_table: bool) -> None:
        self._sql("INSERT OR IGNORE INTO verdicts VALUES (?, ?)", (ref, is_test_table))

    def keep_hashes(self, ref: str, cell_hashes: Sequence[int]) -> None:
        """So that the table need not be parsed again for its row of `tables`."""
        self._sql("INSERT OR IGNORE INTO hashes VALUES (?, ?)", (ref, msgspec.msgpack.encode(cell_hashes)))

    # Leaving out

    def forget_all_but(self, tasks: Collection[str] | None, splits: Collection[str]) -> None:
        for task, split in self._sql("SELECT DISTINCT task, split FROM examples").fetchall():
            if task == seed_store.BARE or split not in splits or (tasks is not None and task not in tasks):
                self._sql("DELETE FROM examples WHERE task = ? AND split = ?", (task, split))

    def leave_out_offer(self, reason: str, offer: tuple[str, str, str, str]) -> None:
        self._leave_out(reason, "(seed, task, origin, split) = (?, ?, ?, ?)", *offer)

    def leave_out_repeated_ids(self) -> None:
        if self._sql(f"SELECT 1 {STAYING} GROUP BY id HAVING count(*) > 1 LIMIT 1").fetchone():
            self._leave_out("duplicate_id", f"n NOT IN (SELECT min(n) {STAYING} GROUP BY id)")

    def leave_out_training(self, reason: str, task: str, refs: Collection[str]) -> None:
        condition = "split = 'train' AND task = ? AND ref IN (SELECT value FROM json_each(?))"
        self._leave_out(reason, condition, task, json.dumps(list(refs)))

    def apply_limit(self, limit: int) -> None:
        if self._any_has_over(limit):
            self._leave_out(OVER_LIMIT, f"n IN ({_beyond('TRUE')})", limit)

    def _any_has_over(self, rows: int) -> bool:
        """Counting the examples of each task and split costs far less than putting them in order."""
        return bool(self._sql(f"SELECT 1 {STAYING} GROUP BY task, split HAVING count(*) > ?", (rows,)).fetchone())

    def apply_cap(self, cap: int) -> None:
        training = "split = 'train' AND NOT held_out"
        self._sql(f"UPDATE examples SET in_cap = 0 WHERE n IN ({_beyond(training)})", (cap,))

    def _leave_out(self, reason: str, condition: str, *values: Any) -> None:
        self._sql(f"UPDATE examples SET fate = ? WHERE fate IS NULL AND ({condition})", (reason, *values))

    # Cutting

    def example_work(self) -> Iterator[tuple[tuple[str, str, str, bool, bool, bool], Iterator[Work]]]:
        """By seed, task, split, whether held out of training, inside the cap and paired with a synthetic table."""
        query = """
        SELECT examples.seed, task, split, held_out AND split = 'train', in_cap, twin NOTNULL,
            n, ref, twin, marks, '', CAST(hex(digest) || source_key AS BLOB), size + html_bytes + image_bytes, drawn
        FROM examples JOIN tables USING (ref) WHERE fate IS NULL ORDER BY 1, 2, 3, 4, 5, 6, table_id, ref, id
        """
        groups = groupby(self._sql(query), itemgetter(slice(6)))
        return ((group, (Work._make(row[6:]) for row in rows)) for group, rows in groups)

    def table_work(self, seed: str) -> Iterator[Work]:
        splits = " || ".join(f"CASE WHEN max(split = '{split}') THEN '{split} ' ELSE '' END" for split in SPLITS)
        query = f"""
        SELECT NULL, ref, NULL, '', {splits}, CAST(license AS BLOB), html_bytes + image_bytes, drawn
        FROM examples JOIN tables USING (ref) WHERE fate IS NULL AND examples.seed = ? GROUP BY table_id, ref
        """
        return map(Work._make, self._sql(f"{query} ORDER BY table_id, ref", (seed,)))

    def add_work(self, rows: Collection[Work]) -> range:
        (start,) = self._sql("SELECT coalesce(max(rowid), 0) + 1 FROM work").fetchone()
        self._connection.executemany("INSERT INTO work VALUES (?, ?, ?, ?, ?)", (row[:5] for row in rows))
        return range(start, start + len(rows))

    def add_cut(self, cut: Cut) -> None:
        self._sql("INSERT INTO cuts VALUES (?)", (msgspec.msgpack.encode(cut),))


def _beyond(condition: str) -> str:
    """The examples past the first `?` of their task and split, in the seeded order of their ids."""
    turns = f"SELECT n, row_number() OVER (PARTITION BY task, split ORDER BY rank) AS turn {STAYING} AND {condition}"
    return f"SELECT n FROM ({turns}) WHERE turn > ?"


@contextmanager
def new_plan(path: Path, random_seed: int) -> Iterator[DraftPlan]:
    with seed_store.new_database(path, _SCHEMA) as connection:
        connection.create_function("rank_of", 1, lambda name: rank(random_seed, name), deterministic=True)
        yield DraftPlan(connection)
