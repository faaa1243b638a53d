"""A release as a `datasets` object."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from datasets import Dataset, IterableDataset
from datasets.exceptions import DatasetGenerationError

from tablet.errors import TabletError
from tablet.release.lookup import remember
from tablet.release.manifest import DEFAULT_CONFIG, Shard
from tablet.release.opening import Release, open_release
from tablet.release.unpacking import ShardSource, ViewError

if TYPE_CHECKING:
    from tablet.release.views import View


def load(
    release: str | os.PathLike[str] | Release,
    config: str = DEFAULT_CONFIG,
    split: str | None = None,
    tasks: Collection[str] | None = None,
    streaming: bool = False,
    images: bool = False,
    view: str | None = None,
) -> Dataset | IterableDataset:
    """Load one split, reading only the shards of the tasks asked for. The default is train, else test.

    `view`, such as `text:markdown` or `look:journal+damage:scan`, changes how each table is shown. Rows whose label
    it would make untrue are left out, with a notice.
    `images=True` gives text rows, such as the SQL corpus's, their table's image when a row is read.
    """
    opened = open_release(release)
    present = {shard.split for shard in opened.shards(config, None, tasks)}
    split = split or next((name for name in ("train", "test", "validation") if name in present), "train")
    shards = opened.shards(config, split, tasks)
    if not shards:
        raise TabletError("`tasks` is empty. Name at least one, or leave it out to load them all.")
    # A stream may be left at any row, and a data loader brings workers of its own.
    source = ShardSource(opened, shards, _view(view, config, shards), workers=1 if streaming else None)
    dataset = source.as_streaming_dataset(split) if streaming else _unpacked(source, opened, shards)
    remember(opened)
    if images and "image" not in dataset.features:
        if shards[0].kind == "examples":
            raise TabletError(f"The view {view} shows the table as text. Leave out the view or `images`.")
        if shards[0].kind != "text":
            raise TabletError(f"The config {config!r} has no tables, so it has no images.")
        from tablet.release.table_images import with_images

        return with_images(dataset, opened)
    return dataset


def _view(name: str | None, config: str, shards: list[Shard]) -> View | None:
    if name is None:
        return None
    from tablet.release.views import View, parse_view

    if (view := parse_view(name)) == View():
        return None
    if shards[0].kind != "examples":
        raise TabletError(f"A view applies to examples with an image, and the config {config!r} has none.")
    return view


def _unpacked(source: ShardSource, release: Release, shards: list[Shard]) -> Dataset:
    for shard in shards:
        release.fetch(shard.path)
    try:
        source.download_and_prepare()
    except DatasetGenerationError as error:
        if isinstance(error.__cause__, ViewError):
            raise error.__cause__ from None
        cause = str(error.__cause__).strip().rstrip(".")
        raise TabletError(f"{release.location} cannot be unpacked: {cause}. `tablet verify` checks it.") from error
    return source.as_dataset(shards[0].split)
