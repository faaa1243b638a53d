"""Writing Parquet shards, each named by its content."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tablet.release.manifest import Label, Shard
from tablet.release.repeats import REPEATED, compact_schema, compact_table, unpacked_bytes
from tablet.release.schema import EXAMPLE_KINDS, SCHEMAS
from tablet.system import write_whole

SHARD_BYTES = 128 << 20
"""Decoded, which is what a reader must hold in memory."""
COMPLEXITY_BINS = 20

_DISTINCT = ("id", "atomic", "key", "record")
"""Like the nested columns, they seldom repeat, so a dictionary would only cost time."""
_LOOKUP_KINDS = ("sources", "index")
_LOOKUP_GROUP_BYTES = 256 << 10
_ROWS_A_BATCH = 2_000


class Destination(NamedTuple):
    """The release folder, and the part of it that is being built."""

    root: Path
    part: str

    @property
    def folder(self) -> Path:
        return self.root / "data" / self.part


class ShardWriter:
    """Use it in a `with` block, then read `shards`.

    Keep a table's rows adjacent: dictionary encoding then stores its image and HTML once. `sources` and `index`
    rows must come sorted. Any other shard is one row group, because Arrow reads a second one ahead on threads of its
    own, and those may hang or abort a program that leaves a stream of stock `datasets`.
    """

    def __init__(self, destination: Destination, label: Label) -> None:
        self.shards: list[Shard] = []
        self._destination, self._label = destination, label
        self._schema = compact_schema(SCHEMAS[label.kind])
        self._rows: list[Mapping[str, Any]] = []
        self._tables: list[pa.Table] = []
        self._bytes = 0

    def add(self, row: Mapping[str, Any]) -> None:
        """Columns that the row leaves out are null."""
        self._rows.append(row)
        self._bytes += _size(row)
        if self._bytes >= SHARD_BYTES:
            self._finish_shard()
        # Images stay in one batch, so that they share one dictionary.
        elif len(self._rows) == _ROWS_A_BATCH and "image" not in self._schema.names:
            self._convert()

    def add_table(self, table: pa.Table) -> None:
        """Add many rows at once, far fewer than fill a shard."""
        self._tables.append(table.select(self._schema.names).cast(self._schema))
        self._bytes += unpacked_bytes(self._tables[-1])
        if self._bytes >= SHARD_BYTES:
            self._finish_shard()

    def __enter__(self) -> ShardWriter:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self._finish_shard()

    def _convert(self) -> None:
        if self._rows:
            self._tables.append(compact_table(self._rows, self._schema))
            self._rows = []

    def _finish_shard(self) -> None:
        self._convert()
        if any(self._tables):
            table = pa.concat_tables(self._tables).unify_dictionaries()
            self.shards.append(_write(self._destination, self._label, table))
        self._tables, self._bytes = [], 0


def write_shards(destination: Destination, label: Label, rows: Iterable[Mapping[str, Any]]) -> list[Shard]:
    with ShardWriter(destination, label) as writer:
        for row in rows:
            writer.add(row)
    return writer.shards


def _write(destination: Destination, label: Label, table: pa.Table) -> Shard:
    size, is_sorted = unpacked_bytes(table), label.kind in _LOOKUP_KINDS
    with pq.ParquetWriter(
        sink := pa.BufferOutputStream(),
        table.schema,
        compression="zstd",
        use_dictionary=[*REPEATED, *(name for name in table.schema.names if name not in _DISTINCT)],
        # Past this limit Parquet stops using the dictionary, and would store every copy.
        dictionary_pagesize_limit=4 * SHARD_BYTES,
        write_statistics=[name for name in ("id", "key", "task", "seed", "table_id") if name in table.schema.names],
        write_page_index=not is_sorted,
        # Readers are to see plain columns, not the dictionaries that they were written from.
        store_schema=False,
    ) as writer:
        writer.add_key_value_metadata(table.schema.metadata or {})
        writer.write_table(table, max(1, len(table) * _LOOKUP_GROUP_BYTES // size) if is_sorted else len(table))
    content = sink.getvalue()
    sha256 = hashlib.sha256(content).hexdigest()
    words = dict.fromkeys(filter(None, (label.task, label.seed, label.task and label.split)))
    name = re.sub(r"[^\w-]", "_", "-".join([*words, sha256[:16]]), flags=re.ASCII)
    path = destination.folder / label.kind / (label.task or label.seed or "") / f"{name}.parquet"
    if not (path.exists() and checksum(path) == sha256):
        write_whole(path, content)
    return Shard(
        **msgspec.structs.asdict(label),
        path=path.relative_to(destination.root).as_posix(),
        rows=len(table),
        bytes=len(content),
        unpacked_bytes=size,
        sha256=sha256,
        first=table[0][0].as_py() if is_sorted else None,
        last=table[0][-1].as_py() if is_sorted else None,
        tallies=_tallies(table) if label.kind in EXAMPLE_KINDS else {},
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(root: Path, shard: Shard) -> bool:
    path = root / shard.path
    return path.is_file() and checksum(path) == shard.sha256


def _size(row: Mapping[str, Any]) -> int:
    """About its decoded bytes."""
    size = 8 * len(row)
    for value in row.values():
        if type(value) is str or type(value) is bytes:
            size += len(value)
        elif type(value) is dict:
            size += _size(value)
        elif value and type(value) in (list, tuple):
            size += sum(map(_size, value)) if type(value[0]) is dict else len(value) * len(str(value[0]))
    return size


def _tallies(table: pa.Table) -> dict[str, dict[str, int]]:
    """Rows by image source, by their bin of complexity, and by the power of two above their prompt's bytes."""
    lengths = pc.binary_length(pc.struct_field(pc.list_flatten(table["prompt"]), "content")).to_numpy()
    bins = pc.floor(pc.multiply(table["complexity"], COMPLEXITY_BINS)).cast(pa.int32())
    columns = {
        "image_source": table["image_source"],
        "complexity": pc.min_element_wise(bins, COMPLEXITY_BINS - 1, skip_nulls=False),
        "prompt_length": pa.array(2 ** np.ceil(np.log2(np.maximum(lengths, 1))).astype(np.int64)),
    }
    return {
        name: dict(sorted((str(entry["values"]), entry["counts"]) for entry in counts))
        for name, values in columns.items()
        if (counts := pc.value_counts(values.drop_null()).to_pylist())
    }
