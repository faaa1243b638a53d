"""`<split>.jsonl` with a line for each table: its image, its OTSL, and its boxes where they are known."""

import json
from contextlib import ExitStack
from functools import cache

from tablet.exporters.job import Export
from tablet.exporters.structure.annotation import Annotation
from tablet.exporters.structure.tables import CONFIG, Files, Named, write_tables
from tablet.render.coding import image_format
from tablet.tables.views import to_otsl

__all__ = ["CONFIG", "write"]


def write(job: Export) -> None:
    with ExitStack() as stack:
        lines = cache(lambda split: stack.enter_context((job.folder / f"{split}.jsonl").open("w", encoding="utf-8")))
        for table, line in write_tables(job, _form, needs_boxes=False):
            print(line, file=lines(table.split))


def _form(named: Named, annotation: Annotation) -> tuple[Files, str]:
    table, path = annotation.table, f"images/{named.name}.{image_format(annotation.image)}"
    record = {
        "table_id": named.table_id,
        "image": path,
        "width": annotation.width,
        "height": annotation.height,
        "style": annotation.style,
        "otsl": to_otsl(table),
        "rows": table.height,
        "columns": table.width,
        "boxes": annotation.boxes() if annotation.parts else None,
    }
    return {path: annotation.image}, json.dumps(record, ensure_ascii=False)
