"""PubTabNet's layout: a folder of images for each split, and one file with a line of HTML tokens for each table."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil, floor
from typing import Any

from tablet.exporters.job import Export
from tablet.exporters.structure.annotation import WORD, Annotation
from tablet.exporters.structure.tables import CONFIG, SHORT_SPLITS, Files, Named, write_tables
from tablet.render.coding import image_format
from tablet.render.roles import header_rows
from tablet.tables import Table

__all__ = ["CONFIG", "write"]


def write(job: Export) -> None:
    records = (record | {"imgid": number} for number, (_, record) in enumerate(write_tables(job, _form)))
    job.write_lines("PubTabNet_2.0.0.jsonl", records)


def _form(named: Named, annotation: Annotation) -> tuple[Files, dict[str, Any]]:
    filename, split = f"{named.name}.{image_format(annotation.image)}", SHORT_SPLITS[named.split]
    return {f"{split}/{filename}": annotation.image}, {
        "filename": filename,
        "split": split,
        "html": {"structure": {"tokens": list(_tokens(annotation.table))}, "cells": _cells(annotation)},
        "table_id": named.table_id,
        "style": annotation.style,
        "boxes": annotation.boxes(),
    }


def _tokens(table: Table) -> Iterator[str]:
    top = header_rows(table)
    # A cell cannot reach out of its section.
    if any(cell.row < top < cell.row + cell.row_span for cell in table.cells):
        top = 0
    for tag, rows in (("thead", table.rows[:top]), ("tbody", table.rows[top:])):
        yield from [f"<{tag}>"] * bool(rows)
        for row in rows:
            yield "<tr>"
            for cell in row:
                spans = {"rowspan": cell.row_span, "colspan": cell.column_span}
                attributes = [f' {name}="{span}"' for name, span in spans.items() if span > 1]
                yield from ("<td", *attributes, ">", "</td>") if attributes else ("<td>", "</td>")
            yield "</tr>"
        yield from [f"</{tag}>"] * bool(rows)


def _cells(annotation: Annotation) -> list[dict[str, Any]]:
    """As in PubTabNet, a box is that of the cell's text, in whole pixels, and an empty cell has none."""
    words = defaultdict(list)
    for word in annotation.of_kind(WORD):
        words[word.cell].append(word.bounds)
    cells: list[dict[str, Any]] = [{"tokens": list(cell.text)} for cell in annotation.table.cells]
    for index, cell in enumerate(cells):
        if cell["tokens"] and index in words:
            lefts, tops, rights, bottoms = zip(*words[index], strict=True)
            cell["bbox"] = [floor(min(lefts)), floor(min(tops)), ceil(max(rights)), ceil(max(bottoms))]
    return cells
