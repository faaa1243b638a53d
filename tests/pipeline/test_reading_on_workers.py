"""A seed that is read on the workers gives what it gives in one process."""

import logging
from functools import partial

import pytest
from PIL import Image

from tablet.errors import TabletError
from tablet.seeds import read_seed
from tablet.workers import in_batches, local_workers
from tests.seeds import fixtures


@pytest.fixture(scope="module")
def workers():
    with local_workers(2) as mapper:
        yield mapper


@pytest.fixture
def on_workers(workers, monkeypatch):
    monkeypatch.setattr("tablet.workers._ITEMS_A_BATCH", 1)
    monkeypatch.setattr("tablet.workers._BATCHES_FOR_WORKERS", 1)
    return partial(read_seed, mapper=partial(in_batches, workers))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "long.csv").write_text("name,points\n" + "".join(f"player {n},{n}\n" for n in range(130)))
    (tmp_path / "scan.md").write_text("| a | b |\n|---|---|\n| 1 | 2 |")
    (tmp_path / "prose.html").write_text("<p>No table.")
    (tmp_path / "titled.csv").write_text("city;people\nOslo;7\nRome;28\n")
    for name, color in (("scan", "white"), ("photo", "red")):
        Image.new("RGB", (60, 40), color).save(tmp_path / f"{name}.png")
    (tmp_path / "questions.csv").write_text("table,question,answer\nphoto,What colour?,red\nlong,Who is last?,x\n")
    return tmp_path


def test_own_files(on_workers, folder, caplog):
    caplog.set_level(logging.INFO, "tablet")
    expected, said = list(read_seed("files", folder)), caplog.messages
    assert [record.table.source_id for record in expected].count("long") == 1 < len(expected) - 4
    caplog.clear()
    assert list(on_workers("files", folder)) == expected
    assert caplog.messages == said


def test_every_damaged_file_is_named_in_order(on_workers, folder):
    for name in ("a.xlsx", "photo.png", "z.xlsx"):
        (folder / name).write_bytes(b"PK\3\4 cut short")
    with pytest.raises(TabletError, match=r"(?s)3 problems.*a\.xlsx.*z\.xlsx.*photo\.png"):
        list(on_workers("files", folder))


def test_wikitq_with_a_table_missing(on_workers, tmp_path):
    root = fixtures.write("wikitq", tmp_path)
    min(root.glob("csv/*/*.html")).unlink()
    records = list(on_workers("wikitq", root))
    assert records == list(read_seed("wikitq", root))
    assert {getattr(record, "reason", None) for record in records} == {None, "table_missing"}


def test_what_a_worker_logs_is_logged_here(workers, caplog):
    say = partial(logging.getLogger("tablet.tables").warning, "%d%% read")
    assert list(in_batches(workers, say, range(100))) == [None] * 100
    assert caplog.messages == [f"{number}% read" for number in range(100)]
