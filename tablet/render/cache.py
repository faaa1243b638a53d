"""Finished images on disk, one file each, under a name that follows from all that decides their pixels."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
from zlib_ng import zlib_ng

from tablet.render.machine import environment
from tablet.render.page import Box
from tablet.system import cache_folder, write_whole


class Drawn(msgspec.Struct, array_like=True):
    image: bytes
    width: int
    height: int
    complexity: float
    missing_images: int
    boxes: list[Box]


class ImageCache:
    """The images of one table in one style. Writers need no lock: they write the same bytes, whole or not at all."""

    def __init__(self, html: str, style: str) -> None:
        self._folder = cache_folder("images") / environment()["digest"]
        self._table = hashlib.sha256(f"{style}\n{html}".encode()).hexdigest()

    def get(self, highlighted: Sequence[int]) -> Drawn | None:
        """An entry that a power cut or a bad disk has damaged counts as absent."""
        try:
            entry = self._path(highlighted).read_bytes()
        except FileNotFoundError:
            return None
        checksum, body = entry[:4], entry[4:]
        return msgspec.msgpack.decode(body, type=Drawn) if body and checksum == _checksum(body) else None

    def put(self, highlighted: Sequence[int], drawn: Drawn) -> None:
        body = msgspec.msgpack.encode(drawn)
        write_whole(self._path(highlighted), _checksum(body) + body)

    def _path(self, highlighted: Sequence[int]) -> Path:
        name = hashlib.sha256(f"{self._table} {list(highlighted)}".encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]


def _checksum(body: bytes) -> bytes:
    return zlib_ng.crc32(body).to_bytes(4)
