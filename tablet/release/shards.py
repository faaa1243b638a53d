"""Writing one Parquet shard, named by its content."""

from __future__ import annotations

import hashlib
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tablet.release.manifest import Label, Shard
from tablet.release.repeats import compact_schema, compact_table, unpacked_bytes
from tablet.release.schema import EXAMPLE_KINDS, SCHEMAS

ROW_GROUP_BYTES = 64 << 20
"""Decoded bytes, which is what a reader must hold in memory."""
COMPLEXITY_BINS = 20

_LOOKUP_KINDS = ("sources", "index")
_LOOKUP_GROUP_BYTES = 256 << 10
_LOOKUP_SHARD_BYTES = 64 << 20


class Destination(NamedTuple):
    """The release folder, and the part of it that is being built."""

    root: Path
    part: str

    @property
    def folder(self) -> Path:
        return self.root / "data" / self.part


class ShardWriter:
    """Use it in a `with` block, then read `shard`: None if no row was written.

    Keep a table's rows adjacent: dictionary encoding then stores its image and HTML once.
    """

    def __init__(self, destination: Destination, label: Label) -> None:
        self.shard: Shard | None = None
        self.unpacked_bytes = 0
        self._destination, self._label = destination, label
        self._schema = compact_schema(SCHEMAS[label.kind])
        self._sorted = label.kind in _LOOKUP_KINDS
        self._group_bytes = _LOOKUP_GROUP_BYTES if self._sorted else ROW_GROUP_BYTES
        self._pending: list[Mapping[str, Any]] = []
        self._pending_bytes = 0
        self._rows = 0
        self._keys: list[str] = []
        self._tallies: dict[str, Counter[str]] = defaultdict(Counter)

        destination.folder.mkdir(parents=True, exist_ok=True)
        self._scratch = destination.folder / f".{uuid.uuid4().hex}.tmp"
        self._writer = pq.ParquetWriter(
            self._scratch,
            self._schema,
            compression="zstd",
            # Past this limit Parquet stops using the dictionary, and would store every copy.
            dictionary_pagesize_limit=4 * ROW_GROUP_BYTES,
            write_statistics=[name for name in ("id", "key", "task", "seed", "table_id") if name in self._schema.names],
            write_page_index=not self._sorted,
            # Readers are to see plain columns, not the dictionaries that they were written from.
            store_schema=False,
        )
        self._writer.add_key_value_metadata(self._schema.metadata or {})

    def add(self, row: Mapping[str, Any]) -> None:
        """Columns that the row leaves out are null."""
        self._pending.append(row)
        self._pending_bytes += _size(row)
        if self._pending_bytes >= self._group_bytes:
            self._flush()

    def add_table(self, table: pa.Table) -> None:
        """Add many rows at once."""
        self._flush()
        if not table.num_rows:
            return
        step = max(1, table.num_rows * self._group_bytes // max(1, unpacked_bytes(table)))
        for start in range(0, table.num_rows, step):
            self._write_group(table.slice(start, step).select(self._schema.names).cast(self._schema))

    def __enter__(self) -> ShardWriter:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            with self._writer:
                if error_type is None:
                    self._flush()
            if error_type is None and self._rows:
                self.shard = self._publish()
        finally:
            self._scratch.unlink(missing_ok=True)

    def _flush(self) -> None:
        if self._pending:
            self._write_group(compact_table(self._pending, self._schema))
            self._pending, self._pending_bytes = [], 0

    def _write_group(self, table: pa.Table) -> None:
        self._writer.write_table(table, row_group_size=table.num_rows)
        self._rows += table.num_rows
        self.unpacked_bytes += unpacked_bytes(table)
        if self._sorted:
            self._keys = [self._keys[0] if self._keys else table[0][0].as_py(), table[0][-1].as_py()]
        if self._label.kind in EXAMPLE_KINDS:
            for name, values in _tallied(table).items():
                for entry in pc.value_counts(values.drop_null()).to_pylist():
                    self._tallies[name][str(entry["values"])] += entry["counts"]

    def _publish(self) -> Shard:
        label, sha256 = self._label, checksum(self._scratch)
        words = dict.fromkeys(filter(None, (label.task, label.seed, label.task and label.split)))
        name = re.sub(r"[^\w-]", "_", "-".join([*words, sha256[:16]]), flags=re.ASCII)
        path = self._destination.folder / label.kind / (label.task or label.seed or "") / f"{name}.parquet"
        size = self._scratch.stat().st_size
        if not (path.exists() and checksum(path) == sha256):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._scratch.replace(path)
        first, last = self._keys or (None, None)
        return Shard(
            **msgspec.structs.asdict(label),
            path=path.relative_to(self._destination.root).as_posix(),
            rows=self._rows,
            bytes=size,
            unpacked_bytes=self.unpacked_bytes,
            sha256=sha256,
            first=first,
            last=last,
            tallies={name: dict(sorted(counts.items())) for name, counts in self._tallies.items()},
        )


def write_shards(destination: Destination, label: Label, rows: Iterable[Mapping[str, Any]]) -> Iterator[Shard]:
    """Write small rows into as many shards as they need. `sources` and `index` rows must come sorted."""
    remaining = iter(rows)
    for first in remaining:
        with ShardWriter(destination, label) as writer:
            writer.add(first)
            while writer.unpacked_bytes < _LOOKUP_SHARD_BYTES and (row := next(remaining, None)) is not None:
                writer.add(row)
        if writer.shard:
            yield writer.shard


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(root: Path, shard: Shard) -> bool:
    path = root / shard.path
    return path.is_file() and checksum(path) == shard.sha256


def _size(value: Any) -> int:
    if isinstance(value, str | bytes):
        return len(value) + 4
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return sum(map(_size, value)) if isinstance(value, list | tuple) else 8


def _tallied(table: pa.Table) -> dict[str, pa.Array]:
    """Complexity by its bin, and prompt length in bytes by the next power of two."""
    lengths = pc.binary_length(pc.struct_field(pc.list_flatten(table["prompt"]), "content")).to_numpy()
    bins = pc.floor(pc.multiply(table["complexity"], COMPLEXITY_BINS)).cast(pa.int32())
    return {
        "image_source": table["image_source"],
        "complexity": pc.min_element_wise(bins, COMPLEXITY_BINS - 1, skip_nulls=False),
        "prompt_length": pa.array(2 ** np.ceil(np.log2(np.maximum(lengths, 1))).astype(np.int64)),
    }
