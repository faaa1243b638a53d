"""One job of the SQL corpus: draw queries on some tables and write them with their index."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from random import Random
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from tablet.pipeline.jobs import Receipt, without_garbage_collection
from tablet.pipeline.tapex.shown_tables import Budget, ShownTable
from tablet.release.manifest import Label
from tablet.release.repeats import compact_schema, compact_table
from tablet.release.schema import INDEX, MESSAGES, TEXT_EXAMPLES
from tablet.release.shards import Destination, ShardWriter
from tablet.sql.library import Weights
from tablet.sql.sampling import Balance, Sample, Sampler
from tablet.sql.template import Template
from tablet.sql.tokens import TokenCounter
from tablet.tables import to_flat

_TOKENS_A_BATCH = 4_000_000
_COUNTED_ANSWERS = 500
_SPARE_TOKENS = 24
"""Left beside every query, so that its longer English question fits too and both corpora have the same queries."""
_OWN_COLUMNS = pa.schema(
    {"id": pa.string(), "owner": pa.int64(), "query": pa.string(), "completion": pa.string()}
    | {"answers": pa.list_(pa.string()), "atomic": pa.string()}
)


class Piece(NamedTuple):
    """A table, or one of several shares of its queries."""

    table: ShownTable
    share: tuple[int, int] = (0, 1)

    def split(self, parts: int) -> list[Piece]:
        number, total = self.share
        return [self._replace(share=(number + part * total, total * parts)) for part in range(parts)]


class _Atomic(msgspec.Struct, omit_defaults=True):
    sql: str
    executable: str
    template: str
    operators: tuple[str, ...]
    difficulty: str
    elements: int
    question: str = ""


@dataclass(frozen=True)
class QueryJob:
    label: Label
    pieces: Sequence[Piece]
    rows: int
    weights: Weights
    random_seed: str
    english: bool
    budget: Budget

    @without_garbage_collection()
    def run(self, destination: Destination) -> Receipt:
        balance, batches = Balance(), []
        tables, templates = Counter[str](), Counter[Template]()
        for owner, samples in self._draw(balance):
            # At once, while the processor's cache still holds them.
            batches.append(self._own_columns(samples, owner))
            tables[self.pieces[owner].table.table_id] += len(samples)
            templates.update(sample.template for sample in samples)
        if not batches:
            return Receipt([])
        # Sorting by id keeps a table's rows together and shuffles its queries.
        rows = pa.table(pa.concat_batches(batches)).sort_by("id")
        with ShardWriter(destination, self.label) as text:
            self._write(text, rows)
        keys = pa.array([piece.table.source_key for piece in self.pieces]).take(rows["owner"])
        with ShardWriter(destination, index_label(self.label)) as index:
            index.add_table(pa.table([rows["id"], keys], INDEX.names))

        difficulties, operators = Counter[str](), Counter[str]()
        for template, number in templates.items():
            difficulties[template.difficulty] += number
            operators.update(dict.fromkeys(template.operators, number))
        answers = dict(Counter(balance.counts).most_common(_COUNTED_ANSWERS))
        statistics = {"tables": tables, "difficulties": difficulties, "operators": operators, "answers": answers}
        return Receipt(
            text.shards + index.shards, statistics={name: dict(counts) for name, counts in statistics.items()}
        )

    def _draw(self, balance: Balance) -> Iterator[tuple[int, list[Sample]]]:
        """By piece: equal shares, the smallest table first, so that what one lacks falls to those that have more."""
        samplers = {
            number: Sampler(
                table.grid,
                self.weights,
                Random(f"{self.random_seed}/{table.table_id}/{share}"),
                balance,
                self._fits_beside(table),
                share,
                table.doubtful,
                partial(self._question_fits, table) if self.english else None,
            )
            for number, (table, share) in sorted(enumerate(self.pieces), key=lambda item: item[1].table.tokens)
        }
        needed = self.rows
        while needed and samplers:
            for done, (number, sampler) in enumerate(turn := list(samplers.items())):
                if wanted := needed // (len(turn) - done):
                    if samples := sampler.draw(wanted):
                        yield number, samples
                    needed -= len(samples)
                    if len(samples) < wanted:
                        del samplers[number]

    def _fits_beside(self, table: ShownTable) -> Callable[[str, Template], bool]:
        counter = self.budget.counter
        room = self.budget.max_tokens - table.tokens - counter.whole("select") - _SPARE_TOKENS

        def fits(query: str, template: Template) -> bool:
            # No token is shorter than a byte, which spares counting most queries.
            if query.isascii() and len(query) - _bytes_over_tokens(counter, template) <= room:
                return True
            return counter.following(query.partition(" ")[2]) <= room

        return fits

    def _question_fits(self, table: ShownTable, question: str) -> bool:
        return self.budget.counter.whole(question) + table.tokens <= self.budget.max_tokens

    def _own_columns(self, samples: list[Sample], owner: int) -> pa.RecordBatch:
        """What differs from row to row."""
        task = str(self.label.task)
        prefix = self.pieces[owner].table.table_id.replace(task, f"{task}/{self.label.split}", 1)
        atomic = (
            _Atomic(s.shown, s.executable, (t := s.template).text, t.operators, t.difficulty, t.elements, s.question)
            for s in samples
        )
        columns = [
            [f"{prefix}/{xxh3_64_hexdigest(sample.shown.encode())}" for sample in samples],
            np.full(len(samples), owner),
            [sample.question or sample.shown for sample in samples],
            [sample.completion for sample in samples],
            [sample.answers for sample in samples],
            list(map(msgspec.json.encode, atomic)),
        ]
        return pa.record_batch(columns, schema=_OWN_COLUMNS)

    def _write(self, writer: ShardWriter, rows: pa.Table) -> None:
        """A table's long texts are repeated for its rows one batch at a time."""
        tables = [piece.table for piece in self.pieces]
        constants = {"task": self.label.task, "split": self.label.split}
        by_table = [table.columns() | constants | {"source_id": table.table.source_id} for table in tables]
        flat = pa.array([to_flat(table.grid) for table in tables])
        for batch in rows.to_batches(_TOKENS_A_BATCH // max(table.tokens for table in tables)):
            prompts = pc.binary_join_element_wise(batch["query"], flat.take(batch["owner"]), " ")
            owners = batch["owner"].dictionary_encode()
            present = [by_table[owner] for owner in owners.dictionary.to_pylist()]
            repeated = compact_table(present, compact_schema(TEXT_EXAMPLES)).take(owners.indices)
            columns = dict(zip(repeated.column_names, repeated.columns, strict=True))
            columns |= {name: batch[name] for name in ("id", "answers", "atomic")}
            columns |= {"prompt": _messages("user", prompts), "completion": _messages("assistant", batch["completion"])}
            writer.add_table(pa.table(columns))


@lru_cache(maxsize=4096)
def _bytes_over_tokens(counter: TokenCounter, template: Template) -> int:
    """Of the words that all its queries have after the first."""
    return sum(len(word) + 1 - counter.following(word) for word in template.shown.split()[1:] if "{" not in word)


def index_label(label: Label) -> Label:
    return msgspec.structs.replace(label, kind="index", configs=())


def _messages(role: str, contents: pa.Array) -> pa.Array:
    """A list of one message for each text."""
    messages = pa.StructArray.from_arrays([pa.repeat(role, len(contents)), contents], ["role", "content"])
    return pa.ListArray.from_arrays(pa.array(np.arange(len(contents) + 1, dtype=np.int32)), messages, MESSAGES)
