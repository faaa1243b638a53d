"""Which tables the corpus trains and validates on, and what it shows of them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, tee
from typing import NamedTuple

import msgspec

from tablet.errors import TabletError
from tablet.pipeline.given_seeds import GivenSeed
from tablet.pipeline.jobs import without_garbage_collection
from tablet.pipeline.leakage import KnownTables, fingerprint
from tablet.pipeline.staging import Staging
from tablet.pipeline.tapex.shown_tables import Budget, ShownTable, in_random_order, showing
from tablet.pipeline.tapex.spec import SqlSpec
from tablet.records import BareTable, Dropped, SourceTable
from tablet.release.manifest import SQL_TASK
from tablet.release.schema import source_row
from tablet.render import resolve_style
from tablet.seeds import Reading, wikitq
from tablet.sql.grid import Grid, grid_of
from tablet.sql.windows import windows
from tablet.system import batched
from tablet.tables.overlap import Fingerprint, cell_hashes

log = logging.getLogger(__name__)

_QUERY_TOKENS = 104
"""Kept free when a table is cut. The few queries that need more than their table leaves are not drawn."""
_BATCH = 100


class WholeTable(NamedTuple):
    table: SourceTable
    split: str
    rows: Grid
    source: dict[str, str]
    """Its row in `sources`: what `get_source_example` gives for a query on it."""
    movable: bool = False
    """Its split was dealt by chance, and no question depends on it."""


class _Candidate(NamedTuple):
    name: str
    whole: Fingerprint
    windows: list[tuple[ShownTable, Fingerprint]]


def whole_tables(given: GivenSeed) -> Iterator[WholeTable]:
    """Of WikiTableQuestions, or of the user's own files."""
    if given.name == "wikitq" and given.root:
        for bare in wikitq.tapex_tables(Reading(given.root, frozenset(), notes=given.notes)):
            source = source_row(given.name, bare.table.source_id, bare.source)
            yield WholeTable(bare.table, bare.split, [bare.source["header"], *bare.source["rows"]], source)
        return
    seen = set()
    for record in given.records(as_text=True):
        if not isinstance(record, Dropped) and (table := record.table).html and table.id not in seen:
            seen.add(table.id)
            movable = isinstance(record, BareTable)
            upstream = record.source if movable else {"table": table.source_id, "html": table.html}
            source = source_row(given.name, table.source_id, upstream)
            yield WholeTable(table, record.split, grid_of(table.model), source, movable)


def choose_tables(
    stage: Staging, spec: SqlSpec, seeds: Mapping[str, GivenSeed], budget: Budget
) -> tuple[dict[str, list[ShownTable]], list[dict[str, str]]]:
    """The tables by split, and the rows of `sources`.

    No training table is a validation or test table of its own seed, of another seed or of the release.
    """
    source = seeds[spec.table_seed]
    # Workers start, and cut the first tables, while the rest are read.
    read, kept = tee(whole_tables(source))
    shown = stage.map(partial(_show, budget, spec, source.seed.license.id, source.seed.looks), batched(read, _BATCH))
    candidates, tables = sorted(chain.from_iterable(shown), key=lambda candidate: candidate.name), list(kept)
    if source.released:
        stage.previous.keep_most_tables(source.name, {each.table.id for each in tables}, (c.whole for c in candidates))
    others = (given for given in seeds.values() if given is not source)
    held_out = [*chain.from_iterable(map(_held_out_by_seed, others)), *stage.previous.held_out(validation=True)]

    for splits in _dealings(tables, validate=spec.validation_rows != 0):
        chosen, left_out = _sort_out(candidates, splits, held_out)
        if chosen["train"]:
            break
    reasons = "; ".join(f"{number:,} {reason}" for reason, number in left_out.items())
    if not chosen["train"]:
        raise TabletError(f"No table is left to train on: {reasons or 'all are held out'}. Add tables.")
    note = f" Left out: {reasons}." if reasons else ""
    counts = [len({shown.table.source_id for shown in chosen[split]}) for split in ("train", "validation")]
    if (parts := sum(map(len, chosen.values()))) > sum(counts):
        note = f" The larger ones are cut into windows, {parts:,} in all.{note}"
    log.info("Tables: %d for training, %d for validation.%s", *counts, note)
    return chosen, [table.source for table in tables]


def _dealings(tables: Sequence[WholeTable], validate: bool) -> Iterator[dict[str, str]]:
    """Ways to give each table a split, the best first. The last one spares no table for validation."""
    own = {table.table.source_id: table.split for table in tables}
    movable = [table.table.source_id for table in tables if table.movable]
    most_training = own | dict.fromkeys(movable, "train")
    if validate:
        # The corpus has no test split, so a table that only chance put there validates.
        for splits in own | {name: "validation" for name in movable if own[name] == "test"}, most_training:
            training = in_random_order(name for name, split in splits.items() if split == "train")
            spared = 0 if "validation" in splits.values() else max(1, len(training) // 10)
            yield splits | dict.fromkeys(training[:spared], "validation")
    yield most_training


def _sort_out(
    candidates: Sequence[_Candidate], splits: Mapping[str, str], held_out: list[Fingerprint]
) -> tuple[dict[str, list[ShownTable]], Counter[str]]:
    """The usable tables by split, and how many were left out for each reason."""
    others = [each for each in candidates if splits[each.name] != "train"]
    own = chain((each.whole for each in others), (mark for each in others for _, mark in each.windows))
    known = KnownTables(chain(held_out, own))
    chosen: dict[str, list[ShownTable]] = {"validation": [], "train": []}
    left_out, shown = Counter[str](), set[str]()
    for split, members in chosen.items():
        for _, whole, its in (each for each in candidates if splits[each.name] == split):
            if not its:
                left_out["with fewer than two rows"] += 1
            elif split == "train" and (whole in known or any(mark in known for _, mark in its if mark != whole)):
                left_out["matching a validation or test table"] += 1
            elif not (new := {table.table.html: table for table, _ in reversed(its) if table.table.html not in shown}):
                left_out["showing the same as another"] += 1
            else:
                shown.update(new)
                members += (msgspec.structs.replace(table, splits=(split,)) for table in new.values())
        members.sort(key=lambda table: table.table_id)
    return chosen, left_out


@without_garbage_collection()
def _show(budget: Budget, spec: SqlSpec, license_id: str, looks: str, tables: Iterable[WholeTable]) -> list[_Candidate]:
    room = budget.max_tokens - min(_QUERY_TOKENS, budget.max_tokens // 3)
    candidates = []
    for table, split, rows, source, movable in tables:
        whole = Fingerprint(table.id, table.page_title, cell_hashes(chain.from_iterable(rows)))
        candidates.append(candidate := _Candidate(table.source_id, whole, []))
        style = resolve_style(spec.style, table.id, spec.random_seed, looks)
        for grid, tokens, doubtful, name in windows(rows, budget.counter, room) if movable or split != "test" else ():
            is_whole = (len(grid), len(grid[0])) == (len(rows), len(rows[0]))
            mark = whole if is_whole else whole._replace(cell_hashes=cell_hashes(chain.from_iterable(grid)))
            table_id, hashes = "/".join(filter(None, (SQL_TASK, table.id, name))), (mark if name else whole).cell_hashes
            facts = license_id, (split,), grid, tokens, hashes, source["key"], doubtful
            candidate.windows.append((ShownTable(table_id, showing(table, grid, style), *facts), mark))
    return candidates


def _held_out_by_seed(given: GivenSeed) -> Iterator[Fingerprint]:
    seen = set()
    for record in given.records(as_text=True):
        if not isinstance(record, Dropped) and record.split != "train" and record.table.id not in seen:
            seen.add(record.table.id)
            yield fingerprint(record.table)
