"""COCO's layout: `images/`, and `<split>.json` with PubTables-1M's classes, cells and words."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from tablet.exporters.job import Export
from tablet.exporters.structure.annotation import CLASSES, Annotation, Part
from tablet.exporters.structure.tables import CONFIG, Files, Named, write_tables
from tablet.render.coding import image_format

__all__ = ["CONFIG", "write"]


def write(job: Export) -> None:
    ids = count(1)
    with ExitStack() as stack:
        opened = cache(lambda split: stack.enter_context(_coco_file(job.folder / f"{split}.json")))
        for image_id, (table, (image, objects)) in enumerate(write_tables(job, _form), 1):
            file, images = opened(table.split)
            numbered = (f'{{"id": {next(ids)}, "image_id": {image_id}, {fields}}}' for fields in objects)
            file.write(",\n" * bool(images) + ", ".join(numbered))
            images.append({"id": image_id, **image})


def _form(named: Named, annotation: Annotation) -> tuple[Files, tuple[dict[str, Any], list[str]]]:
    """The image's entry, and each object's fields as JSON. Both still lack their ids."""
    filename = f"{named.name}.{image_format(annotation.image)}"
    image = {"file_name": filename, "width": annotation.width, "height": annotation.height, "table_id": named.table_id}
    objects = [json.dumps(_object(part))[1:-1] for part in annotation.parts]
    return {f"images/{filename}": annotation.image}, (image, objects)


@contextmanager
def _coco_file(path: Path) -> Iterator[tuple[TextIO, list[dict[str, Any]]]]:
    """The annotations are too many to hold, so they are written as they come, and the list of images at the end."""
    categories = [{"id": number, "name": name, "supercategory": "table"} for number, name in enumerate(CLASSES)]
    images: list[dict[str, Any]] = []
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(categories)},\n"annotations": [\n')
        yield file, images
        file.write(f'],\n"images": {json.dumps(images)}}}\n')


def _object(part: Part) -> dict[str, Any]:
    left, top, right, bottom = part.bounds
    width, height = round(right - left, 1), round(bottom - top, 1)
    return {
        "category_id": CLASSES.index(part.kind),
        "bbox": [left, top, width, height],
        "area": round(width * height, 1),
        "segmentation": [[value for corner in part.corners for value in corner]],
        "iscrowd": 0,
    } | ({} if part.cell is None else {"cell": part.cell, "text": part.text})
