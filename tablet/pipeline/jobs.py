"""The unit of work that makes shards, and the digests that tell whether work was done before."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import xxhash

from tablet.records import Dropped
from tablet.release.manifest import Shard
from tablet.release.shards import Destination
from tablet.tasks import TASKS
from tablet.tasks.entries import built_in_tasks

BUILT_IN = frozenset(task.name for task in built_in_tasks(TASKS))
WORK = ".tablet"
"""The folder in a release that holds its lock and its receipts."""


class Receipt(msgspec.Struct):
    """What a finished job made."""

    shards: list[Shard]
    drops: list[Dropped] = []
    statistics: dict[str, dict[str, int]] = {}
    final: bool = True
    """False after a failure that may not recur: the next build runs the job again."""


class Job(NamedTuple):
    """Picklable, and independent of every other job."""

    key: str
    """`key_of` everything that decides the output."""
    rows: int
    run: Callable[[Destination], Receipt]


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For a job that piles up rows: searching them for cycles again and again takes an eighth of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def key_of(*inputs: Any) -> str:
    """A digest of `inputs` and of the code that works on them."""
    return xxhash.xxh3_128_hexdigest(msgspec.json.encode([_code(), *inputs], order="deterministic"))


@cache
def _code() -> str:
    files = (path for path in Path(__file__).parents[1].rglob("*") if path.suffix in (".py", ".toml", ".txt"))
    return xxhash.xxh3_128_hexdigest(b"".join(map(Path.read_bytes, sorted(files))))


def state_of(root: Path) -> str:
    """Changes when `root` or any file below it does. No file is read, and releases kept there are passed over."""
    digest = xxhash.xxh3_128()
    for path in files_below(root) if root.is_dir() else [root]:
        with suppress(FileNotFoundError):
            found = path.stat()
            digest.update(ascii((path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)).encode())
    return digest.hexdigest()


def files_below(root: Path) -> Iterator[Path]:
    seen: set[Path] = set()
    for parent, folders, files in os.walk(root.resolve(), followlinks=True):
        if (real := Path(parent).resolve()) in seen or (seen and WORK in folders):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - {".git"})
        yield from (Path(parent, name) for name in sorted(files))
