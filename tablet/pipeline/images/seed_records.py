"""Reading each seed into its store: side by side, and only if its files or settings have changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from heapq import heappop, heappush
from itertools import groupby
from pathlib import Path

from tablet.errors import TabletError
from tablet.pipeline.accounting import OVER_LIMIT
from tablet.pipeline.given_seeds import GivenSeed
from tablet.pipeline.images.generated_rows import generated_elsewhere, quotas
from tablet.pipeline.images.plan_cache import PlanCache, make_once
from tablet.pipeline.images.seed_store import BARE, Entry, SeedStore, enter, new_seed_store, open_seed_store
from tablet.pipeline.jobs import files_below, key_of, state_of
from tablet.pipeline.spec import Spec
from tablet.records import SPLITS, BareTable, Dropped, Example, Record, SourceTable, rank
from tablet.render import resolve_style
from tablet.seeds import SEEDS, Seed
from tablet.seeds.registry import BUILT_IN
from tablet.system import cache_folder, progress
from tablet.tables.linked import may_link_upwards
from tablet.tasks import get_task
from tablet.wikipedia import recover
from tablet.workers import Mapper, in_batches


@dataclass(frozen=True)
class _Reading:
    given: GivenSeed
    spec: Spec
    tasks: tuple[str, ...] | None
    supplied: tuple[tuple[str, str, str], ...]

    @property
    def is_for_a_worker(self) -> bool:
        """The user's own readers speak to the user, and several crawls at once would exceed the wiki's rate."""
        return self.given.name in BUILT_IN and self.given.seed.public and not self.spec.wikipedia

    def path(self, plans: PlanCache) -> Path:
        seed, spec, root = self.given.seed, self.spec, self.given.root
        # Nothing tells when another package's reader would give other records.
        if seed.name not in BUILT_IN or self._may_read_elsewhere():
            return plans.path(seed.name, None)
        request = self.given.source.options, self.given.released, self.tasks, self.supplied, seed.license
        settings = spec.style, spec.random_seed, spec.base, spec.commercial, spec.wikipedia
        limit = seed.repackages and (spec.limit, spec.decontaminate)
        pages = spec.wikipedia and spec.wikipedia.pages
        files = [(ascii(path), state_of(Path(path))) for path in (root, pages) if path]
        # What comes over the network may change.
        lasting = bool(root and root.is_dir()) and not seed.streams and not spec.wikipedia
        media = lasting and sorted(path.stat().st_mtime_ns for path in cache_folder("wikipedia").glob("media/*"))
        # What the reader says of the user's own files is said for each new release.
        folder = not seed.public and plans.folder.name
        return plans.path(seed.name, key_of(files, request, settings, limit, media, folder), lasting)

    def _may_read_elsewhere(self) -> bool:
        """Only what is below the seed's path is watched for changes."""
        if (root := self.given.root) is None or not root.is_dir():
            return bool(root and root.is_file())
        return not self.given.seed.public and any(map(may_link_upwards, files_below(root)))

    def store(self, mapper: Mapper, path: Path) -> None:
        given = self.given
        records = given.records(self.tasks, self.supplied, mapper=partial(in_batches, mapper))
        if self.spec.wikipedia:
            records = recover(records, given.name, self.spec.wikipedia, given.notes)
        with new_seed_store(path) as store:
            _store_records(store, self.spec, given.seed, progress(f"Reading {given.name}", None, "records", records))
            store.add_notes(given.notes)


def read_seeds(spec: Spec, seeds: Sequence[GivenSeed], plans: PlanCache, mapper: Mapper) -> dict[str, Path]:
    """The store of each seed that was read, by name. Each seed gets its notes."""
    stores: dict[str, Path] = {}
    supplied: set[tuple[str, str, str]] = set()
    by_precedence = sorted(_to_read(spec, seeds), key=lambda pair: pair[0].seed.precedence)
    for _, equals in groupby(by_precedence, lambda pair: pair[0].seed.precedence):
        readings = [_Reading(given, spec, tasks, tuple(sorted(supplied))) for given, tasks in equals]
        paths = [(reading, reading.path(plans)) for reading in readings]
        due = [(reading, path) for reading, path in paths if reading.is_for_a_worker and not path.exists()]
        list(mapper(_read, due if len(due) > 1 else ()))
        for reading, path in paths:
            _read((reading, path), mapper)
            with open_seed_store(path) as store:
                reading.given.notes[:] = store.notes()
                if by_precedence[-1][0].seed.repackages:
                    supplied |= store.offers()
            reading.given.tell_notes()
            stores[reading.given.name] = path
    return dict(sorted(stores.items()))


def _to_read(spec: Spec, seeds: Sequence[GivenSeed]) -> Iterator[tuple[GivenSeed, tuple[str, ...] | None]]:
    # Generated rows and decontamination must know every test table, whatever tasks are wanted.
    needs_all = spec.decontaminate or any(quotas(spec, g.seed) or generated_elsewhere(spec, g.seed) for g in seeds)
    for given in seeds:
        tasks = None if needs_all and not given.seed.repackages else spec.tasks
        if tasks is None or set(tasks) & set(given.seed.tasks):
            yield given, tasks


def _read(request: tuple[_Reading, Path], mapper: Mapper = map) -> None:
    make_once(request[1], partial(request[0].store, mapper))


class _Shortlist:
    """The best ranks so far of each task, split and origin."""

    def __init__(self, limit: int, spec: Spec) -> None:
        # Some training rows will be on test tables, and the next ones take their place.
        self._lengths = dict.fromkeys(SPLITS, limit) | ({"train": 2 * limit + 100} if spec.decontaminate else {})
        self._random_seed = spec.random_seed
        self._best: dict[tuple[str, str, str | None], list[int]] = defaultdict(list)

    def admits(self, example: Example) -> bool:
        best, place = self._best[example.task, example.split, example.origin], -rank(self._random_seed, example.id)
        heappush(best, place)
        return len(best) <= self._lengths[example.split] or heappop(best) != place


def _store_records(store: SeedStore, spec: Spec, seed: Seed, records: Iterable[Record]) -> None:
    @cache
    def origin_of(name: str | None) -> Seed:
        return SEEDS[name] if name and name != seed.name and name in SEEDS else seed

    def add_table(table: SourceTable, origin: Seed) -> str:
        if table.image is None and table.image_source == "synthetic":
            table = replace(table, style=resolve_style(spec.style, table.id, spec.random_seed, origin.looks))
        return store.add_table(table, origin.license.id)

    def drop(dropped: Dropped, ref: str | None = None) -> None:
        store.add(Entry.dropped(seed.name, dropped)._replace(ref=ref))

    # Nothing is generated from a repackaging seed, so an image that the limit will leave out need not be stored.
    shortlist = _Shortlist(spec.limit, spec) if spec.limit and seed.repackages else None
    previous: Example | None = None
    ref = source_key = ""
    for record in records:
        if record.split not in SPLITS:
            raise TabletError(f"The seed {seed.name} gave the split {record.split!r}. Use {', '.join(SPLITS)}.")
        if isinstance(record, Dropped):
            drop(record)
            continue
        if isinstance(record, BareTable):
            record = Example(BARE, record.split, record.table.source_id, record.source, record.table, ())
        if record.seed != seed.name:
            raise TabletError(f"The seed {seed.name} gave a table that names the seed {record.seed!r}.")
        origin = origin_of(record.origin)
        held_out = seed.held_out or origin.held_out or (record.task != BARE and get_task(record.task).held_out)
        try:
            # A repackaged item of unknown origin may be a restricted one.
            if spec.commercial and (not origin.license.commercial or (seed.repackages and origin is seed)):
                drop(Dropped.of(record, "not_commercial"))
            elif seed.license.redistributable and not origin.license.redistributable:
                drop(Dropped.of(record, "not_redistributable"))
            elif spec.decontaminate and seed.repackages and record.split == "train" and not record.table.html:
                advice = "Without its text it may be a test table. --no-decontaminate keeps it."
                drop(Dropped.of(record, "table_not_comparable", advice))
            elif shortlist and not shortlist.admits(record):
                # Its table is still a test table.
                known = add_table(replace(record.table, image=b""), origin) if record.split == "test" else None
                drop(Dropped.of(record, OVER_LIMIT), known)
            else:
                if previous is None or record.table is not previous.table:
                    ref = add_table(record.table, origin)
                if previous is None or record.source is not previous.source or record.source_id != previous.source_id:
                    source_key = store.add_source(record)
                twin = add_table(record.synthetic.table, origin) if spec.base and record.synthetic else None
                store.add(*enter(record, ref, twin, source_key, held_out, origin.license.id, spec.random_seed))
                previous = record
        except UnicodeEncodeError:
            drop(Dropped.of(record, "invalid_text", "It holds half of a surrogate pair."))
            previous = None
