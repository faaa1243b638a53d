"""One seed's part of the plan: all that its reader gave, in a database that workers read from."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import xxhash

from tablet.errors import TabletError
from tablet.pipeline.rows import Highlights
from tablet.records import Dropped, Example, SourceTable, rank
from tablet.release.schema import source_row
from tablet.system import cannot_write, replacing
from tablet.wikipedia import inline_images

BARE = ""
"""The task of a row that only offers its table to the generated tasks."""


class Payload(msgspec.Struct, array_like=True):
    """An example without its table and source record, which are stored once."""

    task: str
    split: str
    source_id: str
    key: str | None
    answers: tuple[str, ...]
    atomic: dict[str, Any]
    highlights: Highlights
    twin_highlights: Highlights
    prompt: str | None
    completion: str | None
    license: str
    variant: str | None = None
    """The markup that a generated row is drawn from, where that is not its table's own."""

    def on(self, table: SourceTable) -> Example:
        table = replace(table, html=self.variant) if self.variant and self.variant != table.html else table
        return Example(
            *(self.task, self.split, self.source_id, {}, table, self.answers, self.atomic, self.highlights),
            key=self.key,
            prompt=self.prompt,
            completion=self.completion,
        )


class Entry(NamedTuple):
    """What planning needs to know of an example that was read."""

    id: str
    seed: str
    task: str
    split: str
    fate: str | None = None
    """Why it is left out."""
    detail: str = ""
    origin: str | None = None
    rank: int | None = None
    table_id: str | None = None
    ref: str | None = None
    twin: str | None = None
    """The digests that name its table and its synthetic table."""
    source_key: str | None = None
    held_out: bool = False
    marks: str = ""
    """Its highlights on both tables as JSON, if it has any."""
    digest: bytes = b""
    size: int = 0
    """Both are of its payload."""

    @classmethod
    def dropped(cls, seed: str, drop: Dropped) -> Entry:
        return cls(drop.id, seed, drop.task, drop.split, drop.reason, drop.detail)


def enter(
    example: Example,
    ref: str,
    twin: str | None,
    source_key: str,
    held_out: bool,
    license_id: str,
    random_seed: int,
    variant: str | None = None,
) -> tuple[Entry, bytes]:
    """An example's entry and its coded payload."""
    marks, name = (example.highlights, example.synthetic.highlights if example.synthetic else ()), example.id
    content = example.task, example.split, example.source_id, example.key, example.answers, dict(example.atomic)
    data = encode(Payload(*content, *marks, example.prompt, example.completion, license_id, variant))
    entry = Entry(
        *(name, example.seed, example.task, example.split, None, "", example.origin or example.seed),
        *(rank(random_seed, name), example.table.id, ref, twin, source_key, held_out),
        *(json.dumps(marks) if any(marks) else "", xxhash.xxh3_128_digest(data), len(data)),
    )
    return entry, data


encode = msgspec.msgpack.Encoder().encode
decode_payload = msgspec.msgpack.Decoder(Payload).decode
_decode_table = msgspec.msgpack.Decoder(SourceTable).decode

ENTRY = ", ".join(Entry._fields)
ENTRY_SLOTS = ", ".join("?" * len(Entry._fields))
TABLE_FACTS = "ref PRIMARY KEY, seed, license, drawn, styled, offered, html_bytes, image_bytes"

_PRAGMAS = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;"
_SCHEMA = f"""
CREATE TABLE examples (place INTEGER PRIMARY KEY, {ENTRY});
CREATE TABLE payloads (place INTEGER PRIMARY KEY, data);
CREATE TABLE tables ({TABLE_FACTS}) WITHOUT ROWID;
CREATE TABLE contents (ref PRIMARY KEY, data);
CREATE TABLE sources (key PRIMARY KEY, seed, source_id, record);
CREATE TABLE notes (note);
"""


class SeedStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute
        self._last_table: tuple[str, SourceTable] | None = None

    def add_table(self, table: SourceTable, license_id: str) -> str:
        data, drawn = encode(table), table.image is None
        # What the media cache holds decides pixels too.
        ref = xxhash.xxh3_128_hexdigest(data + inline_images(table.html).encode())
        styled, offered = drawn and table.image_source == "synthetic", bool(table.html) and not table.paged
        image_bytes = len(table.image) if table.image else estimated_image_bytes(len(table.html))
        facts = ref, table.seed, license_id, drawn, styled, offered, len(table.html), image_bytes
        if self._sql("INSERT OR IGNORE INTO tables VALUES (?, ?, ?, ?, ?, ?, ?, ?)", facts).rowcount:
            self._sql("INSERT INTO contents VALUES (?, ?)", (ref, data))
        return ref

    def add_source(self, example: Example) -> str:
        row = source_row(example.seed, example.source_id, example.source)
        self._sql("INSERT OR IGNORE INTO sources VALUES (:key, :seed, :source_id, :record)", row)
        return row["key"]

    def add(self, entry: Entry, payload: bytes | None = None) -> None:
        place = self._sql(f"INSERT INTO examples VALUES (NULL, {ENTRY_SLOTS})", entry).lastrowid
        self._sql("INSERT INTO payloads VALUES (?, ?)", (place, payload))

    def add_notes(self, notes: Iterable[str]) -> None:
        for note in notes:
            self._sql("INSERT INTO notes VALUES (?)", (note,))

    def notes(self) -> list[str]:
        return [note for (note,) in self._sql("SELECT note FROM notes")]

    def offers(self) -> set[tuple[str, str, str]]:
        """Each task, origin and split that it has an example of."""
        return set(self._sql("SELECT DISTINCT task, origin, split FROM examples WHERE fate IS NULL"))

    def table(self, ref: str) -> SourceTable:
        """Asking again for the last table gives the same object, with its parsed model."""
        if self._last_table is None or self._last_table[0] != ref:
            (data,) = self._sql("SELECT data FROM contents WHERE ref = ?", (ref,)).fetchone()
            self._last_table = ref, _decode_table(data)
        return self._last_table[1]

    def payload(self, place: int) -> Payload:
        return decode_payload(self._sql("SELECT data FROM payloads WHERE place = ?", (place,)).fetchone()[0])

    def source(self, key: str) -> dict[str, str]:
        found = self._sql("SELECT * FROM sources WHERE key = ?", (key,)).fetchone()
        return dict(zip(("key", "seed", "source_id", "record"), found, strict=True))


def estimated_image_bytes(html_bytes: int) -> int:
    return 8_000 + 3 * html_bytes


@contextmanager
def new_seed_store(path: Path) -> Iterator[SeedStore]:
    with new_database(path, _SCHEMA) as connection:
        yield SeedStore(connection)


@contextmanager
def open_seed_store(path: Path) -> Iterator[SeedStore]:
    with open_database(path) as connection:
        yield SeedStore(connection)


@contextmanager
def new_database(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """It appears at `path` whole or not at all, and never changes after."""
    with replacing(path) as scratch:
        scratch.touch()
        with _explained(path), closing(sqlite3.connect(scratch.as_uri(), uri=True)) as connection:
            connection.executescript(_PRAGMAS + schema)
            yield connection
            connection.commit()
        with scratch.open("rb") as file:
            os.fsync(file.fileno())


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    with _explained(path), closing(sqlite3.connect(read_only(path), uri=True)) as connection:
        yield connection


def read_only(path: Path) -> str:
    # Immutable means no locks, which network file systems handle badly.
    return f"{path.as_uri()}?immutable=1"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise cannot_write(path.parent, f"{error}, there or in TMPDIR") from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise TabletError(f"The plan in {path.parent} is damaged. Delete that folder and run again.") from error
        raise
