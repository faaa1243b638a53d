"""The jobs that turn a finished plan into shards: drawing, wording and writing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any
from uuid import uuid4

from tablet import render
from tablet.errors import TabletError
from tablet.pipeline import rows
from tablet.pipeline.given_seeds import GivenSeed
from tablet.pipeline.images.plan import Cut, open_plan
from tablet.pipeline.images.seed_store import Payload, decode_payload, open_seed_store
from tablet.pipeline.jobs import BUILT_IN, Job, Receipt, key_of, without_garbage_collection
from tablet.pipeline.leakage import fingerprint
from tablet.pipeline.rows import Highlights, ListedTable
from tablet.pipeline.spec import Spec
from tablet.records import Dropped, Example, SourceTable
from tablet.release.manifest import Label
from tablet.release.shards import Destination, ShardWriter, write_shards
from tablet.render import RenderError
from tablet.tables import highlight_html
from tablet.tasks import get_task, pose


@dataclass(frozen=True)
class ShardJobs:
    plan: Path
    stores: Mapping[str, Path]
    spec: Spec
    environment: str | None
    """The digest of the browser and fonts; None if nothing is drawn."""

    def of_cut(self, cut: Cut) -> Job:
        spec, label = self.spec, cut.label
        settings = (spec.random_seed, spec.wordings.get(label.task)) if label.task else spec.table_images
        # The job would run the user's own code, and nothing tells when that has changed.
        anew = label.task and label.task not in BUILT_IN and get_task(label.task).from_drawing and uuid4()
        key = key_of(cut.digest, label, cut.twin_label, cut.draws and self.environment, settings, anew)
        return Job(key, cut.stop - cut.start, partial(self._write, cut))

    def of_traces(self, given: GivenSeed, cuts: Collection[Cut], lost: Collection[str]) -> Iterator[Job]:
        """What leads from an id to its source record. `lost` are the ids whose tables could not be drawn."""
        own = [cut for cut in cuts if cut.label.seed == given.name and cut.label.task]
        groups = [(given.label("sources"), own)] if own else []
        for place, same in groupby(own, lambda cut: (cut.label.task, cut.label.split)):
            groups.append((given.label("index", *place), list(same)))
        for label, members in groups:
            key = key_of(label, [cut.digest for cut in members], sorted(lost))
            yield Job(key, sum(cut.stop - cut.start for cut in members), partial(self._write_trace, label, lost))

    def draw_ahead(self, requests: list[tuple[str, str, list[Highlights]]]) -> int:
        """Fill the image cache. A table that fails here is reported by the job that needs it."""
        for seed, ref, highlights in requests:
            with open_seed_store(self.stores[seed]) as store, suppress(RenderError):
                rows.draw(store.table(ref), highlights)
        return len(requests)

    def _write(self, cut: Cut, destination: Destination) -> Receipt:
        if cut.draws and (found := render.environment())["digest"] != self.environment:
            raise TabletError(
                f"A worker has another browser or other fonts ({found['browser']}; {found['fonts']}) than the "
                "machine that planned the build. Install the same ones everywhere."
            )
        # Drawing may leave images in cycles.
        with nullcontext() if cut.draws else without_garbage_collection():
            return (self._write_examples if cut.label.task else self._write_tables)(cut, destination)

    def _write_examples(self, cut: Cut, destination: Destination) -> Receipt:
        receipt = Receipt([])
        with ExitStack() as stack:
            plan = stack.enter_context(open_plan(self.plan))
            store = stack.enter_context(open_seed_store(self.stores[str(cut.label.seed)]))
            writers = [stack.enter_context(ShardWriter(destination, x)) for x in (cut.label, cut.twin_label) if x]
            found = (
                (a, b, decode_payload(data) if data else store.payload(n)) for a, b, n, data in plan.examples_of(cut)
            )
            for (ref, twin, _), own in groupby(found, lambda row: (row[0], row[1], row[2].variant)):
                payloads = [payload for *_, payload in own]
                table = payloads[0].on(store.table(ref)).table
                try:
                    drawings = [_Drawings(table, [payload.highlights for payload in payloads])]
                    if twin and cut.twin_label:
                        drawings.append(_Drawings(store.table(twin), [p.twin_highlights for p in payloads]))
                except RenderError as error:
                    receipt.drops.extend(Dropped.of(p.on(table), error.reason, str(error)) for p in payloads)
                    receipt.final &= not error.transient
                    continue
                for payload in payloads:
                    if isinstance(example := self._worded(payload, drawings[0]), Dropped):
                        receipt.drops.append(example)
                        continue
                    marks = payload.highlights, payload.twin_highlights
                    for writer, drawn, highlights in zip(writers, drawings, marks, strict=False):
                        writer.add(drawn.row(example, highlights, payload.license))
        receipt.shards = [shard for writer in writers for shard in writer.shards]
        return receipt

    def _worded(self, payload: Payload, drawings: _Drawings) -> Example | Dropped:
        example: Example | Dropped = (plain := payload.on(drawings.table))
        if payload.prompt is not None and payload.completion is not None:
            return example
        if payload.prompt is None and (complete := get_task(payload.task).from_drawing):
            rng = Random(f"{self.spec.random_seed}/{plain.id}")
            example = complete(plain, drawings.renderings[payload.highlights], rng)
        wordings = self.spec.wordings.get(payload.task)
        return example if isinstance(example, Dropped) else pose(example, self.spec.random_seed, wordings)

    def _write_tables(self, cut: Cut, destination: Destination) -> Receipt:
        with open_plan(self.plan) as plan, open_seed_store(self.stores[str(cut.label.seed)]) as store:
            found = ((store.table(ref), name, splits, known) for ref, name, splits, known in plan.tables_of(cut))
            listed = (
                ListedTable(table, table.id, name, splits, hashes or fingerprint(table).cell_hashes)
                for table, name, splits, hashes in found
            )
            receipt = rows.write_tables(cut.label, listed, destination, self.spec.table_images, undrawn=False)
        # The examples of a table that could not be drawn record the reason.
        receipt.drops.clear()
        return receipt

    def _write_trace(self, label: Label, lost: Collection[str], destination: Destination) -> Receipt:
        seed = str(label.seed)
        with open_plan(self.plan) as plan, open_seed_store(self.stores[seed]) as store:
            if label.task:
                return Receipt(write_shards(destination, label, plan.index((seed, label.task, label.split), lost)))
            return Receipt(write_shards(destination, label, map(store.source, plan.source_keys(seed, lost))))


class _Drawings:
    """A table, drawn with each of some sets of highlights."""

    def __init__(self, table: SourceTable, highlights: list[Highlights]) -> None:
        self.table = table
        distinct = list(dict.fromkeys(highlights))
        self.renderings = dict(zip(distinct, rows.draw(table, distinct), strict=True))
        self._columns = {
            marks: rows.table_columns(table, "")
            | rows.image_columns(drawn)
            | {"html": highlight_html(table.html, marks)}
            for marks, drawn in self.renderings.items()
        }

    def row(self, example: Example, highlights: Highlights, license_id: str) -> dict[str, Any]:
        atomic: dict[str, Any] = {}
        if highlights:
            atomic["highlighted_cells"] = [self.table.model.cells[index][1:3] for index in highlights]
        if self.table.partial:
            atomic["partial"] = True
        return {**self._columns[highlights], **rows.example_columns(example, atomic), "license": license_id}
