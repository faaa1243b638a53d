"""Any release as a task of Inspect, which imports this module through the entry-point group `inspect_ai`."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, GenerateConfig
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState, generate

# The rest of the package is imported on use, as Inspect loads this module for every command.
if TYPE_CHECKING:
    from tablet.evaluation.predict import Exam
    from tablet.release.opening import Release

log = logging.getLogger(__name__)


@task(name="release")
def release_task(
    release: str,
    tasks: str | list[str] | None = None,
    config: str = "eval",
    split: str = "test",
    view: str | None = None,
    limit: int | None = None,
    reason: bool = False,
) -> Task:
    """`release` is a folder or a Hub id. The rest is as for `tablet predict`, so `limit` is for each task."""
    from tablet.errors import TabletError
    from tablet.evaluation.harness_logs import MARK
    from tablet.evaluation.predict import Exam
    from tablet.release.opening import open_release

    opened = open_release(release)
    exam = Exam(config, split, tasks, limit, reason=reason, views=view)
    if not (samples := list(_samples(opened, exam))):
        raise TabletError(f"The answers of this {split} split are not public. Pass -T split=validation.")
    origin = {"release_digest": opened.digest, "config": config, "view": exam.view_names[0]}
    longest = max(map(exam.reply_tokens, exam.ids(opened)))
    return Task(
        dataset=MemoryDataset(samples, name=opened.manifest.name),
        solver=generate(),
        scorer=judge(),
        config=GenerateConfig(temperature=0, max_tokens=longest),
        metadata={MARK: {**origin, "prompt": "reason" if reason else "release"}},
    )


@metric
def scores() -> Metric:
    """Each task's measures from 0 to 100, named `<task>` and `<task>_<measure>`."""

    def compute(scored: list[SampleScore]) -> dict[str, float]:
        from tablet.exporters.harness_scoring import totals
        from tablet.release.benchmark import figure_name

        by_task: dict[str, list[Any]] = defaultdict(list)
        for each in scored:
            by_task[str(each.sample_id).partition("/")[0]].append(each.score.metadata)
        figures: dict[str, float] = {}
        for name, marks in sorted(by_task.items()):
            measures = totals(marks)
            figures |= {figure_name(name, measure, next(iter(measures))): measures[measure] for measure in measures}
        return figures

    return compute


@scorer(metrics=[scores()])
def judge() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        from tablet.exporters.harness_scoring import mark

        verdict, marks = mark({**state.metadata, "answers": list(target)}, state.output.completion)
        answer = None if verdict.answer is None else str(verdict.answer)
        return Score(value=verdict.score, answer=answer, explanation=verdict.status, metadata=dict(marks))

    return score


def _samples(release: "Release", exam: "Exam") -> Iterator[Sample]:
    from tablet.evaluation.predict.chat_completions import data_url
    from tablet.release.benchmark import rule_for

    (view,) = exam.view_names
    shown, left_out = exam.suited(release, set().union(*map(exam.limited, exam.ids(release).values())), view)
    for row in exam.rows(release, shown, view, lambda row, reason, error: left_out.update([reason])):
        if not row["answers"]:
            left_out["no_answer"] += 1
            continue
        image = [ContentImage(image=data_url(row["image"]["bytes"]))] if row.get("image") else []
        yield Sample(
            id=row["id"],
            input=[ChatMessageUser(content=[*image, ContentText(text=row["prompt"][0]["content"])])],
            target=row["answers"],
            metadata={"rule": rule_for(release, row["task"]).name, "atomic": row["atomic"], "table": row["table_id"]},
        )
    for reason, count in left_out.items():
        log.warning("%d row(s) are left out: %s.", count, reason)
