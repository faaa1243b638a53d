"""The tables that an export covers, each once and in one split."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import xxhash

from tablet.errors import TabletError, unknown
from tablet.exporters.job import Export, Row
from tablet.exporters.structure.annotation import Annotation, annotate
from tablet.records import SPLITS
from tablet.release.schema import EXAMPLE_KINDS
from tablet.release.views import View, parse_view
from tablet.system import progress
from tablet.workers import on_workers

CONFIG = "tables"
SHORT_SPLITS = {"train": "train", "validation": "val", "test": "test"}
"""As PubTabNet and PubTables-1M name their folders."""

_COLUMNS = ("table_id", "seed", "splits", "html", "style", "image")

Record = TypeVar("Record")


class Named(NamedTuple):
    name: str
    """Unique, and fit to name a file."""
    table_id: str
    split: str


Files = dict[str, bytes]
"""By their paths from the export's folder."""
Form = Callable[[Named, Annotation], tuple[Files, Record] | str]
"""A table's files in one format, and what the format lists of it; or the reason why it has no place there."""


def write_tables(job: Export, form: Form[Record], needs_boxes: bool = True) -> Iterator[tuple[Named, Record]]:
    """Writes each table's files as its record is taken. `form` runs on the workers."""
    view = parse_view(job.view)
    if not view.shows_image:
        raise TabletError(f"This format pairs images with labels, and {view.name} has none. Choose a look or damage.")
    results = on_workers(partial(_in_form, form, view, needs_boxes), _rows(job), job.workers)
    for row, result in progress("Annotating", None, "tables", results):
        job.result.written[row["split"]] += 1
        if isinstance(result, str):
            job.leave_out(row["split"], result)
            continue
        for path, content in result[0].items():
            job.write_file(path, content)
        yield _named(row), result[1]


def _in_form(form: Form[Record], view: View, needs_boxes: bool, row: Row) -> tuple[Files, Record] | str:
    annotation = annotate(view, needs_boxes, row)
    return annotation if isinstance(annotation, str) else form(_named(row), annotation)


def _named(row: Row) -> Named:
    return Named(row["name"], row["table_id"], row["split"])


def _rows(job: Export) -> Iterator[Row]:
    if job.split not in (None, *SPLITS):
        raise unknown("split", str(job.split), SPLITS)
    wanted, names = _wanted_tables(job), set()
    for batch in job.release.scan(job.release.of_kind("tables"), _COLUMNS):
        for row in batch.to_pylist():
            # A table that any evaluation uses is never trained on.
            row["split"] = max(row["splits"], key=SPLITS.index)
            readable = re.sub(r"[^A-Za-z0-9]+", "-", row["table_id"])[:80]
            digest = xxhash.xxh3_64_hexdigest(f"{row['table_id']} {row['html']}".encode())
            row["name"] = f"{readable}-{digest}"
            if job.split in (None, row["split"]) and (wanted is None or row["table_id"] in wanted):
                if row["name"] not in names:
                    yield row | {"image": row["image"] if row["style"] == "original" else None}
                names.add(row["name"])


def _wanted_tables(job: Export) -> set[str] | None:
    """Those that the examples of the config or the tasks use."""
    if job.config != CONFIG:
        shards = job.release.shards(job.config, job.split, job.tasks)
    elif job.tasks:
        shards = [shard for task in job.tasks for shard in job.release.shards(task, None, None)]
    else:
        return None
    batches = job.release.scan([shard for shard in shards if shard.kind in EXAMPLE_KINDS], ("table_id",))
    return {table_id for batch in batches for table_id in batch["table_id"].to_pylist()}
