"""Adding the rows of generated tasks, up to each one's quota."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

from tablet.pipeline.images.draft_plan import DraftPlan
from tablet.pipeline.images.leaked_tables import TestTables
from tablet.pipeline.images.plan import Base
from tablet.pipeline.images.seed_store import Entry, enter, open_seed_store
from tablet.pipeline.jobs import without_garbage_collection
from tablet.pipeline.leakage import LEAKED
from tablet.pipeline.spec import Spec
from tablet.records import SPLITS, Dropped
from tablet.seeds import Seed, get_seed
from tablet.system import batched, progress
from tablet.tasks import TASKS
from tablet.workers import Mapper, in_order

_BASES_A_BATCH = 8

_Made = tuple[str, str, list[tuple[Entry, bytes]]]
"""A task, the key of what it was tried on, and its rows."""


def quotas(spec: Spec, seed: Seed) -> dict[tuple[str, str], float]:
    """The rows to generate from a seed, by task and split. Infinity takes every table."""
    found = {}
    for task in TASKS.values():
        if task.generate is None or (spec.tasks is not None and task.name not in spec.tasks):
            continue
        given = spec.quotas.get(task.name, {}).get(seed.name, {})
        wanted = {split: given.get(split, task.quota(seed.name, split)) for split in SPLITS}
        # Asking for a task by name extends it to a seed that the paper does not draw it from.
        if spec.tasks and not given and not seed.repackages and set(wanted.values()) == {0}:
            wanted = dict.fromkeys(("train",) if task.restates else SPLITS)
        for split, quota in wanted.items():
            if split in spec.splits and quota != 0:
                found[task.name, split] = quota or math.inf
    return found


def generated_elsewhere(spec: Spec, seed: Seed) -> list[str]:
    """The wanted tasks that we generate and that the seed brings ready made."""
    wanted = (name for name in seed.tasks if spec.tasks is None or name in spec.tasks)
    return [name for name in wanted if name in TASKS and TASKS[name].generate]


def generate(plan: DraftPlan, spec: Spec, stores: Mapping[str, Path], test_tables: TestTables, mapper: Mapper) -> None:
    """Tables are taken in one seeded order, so a smaller quota gives some of a larger one's rows."""
    for seed, split, restates in product(stores, spec.splits, (False, True)):
        wanted = quotas(spec, get_seed(seed)).items()
        tasks = {name: quota for (name, its), quota in wanted if its == split and TASKS[name].restates == restates}
        if tasks:
            bases = plan.example_bases(seed, split) if restates else plan.table_bases(seed, split)
            marked = test_tables.marked(bases) if split == "train" else ((base, False) for base in bases)
            _fill(plan, spec, stores[seed], split, progress(f"Generating {seed}", None, "bases", marked), tasks, mapper)


def _fill(
    plan: DraftPlan,
    spec: Spec,
    store: Path,
    split: str,
    bases: Iterable[tuple[Base, bool]],
    quota_of: Mapping[str, float],
    mapper: Mapper,
) -> None:
    left = {name: min(quota, spec.limit or math.inf) for name, quota in quota_of.items()}
    requests = ((list(left), batch) for batch in batched(bases, _BASES_A_BATCH))
    for (_, batch), results in in_order(mapper, partial(_try_tasks, spec, store), requests):
        for (base, leaked), made in zip(batch, results, strict=True):
            for name, key, rows in (each for each in made if each[0] in left):
                plan.add(rows[: int(min(left[name], len(rows)))])
                left[name] -= len(rows)
                if left[name] <= 0:
                    del left[name]
                # Under a quota the next table takes this one's place; without one, an expected row is missing.
                elif not rows and quota_of[name] == math.inf:
                    reason = LEAKED if leaked else "table_unsuitable"
                    plan.add([(Entry.dropped(base.seed, Dropped(name, split, key, reason)), None)])
        if not left:
            break


def _try_tasks(spec: Spec, path: Path, request: tuple[Sequence[str], Sequence[tuple[Base, bool]]]) -> list[list[_Made]]:
    names, bases = request
    settings = {name: TASKS[name].read_settings(spec.settings.get(name)) for name in names}
    results: list[list[_Made]] = []
    with open_seed_store(path) as store, without_garbage_collection():
        for (_, ref, place, source_key, held_out), leaked in bases:
            payload, table = store.payload(place), store.table(ref)
            base = payload.on(table)
            results.append([])
            for task in map(TASKS.__getitem__, names):
                # Only a restatement may depend on which example stands for the table.
                key = f"{base.task}/{base.key or base.source_id}" if task.restates else table.id
                rng = Random(f"{spec.random_seed}/{task.name}/{key}")
                facts = ref, None, source_key, held_out or task.held_out, payload.license
                rows = () if leaked else task.rows(base, rng, settings[task.name])
                variants = (None if row.table is table else row.table.html for row in rows)
                made = [enter(row, *facts, spec.random_seed, html) for row, html in zip(rows, variants, strict=True)]
                results[-1].append((task.name, key, made))
    return results
