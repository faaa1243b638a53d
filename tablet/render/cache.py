"""Finished images on disk, one file each, under a name that follows from all that decides their pixels."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import SystemRandom

import msgspec
from zlib_ng import zlib_ng

from tablet.errors import TabletError
from tablet.render.machine import environment
from tablet.render.page import Box
from tablet.system import cache_folder, write_whole

DEFAULT_GIGABYTES = 50

_FOLDERS = 256
_SLACK = 0.05
"""A folder is trimmed about once for each such part of its share that is written to it."""


class Drawn(msgspec.Struct, array_like=True):
    image: bytes
    width: int
    height: int
    complexity: float
    missing_images: int
    boxes: list[Box]


class ImageCache:
    """The images of one table in one style. Writers need no lock: they write the same bytes, whole or not at all."""

    def __init__(self, html: str, style: str, webp: bool = False) -> None:
        self._folder = cache_folder("images")
        self._table = hashlib.sha256(f"{environment()['digest']} {style} {webp}\n{html}".encode()).hexdigest()

    def has(self, highlighted: Sequence[int]) -> bool:
        return self._path(highlighted).exists()

    def get(self, highlighted: Sequence[int]) -> Drawn | None:
        """An entry that a power cut or a bad disk has damaged counts as absent."""
        path = self._path(highlighted)
        try:
            entry = path.read_bytes()
        except FileNotFoundError:
            return None
        with suppress(OSError):  # It may be another user's.
            os.utime(path)
        checksum, body = entry[:4], entry[4:]
        return msgspec.msgpack.decode(body, type=Drawn) if body and checksum == _checksum(body) else None

    def put(self, highlighted: Sequence[int], drawn: Drawn) -> None:
        body, path = msgspec.msgpack.encode(drawn), self._path(highlighted)
        write_whole(path, _checksum(body) + body)
        # Names spread evenly, so each folder keeps to its share. By chance, so that processes need no common count.
        share = size_limit() / _FOLDERS
        if SystemRandom().random() * _SLACK * share < len(body):
            _trim(path.parent, (1 - _SLACK) * share)

    def _path(self, highlighted: Sequence[int]) -> Path:
        name = hashlib.sha256(f"{self._table} {list(highlighted)}".encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]


def size_limit() -> float:
    """In bytes."""
    setting = os.environ.get("TABLET_IMAGE_CACHE_GB") or DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(setting) >= 0:
            return float(setting) * 1e9
    raise TabletError(f"TABLET_IMAGE_CACHE_GB is {setting!r}. Give a number of gigabytes, such as 200, or unset it.")


def _trim(folder: Path, size: float) -> None:
    """Keep the entries that were used last."""
    entries = []
    for path in folder.glob("[!.]*"):  # The others are still being written.
        with suppress(FileNotFoundError):
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    for _, taken, path in sorted(entries, reverse=True):
        if (size := size - taken) < 0:
            with suppress(FileNotFoundError, PermissionError):
                path.unlink()


def _checksum(body: bytes) -> bytes:
    return zlib_ng.crc32(body).to_bytes(4)
