"""What the seed tablet-hub asks of the Hub, counted in bytes."""

from collections import Counter
from random import Random

import pytest

from tablet.errors import TabletError
from tablet.pipeline.images.estimate import estimate
from tablet.seeds import read_seed
from tests.hub.conftest import hub  # noqa: F401
from tests.hub.loopback import Repo
from tests.seeds import fixtures
from tests.seeds.test_repackaged import SIZE, outcomes
from tests.seeds.test_repackaged_hub import row, shard

FILES = {
    "Large": [("wikitq", "train"), ("totto", "train"), ("table_size_detection", "train")],
    "dev": [("wikitq", "dev"), ("totto", "dev")],
    "test": [("visual_table_qa", "test")],
    "VisualTableQA": [("visual_table_qa", "test")],
}
WIKITQ = {("wikitq", "wikitq", "train"), ("wikitq", "wikitq", "validation")}


@pytest.fixture
def server(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TABLET_CACHE", str(tmp_path / "cache"))
    server = request.getfixturevalue("hub")
    server.sizes = {}
    for name, parts in FILES.items():
        files = {}
        for task, split in parts:
            # An image large enough to show in the count, which no reader decodes.
            image = {"bytes": Random(task + split).randbytes(1_000_000), "path": None}
            fields = {"output": SIZE} if task == "table_size_detection" else {}
            path = shard(tmp_path / name, task, split, row(table_img=image, table_seed_id=split, **fields))
            files[f"data/{path.name}"] = path.read_bytes()
            server.sizes[path.name.partition("-")[0]] = path.stat().st_size
        server.repos[f"datasets/alonsoapp/TABLET-{name}"] = repository = Repo(private=False)
        repository.commit(files)
    return server


def shares_sent(server):
    """Of each file, since the last call."""
    sent = Counter()
    while server.served:
        path, start, end = server.served.pop()
        sent[path.removeprefix("data/").partition("-")[0]] += end - start
    return {name: count / server.sizes[name] for name, count in sent.items()}


def test_each_file_is_sent_once_however_often_it_is_read(server):
    records = list(read_seed("tablet-hub", None))
    assert outcomes(records) == ["table_size_detection", "totto", "wikitq", "totto", "wikitq", "visual_table_qa"]
    assert shares_sent(server) == dict.fromkeys(server.sizes, 1)
    assert list(read_seed("tablet-hub", None)) == records
    assert shares_sent(server) == {}


def test_what_other_seeds_supply_is_not_downloaded(server):
    notes = []
    records = list(read_seed("tablet-hub", None, notes=notes, supplied=WIKITQ))
    assert outcomes(records) == ["table_size_detection", "totto", "totto", "visual_table_qa"]
    assert "Other seeds supply wikitq train, wikitq validation." in notes
    sent = shares_sent(server)
    assert "wikitq_train" not in sent
    # Its table ids are still needed, to keep them out of training.
    assert 0 < sent["wikitq_dev"] < 0.1
    assert list(read_seed("tablet-hub", None, supplied=WIKITQ)) == records
    assert shares_sent(server) == {}


def test_a_dry_run_gives_the_sizes_of_the_files_that_no_other_seed_supplies(server, tmp_path):
    seeds = {"tablet-hub": {}, "wikitq": fixtures.write("wikitq", tmp_path)}
    found = estimate({"seeds": seeds, "tasks": ["wikitq", "totto"]}, tmp_path / "out", workers=1)
    assert found.downloads == {"tablet-hub": [server.sizes["totto_train"], server.sizes["totto_dev"]]}
    assert shares_sent(server) == {}


@pytest.mark.parametrize(("origin", "needed"), [("wikitq", False), ("tabfact", True)])
def test_a_borrowed_task_is_skipped_only_if_all_its_origins_are_supplied(server, origin, needed):
    task = "table_size_detection"
    assert outcomes(read_seed("tablet-hub", None, [task], supplied={(task, origin, "train")})) == [task] * needed
    assert (shares_sent(server)[f"{task}_train"] > 0.1) == needed


def test_a_later_commit_does_not_reach_a_build_under_way(server):
    first, later = [], []
    list(read_seed("tablet-hub", None, ["totto"], notes=first))
    repository = server.repos["datasets/alonsoapp/TABLET-Large"]
    assert f"Read alonsoapp/TABLET-Large at {repository.head}." in first
    repository.commit({})
    assert outcomes(read_seed("tablet-hub", None, ["wikitq"], notes=later)) == ["wikitq", "wikitq"]
    assert later == first


def test_a_repository_that_is_not_there_is_one_error(server):
    with pytest.raises(TabletError, match=r"did not list alonsoapp/TABLET-Small: .*--seed tablet-hub=PATH"):
        list(read_seed("tablet-hub", None, options={"size": "small"}))
