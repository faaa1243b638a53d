"""Marking the planned tables that are test tables. Workers parse them, and each is judged once."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain, groupby
from pathlib import Path

from tablet.pipeline.images.draft_plan import DraftPlan
from tablet.pipeline.images.plan import Base
from tablet.pipeline.images.seed_store import open_seed_store
from tablet.pipeline.leakage import KnownTables, fingerprint
from tablet.system import batched
from tablet.tables.overlap import Fingerprint
from tablet.workers import Mapper, in_order

_TABLES_A_BATCH = 32


class TestTables:
    """Those of every seed in the plan, and `others`. They are parsed on the first question, if there is one."""

    def __init__(
        self, plan: DraftPlan, stores: Mapping[str, Path], mapper: Mapper, others: Iterable[Fingerprint]
    ) -> None:
        self._plan, self._stores, self._map, self._others = plan, stores, mapper, others
        self._own = list(plan.test_tables())

    def marked(self, bases: Iterable[Base]) -> Iterator[tuple[Base, bool]]:
        """Each, in order, with whether its table is a test table or a copy of one."""
        plan, waiting = self._plan, list[list[Base]]()

        def unjudged(batch: list[Base]) -> list[Base]:
            waiting.append(batch)
            return list({b.ref: b for b in batch if self._known and plan.verdict(b.ref) is None}.values())

        requests = map(unjudged, batched(bases, _TABLES_A_BATCH))
        for asked, found in self._parsed(requests):
            for base, table in zip(asked, found, strict=True):
                plan.set_verdict(base.ref, table in self._known)
            yield from ((base, bool(plan.verdict(base.ref))) for base in waiting.pop(0))

    @cached_property
    def _known(self) -> KnownTables:
        own = (table for _, found in self._parsed(batched(self._own, _TABLES_A_BATCH)) for table in found)
        return KnownTables(chain(self._others, own))

    def _parsed(self, batches: Iterable[list[Base]]) -> Iterator[tuple[list[Base], list[Fingerprint]]]:
        for batch, found in in_order(self._map, partial(fingerprints, self._stores), batches):
            for base, table in zip(batch, found, strict=True):
                self._plan.keep_hashes(base.ref, table.cell_hashes)
            yield batch, found


def fingerprints(stores: Mapping[str, Path], bases: Iterable[Base]) -> list[Fingerprint]:
    found = []
    for seed, own in groupby(bases, lambda base: base.seed):
        with open_seed_store(stores[seed]) as store:
            found += [fingerprint(store.table(base.ref)) for base in own]
    return found
