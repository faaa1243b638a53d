"""PubTables-1M's layout, as Table Transformer trains on it: JPEG images, a PASCAL VOC file and the words of each."""

import json
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tablet.exporters.job import Export
from tablet.exporters.structure.annotation import CELL, WORD, Annotation
from tablet.exporters.structure.tables import CONFIG, SHORT_SPLITS, Files, Named, write_tables
from tablet.render.coding import MAX_JPEG_SIDE, decode, encode, image_format

__all__ = ["CONFIG", "write"]


def write(job: Export) -> None:
    for table, path in write_tables(job, _form):
        with (job.folder / f"{SHORT_SPLITS[table.split]}_filelist.txt").open("a", encoding="utf-8") as listing:
            print(path, file=listing)


def _form(named: Named, annotation: Annotation) -> tuple[Files, str] | str:
    if max(annotation.width, annotation.height) > MAX_JPEG_SIDE:
        return "too_large"
    name, image, path = named.name, annotation.image, f"{SHORT_SPLITS[named.split]}/{named.name}.xml"
    if image_format(image) != "jpeg":
        image = encode(decode(image), "JPEG", quality=95, subsampling=0)
    words = [
        {"bbox": word.bounds, "text": word.text, "flags": 0, "span_num": number, "line_num": 0, "block_num": 0}
        for number, word in enumerate(annotation.of_kind(WORD))
    ]
    files = {f"images/{name}.jpg": image, f"words/{name}_words.json": json.dumps(words).encode()}
    return files | {path: _xml(f"{name}.jpg", annotation)}, path


def _xml(filename: str, annotation: Annotation) -> bytes:
    root = Element("annotation")
    _add(root, filename=filename)
    _add(SubElement(root, "size"), width=annotation.width, height=annotation.height, depth=3)
    # Table Transformer refuses a class that it does not know.
    for part in (part for part in annotation.parts if part.kind not in (CELL, WORD)):
        left, top, right, bottom = part.bounds
        _add(element := SubElement(root, "object"), name=part.kind, pose="Frontal", truncated=0, difficult=0)
        _add(SubElement(element, "bndbox"), xmin=left, ymin=top, xmax=right, ymax=bottom)
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True)


def _add(parent: Element, **values: object) -> None:
    for tag, value in values.items():
        SubElement(parent, tag).text = str(value)
