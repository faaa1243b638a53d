"""Drawing a user's table files into a folder of PNG images."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tablet.errors import TabletError
from tablet.render.drawing import draw
from tablet.render.errors import RenderError
from tablet.render.machine import environment
from tablet.render.styles import resolve_style
from tablet.system import write_whole
from tablet.tables.files import read_table_file
from tablet.workers import in_order, local_workers

logger = logging.getLogger(__name__)


class FileResult(NamedTuple):
    written: list[Path]
    problems: list[str]
    missing_images: int


class _Image(NamedTuple):
    name: str
    png: bytes
    missing_images: int


def render_files(
    files: Sequence[Path], out: Path, style: str = "wikipedia", workers: int = 1, encoding: str | None = None
) -> Iterator[FileResult]:
    """Write `<stem>.png` for each table, and yield a result for each file. A bad file does not stop the others."""
    # What would fail for every file fails once, here.
    resolve_style(style, "", 0)
    environment()
    if out.is_file():
        raise TabletError(f"{out} is a file. Give a folder for the images.")
    out.mkdir(parents=True, exist_ok=True)

    names = _Names(file.stem for file in files)
    job = partial(_draw_file, style=style, encoding=encoding)
    with local_workers(max(1, min(workers, len(files)))) as mapper:
        for file, (images, problems) in in_order(mapper, job, files):
            written = [out / f"{names.claim(image.name, file)}.png" for image in images]
            for image, path in zip(images, written, strict=True):
                write_whole(path, image.png)
            yield FileResult(written, problems, sum(image.missing_images for image in images))


def _draw_file(file: Path, style: str, encoding: str | None) -> tuple[list[_Image], list[str]]:
    try:
        tables = read_table_file(file, encoding)
    except (TabletError, OSError) as error:
        return [], [str(error)]
    images, problems = [], []
    for name, html in tables.items():
        try:
            (rendering,) = draw(html, resolve_style(style, name, 0))
            images.append(_Image(name, rendering.image, rendering.missing_images))
        except RenderError as error:
            problems.append(f"{file}{f' ({name})' if len(tables) > 1 else ''}: {error}")
    return images, problems


class _Names:
    """Hands each name out once. Letter case is ignored, as some file systems ignore it."""

    def __init__(self, stems: Iterable[str]) -> None:
        self._stems = {stem.casefold() for stem in stems}
        self._taken: set[str] = set()

    def claim(self, wanted: str, file: Path) -> str:
        # A sheet's name may hold what a file's cannot.
        name = base = wanted.replace("/", "_")
        numbers = count(2)
        while name.casefold() in self._taken or (name != file.stem and name.casefold() in self._stems):
            name = f"{base}-{next(numbers)}"
        if name != base:
            logger.warning("%s is written as %s.png, since %s.png belongs to another table.", file, name, base)
        self._taken.add(name.casefold())
        return name
