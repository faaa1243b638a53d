"""What is read and planned again, and what a dry run says of it."""

import os
from dataclasses import replace

import pytest

import tablet
from tablet.cli.main import main
from tablet.pipeline.images import planning, seed_records
from tablet.pipeline.images.estimate import estimate
from tablet.pipeline.jobs import state_of
from tablet.seeds import Download, Seed, register_seed, totto
from tablet.workers import in_order
from tests.release.made_up import OPEN, build, drops, grid, ids, picture, question, questions, rows, seed, table
from tests.seeds import fixtures
from tests.seeds.test_download import server  # noqa: F401


@pytest.fixture
def work(monkeypatch, tmp_path):
    """The seeds that are read and the plans that are made, as they happen."""
    monkeypatch.setenv("TABLET_CACHE", str(tmp_path / "cache"))
    done, store, write = [], seed_records._store_records, planning._write_plan
    monkeypatch.setattr(seed_records, "_store_records", lambda *given: done.append(given[2].name) or store(*given))
    monkeypatch.setattr(planning, "_write_plan", lambda *given: done.append("plan") or write(*given))
    return done


def test_only_what_changed_is_read_or_planned_again(out, tmp_path, work):
    seeds = {name: fixtures.write(name, tmp_path / "seeds") for name in ("pubtabnet", "wikitq")}

    def redone(into=out, **settings):
        work.clear()
        tablet.build(out=into, workers=1, seeds=seeds, tasks=["wikitq", "struct_aware_parse"], **settings)
        return work

    assert redone(part=(1, 2)) == ["pubtabnet", "wikitq", "plan"]
    assert redone(part=(2, 2)) == redone() == redone(version="1.0.1") == redone(tmp_path / "other") == []
    assert redone(cap=1) == ["plan"]

    questions_file = seeds["wikitq"] / "data/pristine-unseen-tables.tsv"
    before = questions_file.stat()
    questions_file.write_text(questions_file.read_text().replace("?", "!"))
    os.utime(questions_file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone(cap=1) == ["wikitq", "plan"]
    assert "!" in tablet.get_source_example("wikitq/test/nu-0", out)["utterance"]
    assert len(list(tmp_path.glob("cache/plans/*/*.db"))) == 6
    assert not list(out.rglob("*.db"))


def test_a_link_that_is_renamed_changes_a_folder_s_state(tmp_path):
    """The link's name is part of its tables' ids."""
    (tables := tmp_path / "tables").mkdir()
    (tables / "old").symlink_to(fixtures.write("wikitq", tmp_path / "elsewhere"))
    before = state_of(tables)
    (tables / "old").rename(tables / "new")
    assert state_of(tables) != before


def test_a_dry_run_builds_nothing_and_counts_the_rows_of_the_build(out, tmp_path, work):
    spec = {"seeds": {"wikitq": fixtures.write("wikitq", tmp_path)}, "tasks": ["wikitq"], "limit": 1}
    found = estimate(spec, out, workers=1)
    assert not out.exists()
    assert found.counts == tablet.build(spec, out, workers=1).counts
    assert work == ["wikitq", "plan"]


def test_a_picture_that_changes_beside_a_single_file_after_a_dry_run_is_read_again(out, tmp_path):
    (file := tmp_path / "rows.jsonl").write_text('{"image": "a.png", "question": "How wide?", "answer": "40"}')
    spec = {"seeds": {"dataset": file}, "tasks": ["table_qa"]}
    (tmp_path / "a.png").write_bytes(picture("a", 20))
    estimate(spec, out, workers=1)
    (tmp_path / "a.png").write_bytes(picture("a", 40))
    assert [row["image_width"] for row in rows(out, tablet.build(spec, out, workers=1), "table_qa")] == [40]


@pytest.mark.parametrize("link", ['<link rel="stylesheet" href="../s.css">', '<style>@import "../s.css";</style>'])
def test_a_stylesheet_outside_the_folder_is_read_again(out, tmp_path, link):
    (folder := tmp_path / "tables").mkdir()
    (folder / "t.html").write_text(f"{link}<table><tr><th>Name<th>Pay<tr><td>Ann<td>1 <i>secret</i></table>")
    for css in ("i { color: red }", "i { display: none }"):
        (tmp_path / "s.css").write_text(css)
        manifest = tablet.build(tables=folder, out=out, workers=1, tasks=["table_size_detection"])
        assert ["secret" in row["html"] for row in rows(out, manifest, "tables")] == ["red" in css]


def test_a_dry_run_asks_the_sizes_of_downloads_and_fetches_none(out, server, monkeypatch, capsys):  # noqa: F811
    downloads = tuple(Download(server.url + path) for path in ("/a.bin", "/moved/a.bin", "/absent"))
    monkeypatch.setattr(totto, "SEED", replace(totto.SEED, downloads=downloads))
    assert main(["build", "--seed=totto", "--task=totto", "--dry-run", f"--out={out}"]) == 0
    printed = capsys.readouterr().out
    assert "totto: 205kB, and 1 file whose size no server gave" in printed
    assert all(words in printed for words in ("110,934", "GB for the release", "core-hours"))
    assert server.ranges == []


def test_a_repackaging_seed_is_told_what_native_seeds_supply(out):
    told = []
    register_seed(
        Seed("later", "", ("wikitq",), lambda asked: told.extend(asked.supplied) or iter(()), OPEN, precedence=1)
    )
    build(out, "later", seed("sooner", questions("sooner", test=1)))
    assert told == [("wikitq", "sooner", "test")]


@pytest.mark.parametrize("precedence", [0, 1])
def test_a_limit_is_filled_with_rows_that_are_on_no_test_table(tmp_path, precedence):
    exam = [question(table("limited", f"exam{n}", grid(f"shared{n}")), f"e{n}", "test") for n in range(9)]
    copies = [question(table("limited", f"copy{n}", grid(f"shared{n}")), f"c{n}") for n in range(9)]
    clean = [question(table("limited", f"clean{n}"), f"k{n}") for n in range(4)]
    manifest = build(tmp_path, seed("limited", exam + copies + clean, precedence=precedence), limit=3)
    assert len(kept := ids(tmp_path, manifest, "wikitq", "train")) == 3
    assert kept < {record.id for record in clean}
    assert drops(manifest)["test_table_in_training"]


def test_a_generated_row_can_be_on_a_variant_of_its_table(out, monkeypatch):
    def emphasised(base, rng):
        return replace(base, table=replace(base.table, html=base.table.html.replace("Score", "<b>Score</b>")))

    monkeypatch.setattr("tablet.tasks.registry._registered", {})
    tablet.tasks.register_task(tablet.tasks.Task("varied", "strict", ["Read it."], generate=emphasised))
    manifest = build(out, seed("plain", questions("plain", train=1)), tasks=["wikitq", "varied"])
    marked = {
        config: {"<b>" in row["html"] for row in rows(out, manifest, config)}
        for config in manifest.configs
        if config != "sources"
    }
    assert (marked["varied"], marked["wikitq"], marked["tables"]) == ({True}, {False}, {False})


def test_a_changed_task_that_asks_about_the_drawing_gives_its_new_answers(out, monkeypatch):
    monkeypatch.setattr("tablet.tasks.registry._registered", {})
    name = seed("probed", questions("probed", "probe", train=1))
    for answer in ("first", "second"):

        def ask(example, rendering, rng, answer=answer):
            return replace(example, answers=(answer,))

        tablet.tasks.register_task(tablet.tasks.Task("probe", "strict", ["Which?"], from_drawing=ask))
        assert {row["answers"][0] for row in rows(out, build(out, name, tasks=["probe"]), "probe")} == {answer}


def test_results_come_in_order_whatever_order_workers_finish_in():
    def backwards(function, items):
        return map(function, reversed(list(items)))

    assert list(in_order(backwards, str.upper, "abc")) == [("a", "A"), ("b", "B"), ("c", "C")]
