"""Asking a model every question that a predictions file does not answer yet."""

from __future__ import annotations

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from tablet.errors import TabletError
from tablet.evaluation.predict.backends import open_model
from tablet.evaluation.predict.card import card_folder, score_onto_card
from tablet.evaluation.predict.exam import Exam
from tablet.evaluation.predict.journal import ADAPTED, Journal, open_journal
from tablet.evaluation.predict.questions import Failure, Model, Reply
from tablet.evaluation.runs import IN_MEMORY, PathLike, Predictions, Run
from tablet.models.run_record import Score
from tablet.release.opening import Release, open_release
from tablet.system import progress

log = logging.getLogger(__name__)

_FAILURES_SHOWN = 5
_REPEATABLE = {"task": "tasks", "view": "views"}
"""The command's names for these options serve too."""


@dataclass
class Progress(Predictions):
    """What a call did, counted over its views. `score`, `compare` and `submit` take it in place of the file."""

    asked: int = 0
    already_answered: int = 0
    truncated: int = 0
    failures: list[Failure] = field(default_factory=list)
    """These have no line in the file, and are asked again by the next run."""
    left_out: dict[str, Counter[str]] = field(default_factory=dict)
    """The rows that each view cannot show, by reason. They are not part of `asked`."""
    card: list[Score] = field(default_factory=list)
    """What was put on the model's card."""


def predict(
    model: Model | PathLike,
    release: PathLike | Release,
    out: PathLike | None = None,
    exam: Exam | None = None,
    *,
    card: bool = False,
    **options: Any,
) -> Progress:
    """Append predictions to `out`, and record beside it, in `<out>.run.json`, how they were made.

    `model` is a folder, a Hub id, an endpoint's name for it, or anything with `describe` and `answer`. `options` are
    those of `tablet predict`: the fields of `Exam`, and the model's, such as `endpoint` and `max_pixels`. Without
    `out`, the predictions are only returned.
    """
    release = open_release(release)
    options = {_REPEATABLE.get(name, name): value for name, value in options.items()}
    exam = replace(
        exam or Exam(), **{each.name: options.pop(each.name) for each in fields(Exam) if each.name in options}
    )
    folder = card_folder(model, exam) if card else None
    ids = exam.ids(release)
    chosen = {task: exam.limited(examples) for task, examples in ids.items()}
    suited = {view: exam.suited(release, set().union(*chosen.values()), view) for view in exam.view_names}
    if isinstance(model, str | os.PathLike):
        model = open_model(os.fspath(model), **options)
    elif not isinstance(model, Model):
        raise TabletError(f"The model is a {type(model).__name__}. Give a name, or an object with describe and answer.")
    elif options:
        raise TabletError(f"{next(iter(options))} is no option of the exam. Give it to the model where you make it.")

    with ExitStack() as stack:
        path = Path(out or Path(stack.enter_context(tempfile.TemporaryDirectory()), "predictions.jsonl")).expanduser()
        journal = stack.enter_context(open_journal(path, _settings(model, release, exam)))
        held = journal.predictions
        _follow_token_limit(journal, exam)
        for view in suited:
            _extend_sample(held.under(view), ids, chosen)
        journal.record(max_new_tokens=exam.max_new_tokens)

        result = Progress(held.name if out else IN_MEMORY, held.settings, held.runs)
        for view, (shown, left_out) in suited.items():
            run = held.runs[view]
            result.already_answered += len(shown & run.replies.keys())
            pending = shown - run.replies.keys() - run.undrawn.keys()
            try:
                _ask(model, release, exam, journal, run, pending, result.failures)
            finally:
                if refused := sorted(getattr(model, "refused", ())):
                    journal.record(**{ADAPTED: refused})
            undrawn = [run.undrawn[example] for example in shown & run.undrawn.keys()]
            result.asked += len(shown) - len(undrawn)
            result.truncated += len(shown & run.truncated)
            if left_out := left_out + Counter(undrawn):
                result.left_out[view] = left_out
    if folder and not result.failures:
        result.card = score_onto_card(folder, release, result, exam)
    return result


def _settings(model: Model, release: Release, exam: Exam) -> dict[str, Any]:
    """Tasks, limit and views are not among these, so a file can be extended."""
    return {
        **model.describe(),
        "release_digest": release.digest,
        "config": exam.config,
        "split": exam.split,
        "prompt": "reason" if exam.reason else "release",
        "system": exam.system,
        "shots": exam.shots,
        "shot_seed": exam.seed if exam.shots else None,
        "max_new_tokens": exam.max_new_tokens,
    }


def _follow_token_limit(journal: Journal, exam: Exam) -> None:
    """A higher limit changes only the replies that were cut, so those are asked again. A lower one is refused."""
    before = replace(exam, max_new_tokens=journal.predictions.settings.get("max_new_tokens"))
    if before == exam:
        return
    tasks = {example.partition("/")[0] for run in journal.predictions.runs.values() for example in run.replies}
    if any(exam.reply_tokens(task) < before.reply_tokens(task) for task in tasks):
        raise TabletError(
            f"{journal.path} was made with other settings: max_new_tokens was {before.max_new_tokens or 'the default'} "
            "and can only be raised. Restore it, or choose another --out."
        )
    journal.forget_truncated()


def _extend_sample(run: Run, ids: Mapping[str, list[str]], chosen: Mapping[str, set[str]]) -> None:
    """A task's sample is all that any call asked of it. Once it was asked whole, it has none."""
    for task, examples in ids.items():
        earlier = run.sample.intersection(examples)
        sample = earlier | chosen[task]
        if len(sample) < len(examples) and sample.issuperset(run.replies.keys() & examples):
            run.sample |= sample
        else:
            run.sample -= earlier


def _ask(
    model: Model,
    release: Release,
    exam: Exam,
    journal: Journal,
    run: Run,
    pending: set[str],
    failures: list[Failure],
) -> None:
    awaited = set(pending)

    def fail(failure: Failure) -> None:
        awaited.discard(failure.id)
        failures.append(failure)
        if len(failures) <= _FAILURES_SHOWN:
            log.warning("%s is unanswered: %s", *failure)

    def undrawn(row: Mapping[str, Any], reason: str, error: Exception | None) -> None:
        if error:
            fail(Failure(row["id"], str(error)))
        else:
            journal.leave_out(run, row["id"], reason)

    outcomes = model.answer(exam.questions(release, pending, run.view, undrawn)) if pending else ()
    for outcome in progress(f"Predicting ({run.view})", len(pending), "rows", outcomes):
        if not (isinstance(outcome, Reply | Failure) and outcome.id in awaited and isinstance(outcome[1], str)):
            raise TabletError(f"The model gave {outcome!r:.80}. Give one Reply(id, text) or Failure for each question.")
        if isinstance(outcome, Failure):
            fail(outcome)
        else:
            awaited.remove(outcome.id)
            journal.add(run, outcome)
    for example in sorted(awaited - run.undrawn.keys()):
        fail(Failure(example, "the model passed over the question"))
