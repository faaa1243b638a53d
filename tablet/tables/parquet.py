"""Reading a Parquet file as one table."""

import datetime
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tablet.tables.model import MAX_GRID_POSITIONS, Table, TableError, check_size

MAX_UNPACKED_BYTES = 50_000_000

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(path: Path) -> Table:
    """Column names are the header, and a null is an empty cell."""
    try:
        with pq.ParquetFile(path) as file:
            data = _unpacked(file)
        columns = [
            [name, *_texts(name, column)]
            for name, column in zip(data.column_names, data.columns, strict=True)
            if not (_PANDAS_INDEX.fullmatch(name) and pa.types.is_integer(column.type))
        ]
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise TableError(f"It is not a readable Parquet file ({error}).") from error
    header, *rows = list(zip(*columns, strict=True)) or [()]
    return Table.from_grid([[_PANDAS_INDEX.sub("", name) for name in header], *filter(any, rows)])


def _unpacked(file: pq.ParquetFile) -> pa.Table:
    """A few bytes of Parquet can stand for any number of copies of a long text, or for a list of any length."""
    about = file.metadata
    check_size(about.num_rows + 1, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(number) for group in groups for number in range(about.num_columns)]
    if (values := sum(chunk.num_values for chunk in chunks)) > MAX_GRID_POSITIONS:
        raise TableError(f"It has {values:,} values, with those in lists; the limit is {MAX_GRID_POSITIONS:,}.")
    too_large = TableError(f"It unpacks to too many bytes; the limit is {MAX_UNPACKED_BYTES:,}.")
    if (stored := sum(chunk.total_uncompressed_size for chunk in chunks)) > MAX_UNPACKED_BYTES:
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


def _texts(name: str, column: pa.ChunkedArray) -> list[str]:
    if pa.types.is_floating(column.type):
        # NumPy prints a 32-bit 0.1 as 0.1.
        return ["" if np.isnan(value) else np.format_float_positional(value, trim="-") for value in column.to_numpy()]
    values = column.to_pylist()
    # pandas stores dates as midnights.
    if pa.types.is_timestamp(column.type) and all(value.time() == datetime.time() for value in values if value):
        values = [value and value.date() for value in values]

    def scalar(value: Any) -> str:
        if isinstance(value, bytes):
            raise TableError(f"The column {name!r} holds bytes, not text. Drop it or decode it.")
        return "" if value is None else str(value)

    return [
        json.dumps(value, ensure_ascii=False, default=scalar) if isinstance(value, list | dict) else scalar(value)
        for value in values
    ]
