"""Holding a table's image and HTML once for all its rows, on the way into a shard and out of it.

Parquet stores these columns as dictionaries. Spelling them out in memory would copy and hash gigabytes for nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

Result = TypeVar("Result")

REPEATED = ("image.bytes", "html")

_HTML = pa.dictionary(pa.int32(), pa.string())
_IMAGE = pa.struct([("bytes", pa.dictionary(pa.int32(), pa.binary())), ("path", pa.string())])


def compact_schema(schema: pa.Schema) -> pa.Schema:
    types = {"image": _IMAGE, "html": _HTML}
    return pa.schema([(field.name, types.get(field.name, field.type)) for field in schema], schema.metadata)


def compact_table(rows: Sequence[Mapping[str, Any]], schema: pa.Schema) -> pa.Table:
    """`pa.Table.from_pylist` for a `compact_schema`."""
    columns = []
    for name, kind in zip(schema.names, schema.types, strict=True):
        values = [row.get(name) for row in rows]
        if kind == _IMAGE:
            contents = _dictionary([image and image["bytes"] for image in values], pa.binary())
            fields = [contents, pa.nulls(len(rows), pa.string())]
            columns.append(pa.StructArray.from_arrays(fields, type=kind, mask=contents.is_null()))
        else:
            columns.append(_dictionary(values, pa.string()) if kind == _HTML else pa.array(values, kind))
    return pa.Table.from_arrays(columns, schema=schema)


def for_each_row(batch: pa.RecordBatch, name: str, function: Callable[[pa.Buffer], Result]) -> list[Result | None]:
    """`function` of one of the `REPEATED` columns, called once for each distinct value. A null gives None."""
    column = pa.table(batch).flatten()[name].chunk(0)
    results = [function(value.as_buffer()) for value in column.dictionary]
    return [None if place is None else results[place] for place in column.indices.to_pylist()]


def unpacked_bytes(table: pa.Table | pa.RecordBatch) -> int:
    """What `nbytes` would be with every copy spelled out."""
    size = table.nbytes
    for batch in pa.table(table).flatten().to_batches():
        for column in batch.columns:
            if pa.types.is_dictionary(column.type):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                size += pc.sum(lengths, min_count=0).as_py() - column.dictionary.nbytes
    return size


def _dictionary(values: Sequence[Any], kind: pa.DataType) -> pa.DictionaryArray:
    places: dict[Any, int] = {}
    indices = [None if value is None else places.setdefault(value, len(places)) for value in values]
    return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int32()), pa.array(places, kind))
