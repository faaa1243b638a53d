"""One export: the rows that it covers, under their view, and the folder that it fills."""

from __future__ import annotations

import json
import shutil
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import starmap, tee
from pathlib import Path
from typing import Any

import xxhash

from tablet.errors import TabletError
from tablet.release.opening import Release
from tablet.release.views import View, parse_view
from tablet.render.coding import image_format, portable
from tablet.workers import in_batches, local_workers

Row = dict[str, Any]

_ROWS_AT_ONCE = 64


@dataclass
class Exported:
    folder: Path
    written: Counter[str] = field(default_factory=Counter)
    """Rows by split."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Rows by reason."""


@dataclass
class Export:
    release: Release
    config: str
    split: str | None
    tasks: Collection[str] | None
    view: str | None
    folder: Path
    """Where to write. It is moved to `result.folder` at the end."""
    result: Exported
    workers: int
    _images: dict[str, str] = field(default_factory=dict, init=False)

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(shard.split for shard in self.release.shards(self.config, self.split, self.tasks)))

    def rows(self, split: str) -> Iterator[Row]:
        """The examples that have an answer, which count as written."""
        shards = [shard for shard in self.release.shards(self.config, self.split, self.tasks) if shard.split == split]
        if any(shard.task is None for shard in shards):
            raise TabletError(f"The config {self.config!r} holds no examples. Choose another.")
        view = parse_view(self.view)
        if view != View() and any(shard.kind != "examples" for shard in shards):
            raise TabletError(f"The config {self.config!r} has no table images, so it has no views.")

        def answered() -> Iterator[Row]:
            for batch in self.release.scan(shards, compact=True):
                for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
                    for row in batch.slice(start, _ROWS_AT_ONCE).to_pylist():
                        self.result.written[split] += 1
                        if row["answers"]:
                            yield row
                        else:
                            self.leave_out(split, "no_answer")

        def unshown(row: object, reason: str, error: Exception | None) -> None:
            if error:
                raise error
            self.leave_out(split, reason)

        return view.each(answered(), unshown, self.workers)

    def leave_out(self, split: str, reason: str) -> None:
        self.result.written[split] -= 1
        self.result.left_out[reason] += 1

    def with_image_files(self, rows: Iterable[Row]) -> Iterator[tuple[Row, list[str]]]:
        """Each with its image's one file, if it has an image: a path from the export's folder."""

        def first_copy(row: Row, digest: str) -> bytes | None:
            if not digest or digest in self._images:
                return None
            self._images[digest] = ""
            return row["image"]["bytes"]

        kept, sent = tee((row, _digest(row.get("image"))) for row in rows)
        # Only stored images need another format.
        with local_workers(self.workers if parse_view(self.view) == View() else 1) as mapper:
            contents = in_batches(mapper, _portable, starmap(first_copy, sent))
            for (row, digest), content in zip(kept, contents, strict=True):
                if content:
                    self._images[digest] = f"images/{digest[:2]}/{digest}.{image_format(content)}"
                    self.write_file(self._images[digest], content)
                yield row, [self._images[digest]] if digest else []

    def write_file(self, path: str, content: bytes) -> None:
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content)

    def write_lines(self, name: str, records: Iterable[Mapping[str, Any]]) -> None:
        """JSON Lines. No file is made for no records, as loaders refuse an empty one."""
        with (self.folder / name).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            is_empty = not file.tell()
        if is_empty:
            (self.folder / name).unlink()


def _digest(image: Mapping[str, Any] | None) -> str:
    return xxhash.xxh3_128_hexdigest(image["bytes"]) if image else ""


def _portable(image: bytes | None) -> bytes | None:
    return image and portable(image)


@contextmanager
def exporting(
    release: Release,
    config: str,
    split: str | None,
    tasks: Collection[str] | None,
    view: str | None,
    out: Path,
    workers: int,
) -> Iterator[Export]:
    out = out.expanduser().resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise TabletError(f"{out} is not an empty folder. Choose a new or empty one.")
    # A folder that exists may be a mounted volume, and files cannot be renamed onto one.
    scratch = (out if out.exists() else out.parent) / f".{out.name}.{uuid.uuid4().hex[:8]}.tmp"
    scratch.mkdir(parents=True)
    try:
        job = Export(release, config, split, tasks, view, scratch, Exported(out), workers)
        yield job
        if job.result.left_out and not job.result.written.total():
            reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in job.result.left_out.items())
            raise TabletError(f"No row can be exported: {reasons}. Choose another config, task or view.")
        out.mkdir(exist_ok=True)
        for path in list(scratch.iterdir()):
            path.rename(out / path.name)
    finally:
        shutil.rmtree(scratch)
