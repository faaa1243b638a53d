"""Which rows of a release are asked, and how each is put to the model."""

from __future__ import annotations

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tablet.errors import TabletError
from tablet.evaluation.predict.questions import Question, bulk_of
from tablet.evaluation.scope import objection, rows_among, unpacked
from tablet.models.rows import Turn, example_shards, row_of
from tablet.records import rank
from tablet.release.benchmark import EVAL_CONFIG
from tablet.release.manifest import Shard
from tablet.release.opening import Release
from tablet.release.schema import EXAMPLE_KINDS, message
from tablet.release.views import COLUMNS, STORED, LeaveOut, parse_view
from tablet.tasks import TASKS
from tablet.tasks.rewording import ask_for_reasoning

Row = dict[str, Any]

REPLY_TOKENS = 1024
LONG_REPLY_TOKENS = 4096
"""The default limits on a reply; the second is for a whole table, and for reasoning."""
THINKING_TOKENS = 24_000

_LONG_RULES = ("teds", "reasoning")


@dataclass(frozen=True)
class Exam:
    config: str = EVAL_CONFIG
    split: str = "test"
    tasks: Sequence[str] | None = None
    limit: int | None = None
    """Rows of each task, chosen by a hash of the id, so every model gets the same ones."""
    shots: Literal[0, 1] = 0
    seed: int = 0
    """Chooses the example that is shown, and the rows that a limit keeps."""
    system: str | None = None
    max_new_tokens: int | None = None
    reason: bool = False
    """Ask for reasoning before the answer."""
    views: Sequence[str] | None = None
    """Each row is asked once in each; by default, as it is stored."""

    def __post_init__(self) -> None:
        for name, value in (("limit", self.limit), ("max_new_tokens", self.max_new_tokens)):
            if value is not None and not (isinstance(value, int) and value > 0):
                raise TabletError(f"{name} is {value!r}. Give a whole number above 0, or None for the default.")
        if self.shots not in (0, 1):
            raise TabletError(f"shots is {self.shots!r}. Give 0 or 1.")

    @property
    def view_names(self) -> list[str]:
        views = [self.views] if isinstance(self.views, str) else self.views or [STORED]
        return list(dict.fromkeys(parse_view(view).name for view in views))

    def shards(self, release: Release) -> list[Shard]:
        if self.config == EVAL_CONFIG and EVAL_CONFIG not in (configs := release.manifest.configs):
            raise TabletError(
                f"The release has no validation or test rows in the config {EVAL_CONFIG!r}. Build it with a test "
                f"split, or name a --split and a --config: {', '.join(configs)}."
            )
        shards = example_shards(release, self.config, self.split, self.tasks)
        if self.shots and self.split == "train":
            raise TabletError("The example shown comes from the training split, so that split takes no shots.")
        return shards

    def ids(self, release: Release) -> dict[str, list[str]]:
        """By task, before the limit."""
        by_task: dict[str, list[str]] = defaultdict(list)
        for shard in self.shards(release):
            for batch in release.scan([shard], ["id"]):
                by_task[shard.task or ""] += batch["id"].to_pylist()
        return by_task

    def limited(self, ids: list[str]) -> set[str]:
        return set(heapq.nsmallest(self.limit, ids, key=lambda id: rank(self.seed, id)) if self.limit else ids)

    def suited(self, release: Release, ids: Collection[str], view: str) -> tuple[set[str], Counter[str]]:
        """Those of `ids` that the view can show, and the others' count by reason."""
        if view == STORED:
            return set(ids), Counter()
        shown, left_out, parsed = set(), Counter[str](), parse_view(view)
        for shard in self.shards(release):
            for row in rows_among(release, shard, ids, sorted({"id", *COLUMNS})):
                if reason := objection(parsed, shard, row):
                    left_out[reason] += 1
                else:
                    shown.add(row["id"])
        if not shown:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
            raise TabletError(f"The view {view} leaves out every row ({reasons}). Choose another view, task or config.")
        return shown, left_out

    def rows(self, release: Release, ids: Collection[str], view: str, undrawn: LeaveOut) -> Iterator[Row]:
        """Those with the given ids, as the model gets them. Images are read only from row groups that hold one."""
        stored = (row for shard in self.shards(release) for row in rows_among(release, shard, ids))
        return parse_view(view).each(map(self._worded, stored), undrawn)

    def questions(self, release: Release, ids: Collection[str], view: str, undrawn: LeaveOut) -> Iterator[Question]:
        shots = self._shots(release, sorted({id.partition("/")[0] for id in ids}), view) if self.shots else {}
        opening = [Turn("system", self.system)] if self.system else []
        for row in self.rows(release, ids, view, undrawn):
            turns = [*opening, *(_shown(shots[row["task"]], row) if shots else ()), row_of(row).question]
            thinking = 0 if self.max_new_tokens else THINKING_TOKENS
            yield Question(row["id"], turns, self.reply_tokens(row["task"]), thinking)

    def reply_tokens(self, task: str) -> int:
        is_long = self.reason or (task in TASKS and TASKS[task].metric in _LONG_RULES)
        return self.max_new_tokens or (LONG_REPLY_TOKENS if is_long else REPLY_TOKENS)

    def posed(self, row: Row, view: str) -> Row:
        return parse_view(view).apply(self._worded(row))

    def _worded(self, row: Row) -> Row:
        return {**row, "prompt": message("user", ask_for_reasoning(row))} if self.reason else row

    def _shots(self, release: Release, tasks: Sequence[str], view: str) -> dict[str, list[Row]]:
        """For each task, training rows on two tables. The second stands in when the first's table is asked."""
        training = [shard for shard in release.of_kind(*EXAMPLE_KINDS) if shard.split == "train"]
        shots = {}
        for task in tasks:
            # A config such as base-synth has training rows drawn its own way; `eval` has none.
            pools = ([s for s in training if s.task == task and name in s.configs] for name in (self.config, task))
            rng = random.Random(f"{self.seed}/{task}")
            shards = next(filter(None, pools), [])
            candidates = (_short_answered_rows(release, shard, rng, view) for shard in rng.sample(shards, len(shards)))
            shots[task] = [self.posed(row, view) for row in next(filter(None, candidates), [])]
        if lacking := [task for task in tasks if not shots[task]]:
            raise TabletError(
                f"The release has no training example to show for {', '.join(lacking)}. "
                "Name the other tasks with --task, or use --shots 0."
            )
        return shots


def _short_answered_rows(release: Release, shard: Shard, rng: random.Random, view: str) -> list[Row]:
    """From the smaller half, since a huge example would crowd every question out of the context."""
    with release.parquet(shard, compact=True) as file:
        group = unpacked(file.read_row_group(rng.randrange(file.num_row_groups)))
    suited = (row for row in group if view == STORED or not objection(parse_view(view), shard, row))
    rows = sorted((row for row in suited if row["answers"]), key=lambda row: bulk_of(_turns(row)))
    middle = (len(rows) + 1) // 2
    by_table: dict[str | None, Row] = {}
    for row in [*rng.sample(rows[:middle], middle), *rows[middle:]]:
        by_table.setdefault(row["table_id"], row)
    return list(by_table.values())[:2]


def _shown(shots: Sequence[Row], asked: Row) -> list[Turn]:
    return _turns(next((shot for shot in shots if shot["table_id"] != asked["table_id"]), shots[0]))


def _turns(row: Row) -> list[Turn]:
    """The question and its gold reply."""
    turns = row_of(row)
    return list(filter(None, (turns.question, turns.reply)))
