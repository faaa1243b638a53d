"""What a build would take, without drawing or downloading anything."""

import logging
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from tablet.errors import TabletError
from tablet.pipeline.accounting import Place
from tablet.pipeline.executors import Execution
from tablet.pipeline.given_seeds import GivenSeed
from tablet.pipeline.images.generated_rows import quotas
from tablet.pipeline.images.plan import open_plan
from tablet.pipeline.images.plan_cache import PlanCache
from tablet.pipeline.images.planning import chosen_seeds, make_plan
from tablet.pipeline.spec import Spec
from tablet.pipeline.staging import staging
from tablet.release.manifest import IMAGES_PART, Count
from tablet.render.cache import size_limit
from tablet.seeds import Reading
from tablet.seeds.download import download_folder, stated_size
from tablet.tasks import get_task

log = logging.getLogger(__name__)

# Fitted to a build of WikiTableQuestions and one of 16 seeds. A variant costs about one coding of the image.
_SECONDS_A_TABLE, _SECONDS_A_VARIANT, _SECONDS_A_ROW = 0.042, 0.025, 0.0007
_TEXT_COMPRESSION = 4
# A row of a seed that has not been read is taken to have an image of its own, as a highlighted one has.
_USUAL_IMAGE_BYTES, _USUAL_TEXT_BYTES, _USUAL_ROWS_A_TABLE = 50_000, 1_000, 2


class Estimate(NamedTuple):
    counts: list[Count]
    downloads: dict[str, list[int | None]]
    """For each seed that is not on this machine, the bytes of its files; None where a server did not say."""
    images: int
    release_bytes: int
    cache_bytes: int
    core_hours: float


def estimate(
    spec: Spec | Mapping[str, Any] | str | os.PathLike[str],
    out: str | os.PathLike[str],
    workers: int | None = None,
    replace: bool = False,
) -> Estimate:
    """Plans the seeds that are at hand, and keeps that plan for the build. Wikipedia is not asked."""
    spec = Spec.given(spec, wikipedia=None)
    seeds = chosen_seeds(spec)
    absent = [seeds.pop(name) for name, given in list(seeds.items()) if not _is_at_hand(given)]
    fates: dict[Place, Counter[str | None]] = defaultdict(Counter)
    with staging(out, IMAGES_PART, Execution.of(workers, None, None), replace) as stage:
        stage.previous.keep_seeds([*seeds, *(given.name for given in absent)])
        path, stores = make_plan(stage, spec, seeds, PlanCache(stage))
        with open_plan(path) as plan:
            for place, fate, rows in plan.fates():
                fates[place][fate] = rows
            cuts, text = plan.cuts(), plan.text_bytes()
            tables, images, cached = plan.want_images(cuts)
            stored = sum(plan.image_bytes(cut) for cut in cuts if cut.label.task or spec.table_images)
        planned = sum(file.stat().st_size for file in (path, *stores.values()))

    supplied, downloads = {place[1:] for place in fates}, {}
    for given in sorted(absent, key=lambda given: given.seed.precedence):
        downloads[given.name] = _download_sizes(spec, given, {(task, seed, split) for seed, task, split in fates})
        for task, split, rows in _paper_rows(spec, given):
            if not (given.seed.repackages and (task, split) in supplied):
                supplied.add((task, split))
                fates[given.name, task, split][None] = rows
                size, drawn = rows * _USUAL_IMAGE_BYTES, 0 if given.seed.repackages else rows
                text += rows * _USUAL_TEXT_BYTES
                stored += size + spec.table_images * size // _USUAL_ROWS_A_TABLE
                tables, images = tables + drawn, images + drawn
                # The images that a seed brings are kept in its plan, and those that are drawn in the image cache.
                cached, planned = (cached + size, planned) if drawn else (cached, planned + size)

    counts = [
        Count(*place, tally.total(), tally[None], {reason: n for reason, n in tally.items() if reason})
        for place, tally in sorted(fates.items())
    ]
    rows = sum(count.written for count in counts)
    seconds = tables * _SECONDS_A_TABLE + (images - tables) * _SECONDS_A_VARIANT + rows * _SECONDS_A_ROW
    sizes = int(stored + text / _TEXT_COMPRESSION), int(planned + min(cached, size_limit()))
    return Estimate(counts, downloads, images, *sizes, seconds / 3600)


def _is_at_hand(given: GivenSeed) -> bool:
    if given.seed.streams:
        return bool(given.root and given.root.exists())
    downloads = given.seed.downloads
    return bool(given.source.path) or not downloads or download_folder(given.name, downloads).is_dir()


def _download_sizes(spec: Spec, given: GivenSeed, supplied: set[tuple[str, str, str]]) -> list[int | None]:
    seed = given.seed
    if seed.streamed_sizes:
        tasks, options = frozenset(spec.tasks or seed.tasks), {**seed.options, **given.source.options}
        try:
            return list(seed.streamed_sizes(Reading(Path(), tasks, options, remote=True, supplied=supplied)))
        except TabletError as error:
            log.warning("%s", error)
    with ThreadPoolExecutor() as pool:
        return list(pool.map(stated_size, seed.downloads)) or [None]


def _paper_rows(spec: Spec, given: GivenSeed) -> Iterator[tuple[str, str, int]]:
    own = {(task, split): n for task in given.seed.tasks for split, n in get_task(task).paper_counts.items()}
    for (task, split), quota in (own | quotas(spec, given.seed)).items():
        rows = get_task(task).paper_counts.get(split, 0) if quota == math.inf else int(quota)
        rows = min(rows, spec.limit or rows)
        if rows and split in spec.splits and (spec.tasks is None or task in spec.tasks):
            yield task, split, rows
