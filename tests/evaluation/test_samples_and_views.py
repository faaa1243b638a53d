"""From `predict` to `score` and `compare`, on part of a split and under views."""

import json

import pytest
from PIL import Image

from tablet.errors import TabletError
from tablet.evaluation.compare import compare
from tablet.evaluation.predict import predict
from tablet.evaluation.predict.questions import Reply
from tablet.evaluation.runs import read_run
from tablet.evaluation.score import score
from tablet.release.opening import open_release
from tablet.release.views import View
from tablet.render.errors import RenderError
from tests.evaluation.releases import answering, questions, row, tablet, write_predictions, write_release

HTML = "<table><tr><th>Town</th></tr><tr><td>Oslo</td></tr></table>"
TEXT = "text:markdown"


class Scripted:
    """Right where `knows(question)`."""

    def __init__(self, knows=lambda question: True):
        self.knows, self.asked = knows, []

    def describe(self):
        return {"model": "scripted"}

    def answer(self, questions):
        for question in questions:
            self.asked.append(question)
            yield Reply(question.id, f"a{question.id.split('/')[-1]}" if self.knows(question) else "no")


@pytest.fixture
def release(tmp_path):
    """Four rows of wikitq, and all of hitab, have no HTML."""
    rows = [row("wikitq", number, [f"a{number}"], html=HTML if number >= 4 else "") for number in range(40)]
    return write_release(tmp_path / "release", rows + questions(3, "hitab", html=""))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.jsonl"


def test_a_sample_is_scored_as_asked_and_signed(release, out, capsys):
    predict(Scripted(), release, out, limit=5)
    sampled, whole = (score(release, out).tasks[name] for name in ("wikitq", "hitab"))
    assert (sampled.score, sampled.n, sampled.missing) == (100, 5, 0)
    assert sampled.signature.endswith(f"|split:test|sample:{sampled.sample}|n:5")
    assert (whole.sample, whole.signature.endswith("|split:test|n:3")) == (None, True)
    assert "the sample that was asked, not the whole split: wikitq." in tablet(capsys, "score", release, out)[1]

    kept = [line for line in out.read_text().splitlines(True) if "wikitq" in line][1:]
    out.write_text("".join(kept))
    cut = score(release, out).tasks["wikitq"]
    assert (cut.score, cut.missing, cut.signature) == (80, 1, sampled.signature)


def test_a_whole_run_written_over_a_sample_is_scored_whole(release, out):
    predict(Scripted(), release, out, limit=2)
    task = score(release, write_predictions(out, answering(questions(40)))).tasks["wikitq"]
    assert (task.score, task.n, task.sample) == (100, 40, None)


def test_another_seed_signs_another_sample(release):
    scores = (score(release, predict(Scripted(), release, limit=5, seed=seed)) for seed in (0, 0, 1))
    first, same, other = (each.tasks["wikitq"].signature for each in scores)
    assert first == same != other


def test_a_sample_grows_with_its_file_and_never_shrinks(release, out):
    def after(limit):
        predict(Scripted(), release, out, tasks=["wikitq"], limit=limit)
        task = score(release, out).tasks["wikitq"]
        return task.n, task.missing, bool(task.sample)

    expected = [(5, 0, True), (9, 0, True), (9, 0, True), (40, 0, False), (40, 0, False)]
    assert list(map(after, (5, 9, 2, None, 3))) == expected


def test_a_whole_run_that_was_interrupted_is_no_sample(release, out):
    def until_interrupted(question):
        if question.id.endswith("/20"):
            raise KeyboardInterrupt
        return True

    predict(Scripted(), release, out, limit=2)
    with pytest.raises(KeyboardInterrupt):
        predict(Scripted(until_interrupted), release, out)
    task = score(release, out).tasks["wikitq"]
    assert (task.n, task.sample, task.missing > 15) == (40, None, True)


def test_a_view_is_signed_and_what_it_leaves_out_is_counted(release, out, capsys):
    progress = predict(model := Scripted(), release, out, views=[TEXT])
    assert (progress.asked, progress.left_out) == (36, {TEXT: {"no_html": 7}})
    assert all("| Oslo |" in question.turns[-1].text and not question.turns[-1].image for question in model.asked)

    out.with_name("run.jsonl.run.json").unlink()
    scores = score(release, out)
    task = scores.tasks["wikitq"]
    assert (task.score, task.left_out, task.signature.endswith(f"|split:test|view:{TEXT}|n:36")) == (100, 4, True)
    assert (scores.left_out, scores.unanswered_tasks) == ({"wikitq": {"no_html": 4}, "hitab": {"no_html": 3}}, [])
    assert f"The view {TEXT} leaves out of hitab: 3 no_html." in tablet(capsys, "score", release, out)[1]
    assert score(release, read_run(out).replies, view=TEXT).tasks["wikitq"].signature == task.signature
    with pytest.raises(TabletError, match=f"holds the views {TEXT}"):
        score(release, out, view="stored")
    with pytest.raises(TabletError, match=r"leaves out every row \(3 no_html\)"):
        predict(model, release, tasks=["hitab"], views=[TEXT])


def test_a_table_that_cannot_be_drawn_is_left_out_not_wrong(release, out, monkeypatch):
    def redrawn(self, request):
        if request.id.endswith("/9"):
            raise RenderError("Too large.", "too_large")
        return {}

    monkeypatch.setattr(View, "_redrawn", redrawn)
    monkeypatch.setattr("tablet.release.views._MOST_WORKERS", 1)
    for _ in range(2):
        progress = predict(Scripted(), release, out, tasks=["wikitq"], views=["look:journal"])
        assert (progress.asked, progress.left_out) == (35, {"look:journal": {"no_html": 4, "too_large": 1}})
    task = score(release, out).tasks["wikitq"]
    assert (task.score, task.n, task.left_out, bool(task.sample)) == (100, 35, 5, True)


def test_views_are_compared_with_the_stored_image_on_the_rows_that_both_have(release, out, tmp_path, capsys):
    def reads_markdown_badly(question):
        number = int(question.id.split("/")[-1])
        return number >= 22 if "| Oslo |" in question.turns[-1].text else number >= 4

    progress = predict(Scripted(reads_markdown_badly), release, out, views=[TEXT, "stored", "text:csv"])
    comparison = compare(release, progress)
    task = comparison.views[TEXT].tasks["wikitq"]
    assert (comparison.baseline, task.a.score, task.b.score, task.n, task.unpaired) == ("stored", 100, 50, 36, 4)
    assert (task.significant, comparison.views[TEXT].unpaired_tasks) == (True, ["hitab"])
    frame = comparison.to_pandas()
    assert frame[["view", "score", "degscore"]].to_numpy().tolist() == [[TEXT, 50, -50], ["text:csv", 100, 0]]
    assert score(release, out).tasks["wikitq"].score == 90

    status, printed = tablet(capsys, "compare", release, out, "--plot", tmp_path / "views.png")
    assert (status, f"{TEXT}: DegScore -50.00" in printed) == (0, True)
    assert (214, 39, 40) in {rgb for _, rgb in Image.open(tmp_path / "views.png").convert("RGB").getcolors(9999)}
    assert json.loads(tablet(capsys, "compare", release, out, "--json")[1]) == comparison.to_dict()


def test_a_view_can_be_added_on_a_sample(release, out):
    predict(Scripted(), release, out, tasks=["wikitq"])
    with pytest.raises(TabletError, match="Name a second run"):
        compare(release, out)
    asked = predict(Scripted(), release, out, tasks=["wikitq"], views=[TEXT], limit=10).asked
    assert score(release, out).tasks["wikitq"].n == 40
    assert compare(release, out).views[TEXT].tasks["wikitq"].n == asked <= 10


def test_looks_and_damage_reach_the_model(sample_release):
    views = ["stored", "look:journal", "damage:photo"]
    predict(model := Scripted(), sample_release, tasks=["table_qa"], limit=1, shots=1, views=views)
    assert len({question.id for question in model.asked}) == 1
    assert len({turn.image for question in model.asked for turn in question.turns[::2]}) == 6


def test_reasoning_is_asked_for_and_recorded(sample_release, out):
    predict(model := Scripted(), sample_release, out, tasks=["table_qa"], reason=True, shots=1)
    stored = open_release(sample_release).batches("eval", "test", ["table_qa"], ["atomic"])
    asked = "\n".join(question.turns[-1].text for question in model.asked)
    assert all(json.loads(atomic)["question"] in asked for batch in stored for atomic in batch["atomic"].to_pylist())
    for turn in (turn for question in model.asked for turn in question.turns[::2]):
        assert "step by step" in turn.text.lower()
        assert "no explanation" not in turn.text.lower()
    assert (read_run(out).settings["prompt"], model.asked[0].max_new_tokens) == ("reason", 4096)
    with pytest.raises(TabletError, match="prompt was 'reason'"):
        predict(model, sample_release, out, shots=1)


def test_a_file_from_before_samples_gets_its_sample_without_being_asked_again(release, out):
    predict(Scripted(), release, out, limit=5)
    record = out.with_name("run.jsonl.run.json")
    record.write_text(
        json.dumps({key: value for key, value in json.loads(record.read_text()).items() if key != "sample"})
    )
    assert score(release, out).tasks["wikitq"].score == 12.5
    predict(model := Scripted(), release, out, limit=5)
    assert (model.asked, score(release, out).tasks["wikitq"].score) == ([], 100)
