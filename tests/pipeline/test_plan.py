"""Which rows a build holds, and in which configs."""

import json
import random
from dataclasses import replace

import pytest

from tablet import TabletError
from tablet.records import BareTable, Dropped, SourceTable
from tablet.release.opening import open_release
from tablet.seeds import License
from tablet.tables import Table
from tests.release.made_up import build, drops, grid, ids, question, questions, rows, seed, table


def test_small_medium_and_large_follow_the_paper(out):
    tasks = ("wikitq", "col_type", "infotabs")
    records = [record for task in tasks for record in questions("mixed", task, train=4, validation=1, test=1)]
    manifest = build(out, seed("mixed", records), tasks=tasks, cap=5)

    def training(config):
        found = [row["task"] for row in rows(out, manifest, config, "train")]
        return {task: found.count(task) for task in found}

    assert training("large") == {"wikitq": 12, "col_type": 12}
    assert training("medium") == {"wikitq": 5, "col_type": 5}
    assert training("small") == {"wikitq": 5}
    assert training("infotabs") == {"infotabs": 12}
    assert ids(out, manifest, "small") < ids(out, manifest, "medium") < ids(out, manifest, "large")
    assert list(manifest.configs["eval"]) == ["validation", "test"]
    for config in ("small", "medium", "large"):
        for split in ("validation", "test"):
            assert ids(out, manifest, config, split) == ids(out, manifest, "eval", split)
    assert len(ids(out, manifest, "eval")) == 18
    assert sum(shard.rows for shard in manifest.examples) == len(records)


def test_the_order_of_a_seed_changes_nothing(tmp_path):
    records = questions("ordered", train=6, test=2)
    first = build(tmp_path / "a", seed("ordered", records), tasks=None, cap=7)
    second = build(tmp_path / "b", seed("ordered", random.Random(0).sample(records, len(records))), tasks=None, cap=7)
    assert first == second


def test_a_limit_keeps_some_of_the_same_rows_and_counts_the_rest(tmp_path):
    name = seed("limited", questions("limited", train=8, test=1))
    whole, part = build(tmp_path / "a", name, tasks=None), build(tmp_path / "b", name, tasks=None, limit=4)
    kept = rows(tmp_path / "b", part, "large")
    assert all(row in rows(tmp_path / "a", whole, "large") for row in kept)
    assert max(count.written for count in part.counts) == 4
    train = next(count for count in part.counts if (count.task, count.split) == ("wikitq", "train"))
    assert (train.read, train.written, train.dropped) == (24, 4, {"over_limit": 20})


def test_a_limit_picks_the_same_rows_from_a_repackaging_seed(tmp_path):
    records = questions("either", train=9)
    native = build(tmp_path / "a", seed("either", records), limit=4)
    repackaged = build(tmp_path / "b", seed("either", records, precedence=1), limit=4)
    assert native.parts == repackaged.parts


def test_every_drop_has_a_reason(out):
    on = table("dirty", "t")
    broken = replace(question(on, "broken"), atomic={"question": "half \ud800"})
    records = [question(on, "a"), question(on, "a"), broken, Dropped("wikitq", "train", "b", "table_missing", "t9")]
    manifest = build(out, seed("dirty", records))
    (count,) = manifest.counts
    assert (count.read, count.written) == (4, 1)
    release = open_release(out)
    listed = [(row["id"], row["reason"]) for row in next(release.scan(release.of_kind("drops"))).to_pylist()]
    assert listed == [
        ("wikitq/train/a", "duplicate_id"),
        ("wikitq/train/b", "table_missing"),
        ("wikitq/train/broken", "invalid_text"),
    ]


def test_the_native_seed_wins_each_split_that_it_has(out):
    native = seed("native", questions("native", test=1))
    copies = [replace(record, origin="native") for record in questions("copies", train=1, test=1)]
    manifest = build(out, native, seed("copies", copies, precedence=1))
    assert {(row["split"], row["seed"]) for row in rows(out, manifest, "wikitq")} == {
        ("test", "native"),
        ("train", "copies"),
    }
    assert drops(manifest) == {"repeats_another_seed": 3}


def test_nothing_from_a_held_out_seed_trains_even_at_second_hand(out):
    secret = seed("secret", questions("secret", train=2, test=1), held_out=True)
    resold = [replace(record, origin="infotabs") for record in questions("resold", train=1)]
    manifest = build(
        out, secret, seed("resold", resold, precedence=1), seed("fair", questions("fair", train=1)), tasks=None
    )
    assert {row["seed"] for row in rows(out, manifest, "large", "train")} == {"fair"}
    assert {row["seed"] for row in rows(out, manifest, "wikitq", "train")} == {"fair", "resold", "secret"}


def test_an_item_that_may_not_be_passed_on_does_not_come_in_through_an_open_seed(out):
    mixed = [
        replace(one, origin=name) for one, name in zip(questions("bundle", train=1), ("sqa", None, None), strict=True)
    ]
    assert drops(build(out, seed("bundle", mixed, precedence=1))) == {"not_redistributable": 1}


def test_commercial_leaves_out_restricted_seeds_and_their_items_in_other_seeds(out):
    restricted = seed("restricted", questions("restricted", train=1), License("cc-by-nc-4.0", "NC", commercial=False))
    origins = ("tabmwp", None, "tat-qa")
    mixed = [replace(one, origin=name) for one, name in zip(questions("bundle", train=1), origins, strict=True)]
    manifest = build(out, restricted, seed("bundle", mixed, precedence=1), commercial=True)
    assert list(manifest.seeds) == ["bundle", "tat-qa"]
    assert drops(manifest) == {"not_commercial": 2}

    manifest = build(out, "bundle")
    assert list(manifest.seeds) == ["bundle", "tabmwp", "tat-qa"]
    assert {row["license"] for row in rows(out, manifest, "wikitq")} == {"cc-by-4.0", "cc-by-nc-sa-4.0"}
    assert "not cleared for commercial use" in (out / "README.md").read_text()


@pytest.fixture
def leaky():
    """A training table that is another seed's test table, renamed and with its rows reversed."""
    header, *body = grid("shared")
    copy, clean = table("leaky", "copy", [header, *reversed(body)]), table("leaky", "clean")
    exam = seed("exam", [question(table("exam", "original", grid("shared")), "e", "test")])
    return exam, seed("leaky", [question(copy, "on-copy"), question(clean, "on-clean")])


def test_a_test_table_gives_no_generated_training_row(out, leaky):
    manifest = build(out, *leaky, tasks=None, splits=["train"])
    generated = [row for row in rows(out, manifest, "large", "train") if row["task"] != "wikitq"]
    assert {row["table_id"] for row in generated} == {"leaky/clean"}
    assert "table_instruction" in {row["task"] for row in generated}
    sizes = next(count for count in manifest.counts if count.task == "table_size_detection")
    assert (sizes.read, sizes.dropped) == (2, {"test_table_in_training": 1})


@pytest.mark.parametrize("tasks", [None, ["struct_aware_parse"]])
def test_a_test_table_gives_no_repackaged_row_of_a_generated_task(out, leaky, tasks):
    tables = table("bundle", "copy", grid("shared")), table("bundle", "clean")
    records = [question(on, on.source_id, task="struct_aware_parse", prompt="Parse.", completion="x") for on in tables]
    manifest = build(out, leaky[0], seed("bundle", records, precedence=3), tasks=tasks)
    assert ids(out, manifest, "struct_aware_parse", "train") == {"struct_aware_parse/train/clean"}
    assert drops(manifest)["test_table_in_training"]


def test_the_audit_finds_the_copy_and_decontamination_removes_it(out, leaky):
    build(out, *leaky, decontaminate=False)
    assert open_release(out).leaks() == [
        {"table_id": "exam/original", "split": "test", "training_table_id": "leaky/copy", "similarity": 1.0}
    ]
    assert "| exam | test | 1 | 1 |" in (out / "README.md").read_text()

    manifest = build(out, *leaky)
    assert ids(out, manifest, "wikitq", "train") == {"wikitq/train/on-clean"}
    assert drops(manifest) == {"test_table_in_training": 1}
    assert open_release(out).leaks() == []


def test_quotas_bound_generated_rows_and_bare_tables_serve_them(out):
    records = [BareTable("train", {"file": n}, table("bare", f"t{n}")) for n in range(5)]
    quotas = {"table_size_detection": {"bare": {"train": 2}}, "struct_aware_parse": {"bare": {"train": 0}}}
    manifest = build(out, seed("bare", records), tasks=None, quotas=quotas)
    written = {count.task: count.written for count in manifest.counts}
    assert written["table_size_detection"] == 2
    assert written["table_cell_extraction"] == 5
    assert "struct_aware_parse" not in written
    assert len(rows(out, manifest, "tables")) == len(rows(out, manifest, "sources")) == 5


def _paired(name, split):
    lossy = SourceTable.synthetic("paired", name, Table.from_grid([["Team"], [name]]))
    html = f'<table class="wikitable"><tr><th>Flag</th><th>Team</th></tr><tr><td>*</td><td>{name}</td></tr></table>'
    plain = question(lossy, name, split, "fetaqa", highlights=(1,))
    return replace(plain, table=SourceTable("paired", name, html, "wikipedia"), highlights=(3,), synthetic=plain)


def test_base_configs_pair_by_id_and_differ_only_in_the_table(out, refuse_to_draw):
    unrecovered = _paired("lost", "train").synthetic
    records = [_paired("oslo", "train"), _paired("lima", "test"), _paired("rome", "test"), unrecovered]
    refuse_to_draw("<tr><td>rome", "too_large")
    manifest = build(out, seed("paired", records), tasks=["fetaqa"], base=True, style="spreadsheet")

    originals, twins = rows(out, manifest, "base-org"), rows(out, manifest, "base-synth")
    assert [row["id"] for row in originals] == ["fetaqa/train/oslo", "fetaqa/test/lima"]
    assert ids(out, manifest, "base-mix") == ids(out, manifest, "base-org") | {"fetaqa/train/lost"}
    for original, twin in zip(originals, twins, strict=True):
        assert all(original[name] == twin[name] for name in ("id", "prompt", "completion", "answers"))
        assert (original["style"], twin["style"]) == ("wikipedia", "spreadsheet")
        assert json.loads(original["atomic"])["highlighted_cells"] == [[1, 1]]
        assert json.loads(twin["atomic"])["highlighted_cells"] == [[1, 0]]
        assert "tablet-highlight" in twin["html"]
    assert sum(count.written for count in manifest.counts) == 3
    assert drops(manifest) == {"too_large": 1}


def test_visual_probes_stay_in_their_own_config(out):
    html = (
        '<table class="wikitable"><tr><th>Team</th><th>Points</th></tr><tr><td>Oslo</td><td>3</td></tr>'
        '<tr style="background:#f99"><td><b>Lima</b></td><td>2</td></tr><tr><td>Rome</td><td>1</td></tr></table>'
    )
    records = [question(SourceTable("looks", "t", html, "document"), "q", "test")]
    manifest = build(out, seed("looks", records), tasks=["wikitq", "visual_probe"])
    (probe,) = rows(out, manifest, "visual_probe")
    assert probe["answers"]
    assert json.loads(probe["atomic"])["question"] in probe["prompt"][0]["content"]
    assert ids(out, manifest, "medium") == ids(out, manifest, "eval") == {"wikitq/test/q"}


def test_an_empty_result_is_an_error_and_keeps_the_release(out):
    name = seed("only-train", questions("only-train", train=1))
    before = build(out, name)
    with pytest.raises(TabletError, match="gave no example of wikitq in test"):
        build(out, name, splits=["test"])
    assert open_release(out).manifest == before


@pytest.mark.parametrize("decontaminate", [True, False])
def test_a_repackaged_table_without_text_is_not_trained_on(tmp_path, decontaminate):
    textless = question(replace(table("pictures", "a"), html=""), "a")
    name = seed("pictures", [textless, *questions("pictures", train=1, test=1)], precedence=1)
    manifest = build(tmp_path, name, decontaminate=decontaminate)
    assert (textless.id in ids(tmp_path, manifest, "wikitq")) != decontaminate
    assert ("table_not_comparable" in str(drops(manifest))) == decontaminate
