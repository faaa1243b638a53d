"""Shards as a source that `datasets` can unpack or stream.

Its own Parquet loader takes every path for a pattern, and knows no views.
"""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import xxhash
from datasets import ArrowBasedBuilder, DatasetInfo, Features, SplitGenerator
from datasets.builder import Key

from tablet import __version__, render
from tablet.errors import TabletError
from tablet.release.manifest import Shard
from tablet.release.opening import Release
from tablet.release.schema import SCHEMAS
from tablet.system import batched

if TYPE_CHECKING:
    from tablet.release.views import View

log = logging.getLogger(__name__)

_VIEWED_AT_ONCE = 16


class ViewError(TabletError):
    """A view gave no rows, or could not be drawn."""


class _Stretch(NamedTuple):
    """What `datasets` shuffles and deals out to workers."""

    shard: Shard
    groups: Sequence[int] | None = None


class ShardSource(ArrowBasedBuilder):
    def __init__(self, release: Release, shards: Sequence[Shard], view: View | None, workers: int | None) -> None:
        self._release, self._shards, self._view, self._workers = release, shards, view, workers
        # This names the cache, so a rebuild is never served old rows.
        shown = view and (view.name, __version__, view.draws and render.environment()["digest"])
        content = repr([release.location, shown, *(shard.sha256 for shard in shards)])
        super().__init__(dataset_name="tablet", config_id=xxhash.xxh3_128_hexdigest(content.encode()))

    def _info(self) -> DatasetInfo:
        kind = "text" if self._view and not self._view.shows_image else self._shards[0].kind
        return DatasetInfo(features=Features.from_arrow_schema(SCHEMAS[kind]))

    def _split_generators(self, dl_manager: object) -> list[SplitGenerator]:
        return [SplitGenerator(self._shards[0].split, {"stretches": list(map(_Stretch, self._shards))})]

    def _generate_more_gen_kwargs(self, stretches: list[_Stretch]) -> Iterator[dict[str, Any]]:
        """For `IterableDataset.reshard`: one stretch a row group."""
        for shard, groups in stretches:
            with self._release.parquet(shard) as file:
                yield {"stretches": [_Stretch(shard, [group]) for group in groups or range(file.num_row_groups)]}

    def _generate_tables(self, stretches: list[_Stretch]) -> Iterator[tuple[Key, pa.Table]]:
        schema, left_out, kept = self.info.features.arrow_schema, Counter[str](), 0

        def leave_out(row: Mapping[str, Any], reason: str, error: Exception | None) -> None:
            if error:
                raise ViewError(f"{row['id']} cannot be shown in this view: {error}") from error
            left_out[reason] += 1

        for number, stretch in enumerate(stretches):
            tables = self._row_groups(stretch)
            if self._view:
                batches = (batch for table in tables for batch in table.to_batches(_VIEWED_AT_ONCE))
                rows = self._view.each((row for part in batches for row in part.to_pylist()), leave_out, self._workers)
                tables = (pa.Table.from_pylist(batch, schema) for batch in batched(rows, _VIEWED_AT_ONCE))
            for place, table in enumerate(tables):
                kept += len(table)
                yield Key(number, place), table.cast(schema)
        if self._view and left_out:
            reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in left_out.most_common())
            if not kept and len(stretches) == len(self._shards):
                raise ViewError(f"The view {self._view.name} suits none of the rows: {reasons}. Choose another.")
            log.warning("The view %s leaves out rows: %s.", self._view.name, reasons)

    def _row_groups(self, stretch: _Stretch) -> Iterator[pa.Table]:
        with self._release.parquet(stretch.shard) as file:
            for group in stretch.groups or range(file.num_row_groups):
                yield file.read_row_group(group, use_threads=False)
