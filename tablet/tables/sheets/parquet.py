"""Reading a Parquet file as one table."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tablet.tables.model import MAX_GRID_POSITIONS, TableError, check_size
from tablet.tables.sheets.frames import Column, labelled_sheet, values_of
from tablet.tables.sheets.sheet import Sheet

MAX_UNPACKED_BYTES = 50_000_000

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_MIDNIGHT = re.compile(r"^(\d{4}-\d\d-\d\d) 00:00:00$")


def read_parquet(path: Path) -> Sheet:
    """Column names are the header. What pandas has noted of its index and its levels of columns is restored."""
    try:
        with pq.ParquetFile(path) as file:
            table = _unpacked(file)
        pandas = table.schema.pandas_metadata or {}
        stored = pandas.get("index_columns", [])
        levels = len(pandas.get("column_indexes", []))
        index: list[Column] = [
            (
                ("" if level["name"] is None else str(level["name"]),),
                range(level["start"], level["stop"], level["step"]),
            )
            for level in stored
            if isinstance(level, dict)
        ]
        # A tool that filters rows leaves pandas' note as it was.
        index = [level for level in index if len(level[1]) == table.num_rows]
        kinds = {about.get("field_name"): str(about.get("numpy_type")) for about in pandas.get("columns", [])}
        data: list[Column] = []
        for name, column in zip(table.column_names, table.columns, strict=True):
            unnamed, kind = _UNNAMED_INDEX.fullmatch(name), kinds.get(name, "")
            if not unnamed and name not in stored:
                data.append((_label(name, levels), _values(column, kind)))
            else:
                index.append((("" if unnamed else name,), _values(column, kind)))
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError, TypeError, AttributeError) as error:
        raise TableError("It is not a readable Parquet file. Write it again, or save the table as CSV.") from error
    return labelled_sheet(index, data)


def _unpacked(file: pq.ParquetFile) -> pa.Table:
    """A few bytes of Parquet can stand for any number of copies of a long text, or for a list of any length."""
    about = file.metadata
    check_size(about.num_rows + 1, about.num_columns)
    groups = list(map(about.row_group, range(about.num_row_groups)))
    lists = [number for number in range(about.num_columns) if about.schema.column(number).max_repetition_level]
    # Arrow ends the process if asked about a damaged column. Opening it for no rows raises an error instead.
    for place in range(len(groups)) if lists else ():
        next(file.reader.iter_batches(0, [place], lists, use_threads=False), None)
    values = sum(group.column(number).num_values for group in groups for number in lists)
    if (values := values + about.num_rows * (about.num_columns - len(lists))) > MAX_GRID_POSITIONS:
        raise TableError(f"It has {values:,} values, with those in lists; the limit is {MAX_GRID_POSITIONS:,}.")
    too_large = TableError(f"It unpacks to too many bytes; the limit is {MAX_UNPACKED_BYTES:,}.")
    if (stored := sum(group.total_byte_size for group in groups)) > MAX_UNPACKED_BYTES:
        raise too_large
    batches, size = [], 0
    # No row of plain values is larger than all that is stored, which bounds a batch.
    for batch in file.iter_batches(batch_size=min(4 * MAX_UNPACKED_BYTES // (stored + 1), 10_000)):
        batches.append(batch)
        if (size := size + sum(map(_decoded_bytes, batch.columns))) > MAX_UNPACKED_BYTES:
            raise too_large
    return pa.Table.from_batches(batches, file.schema_arrow)


def _decoded_bytes(column: pa.Array) -> int:
    return int((column.dictionary_decode() if pa.types.is_dictionary(column.type) else column).nbytes)


def _label(name: str, levels: int) -> tuple[str, ...]:
    """pandas writes a label of several levels as `('2023', 'H1')`, and a date as a midnight."""
    try:
        label = ast.literal_eval(name) if levels > 1 else name
    except (ValueError, SyntaxError):
        label = name
    parts = map(str, label) if isinstance(label, tuple) and label else (name,)
    return tuple(_MIDNIGHT.sub(r"\1", part) for part in parts)


def _values(column: pa.ChunkedArray, pandas_type: str) -> Sequence[Any]:
    """pandas stores a month or a quarter as a count from 1970, and an interval as its two ends."""
    if pandas_type.startswith(("period[", "interval[")):
        import pandas as pd

        return values_of(pd.Series(pd.api.types.pandas_dtype(pandas_type).__from_arrow__(column)))
    return list(column.to_numpy() if pa.types.is_floating(column.type) else column.to_pylist())
