"""Grouping and looking up records in a temporary file, so that a reader's memory does not grow with its seed."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

from tablet.errors import TabletError

Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> Iterator[tuple[str, list[Item]]]:
    """Questions by table, so that each table is read once and need not be kept. Groups come in the order first seen."""
    with _stored((key(item), item) for item in items) as database:
        rows = database.execute(
            "SELECT key, item FROM (SELECT key, min(rowid) AS first FROM items GROUP BY key) JOIN items USING (key)"
            " ORDER BY first, items.rowid"
        )
        for name, group in groupby(rows, itemgetter(0)):
            yield name, [pickle.loads(item) for _, item in group]


@contextmanager
def lookup(pairs: Iterable[tuple[str, Item]]) -> Iterator[Callable[[str], Item | None]]:
    """A function like `dict(pairs).get`, except that a repeated key keeps its first value."""

    def get(key: str) -> Item | None:
        found = database.execute("SELECT item FROM items WHERE key = ? ORDER BY rowid LIMIT 1", (key,)).fetchone()
        return pickle.loads(found[0]) if found else None

    with _stored(pairs) as database:
        yield get


@contextmanager
def _stored(pairs: Iterable[tuple[str, object]]) -> Iterator[sqlite3.Connection]:
    # A nameless database is a temporary file that not even a kill leaves behind.
    # A reader that is left unfinished is closed by whichever thread collects it.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        try:
            database.execute("CREATE TABLE items (key TEXT, item BLOB)")
            database.executemany("INSERT INTO items VALUES (?, ?)", ((key, _packed(key, item)) for key, item in pairs))
            database.execute("CREATE INDEX by_key ON items (key)")
            yield database
        except sqlite3.OperationalError as error:
            raise TabletError(f"A temporary file cannot be written ({error}). Free some space in TMPDIR.") from error


def _packed(key: str, item: object) -> bytes:
    try:
        return pickle.dumps(item)
    except RecursionError as error:
        raise TabletError(f"A record for {key!r} is nested too deeply. Get a fresh copy of its seed.") from error
