"""From a spec to its plan: read the seeds, generate, leave out, and cut into jobs."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tablet.errors import TabletError
from tablet.pipeline.given_seeds import GivenSeed, given_seeds
from tablet.pipeline.images.draft_plan import new_plan
from tablet.pipeline.images.exclusions import exclude
from tablet.pipeline.images.generated_rows import generate, quotas
from tablet.pipeline.images.leaked_tables import TestTables
from tablet.pipeline.images.plan_cache import PlanCache, make_once
from tablet.pipeline.images.seed_records import read_seeds
from tablet.pipeline.images.sharding import cut
from tablet.pipeline.jobs import BUILT_IN, key_of
from tablet.pipeline.spec import Spec
from tablet.pipeline.staging import Staging
from tablet.workers import local_workers

log = logging.getLogger(__name__)


class Planned(NamedTuple):
    plan: Path
    stores: dict[str, Path]
    """Of the seeds that were read, by name."""


def chosen_seeds(spec: Spec) -> dict[str, GivenSeed]:
    if not spec.seeds:
        raise TabletError("Nothing to build. Name a seed, such as --seed wikitq; `tablet seeds` lists them.")
    seeds = given_seeds(spec)
    for name, license in ((name, given.seed.license) for name, given in list(seeds.items())):
        if spec.commercial and not license.commercial:
            log.info("Leaving out %s: its licence (%s) does not clear it for commercial use.", name, license.name)
            del seeds[name]
    if not seeds:
        raise TabletError(
            "No seed is cleared for commercial use. For your own tables, name their licence: --option files.license=ID."
        )
    return seeds


def make_plan(stage: Staging, spec: Spec, seeds: Mapping[str, GivenSeed], plans: PlanCache) -> Planned:
    stage.previous.hand_over(seeds.values())
    # Ray's nodes share the output folder, but need not see the seeds' files.
    with local_workers(stage.execution.workers) if stage.execution.ray else nullcontext(stage.map) as local:
        stores = read_seeds(spec, list(seeds.values()), plans, local)
    key = None
    if all(map(plans.keeps, stores.values())) and _generated(spec, seeds) <= BUILT_IN:
        others = [shard.sha256 for shard in stage.previous.other_tables]
        key = key_of([path.name for path in stores.values()], spec.recorded(), others)
    path = plans.path("plan", key, all(map(plans.outlasts_build, stores.values())))
    make_once(path, partial(_write_plan, stage, spec, seeds, stores))
    return Planned(path, stores)


def _generated(spec: Spec, seeds: Mapping[str, GivenSeed]) -> set[str]:
    return {task for given in seeds.values() for task, _ in quotas(spec, given.seed)}


def _write_plan(
    stage: Staging, spec: Spec, seeds: Mapping[str, GivenSeed], stores: dict[str, Path], path: Path
) -> None:
    with new_plan(path, spec.random_seed) as plan:
        for store in stores.values():
            plan.add_seed(store)
        # A task that a script or a notebook registered is known to this process alone.
        here = not plan.tasks() | _generated(spec, seeds) <= BUILT_IN
        others = stage.previous.held_out(validation=False) if spec.decontaminate else ()
        test_tables = TestTables(plan, stores, stage.map, others)
        generate(plan, spec, stores, test_tables, map if here else stage.map)
        exclude(plan, spec, stores, test_tables)
        cut(plan, spec, seeds, stores, pose_here=here)
