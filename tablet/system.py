"""What every stage needs from the machine: a cache folder, progress bars, whole files."""

import errno
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

from tablet.errors import TabletError

Item = TypeVar("Item")

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_RIGHT = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


class WriteError(TabletError, OSError):
    """A disk is full, or a folder cannot be written to."""


def cannot_write(path: Path, cause: object, is_full: bool = True) -> WriteError:
    remedy = "Free some disk space and run again" if is_full else "Make it writable"
    other = "set TABLET_CACHE to" if path.is_relative_to(_cache()) else "choose"
    return WriteError(f"Cannot write {path}: {cause}. {remedy}, or {other} another folder.")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Name the path and the remedy. The system's own error for a full disk names neither."""
    try:
        yield
    except OSError as error:
        # A refusal to read some other file is not ours to explain.
        is_ours = error.errno in _NO_RIGHT and _is_near(Path(str(error.filename)), path)
        if error.errno and (error.errno in _NO_ROOM or is_ours):
            raise cannot_write(path, os.strerror(error.errno), error.errno in _NO_ROOM) from error
        raise


def _is_near(failed: Path, path: Path) -> bool:
    return path.is_relative_to(failed) or failed.is_relative_to(path) or failed.suffix == ".tmp"


def _cache() -> Path:
    return Path(os.environ.get("TABLET_CACHE") or user_cache_path("tablet")).absolute()


def cache_folder(name: str) -> Path:
    """A folder under `TABLET_CACHE`, else under the user's cache directory."""
    with writing_to(folder := _cache() / name):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def progress(label: str, total: int | None, unit: str, items: Iterable[Any] | None = None) -> Any:
    """A bar with rate and time left. Off a terminal it reports rarely, to keep logs short."""
    from tqdm import tqdm

    bar = partial(tqdm, items, desc=label, total=total, unit=f" {unit}", delay=1, smoothing=0.05)
    return bar() if sys.stderr.isatty() else bar(mininterval=15, maxinterval=60)


def in_bytes(size: float) -> str:
    """Such as `1.05GB`."""
    from tqdm import tqdm

    return tqdm.format_sizeof(size, "B")


def write_whole(path: Path, content: bytes | str) -> None:
    """Text is written as UTF-8, with `?` for half of a surrogate pair."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
