"""TURL with its full tables and without them."""

import json
import tracemalloc
from collections import deque

import pytest

from tablet.errors import TabletError
from tablet.seeds import read_seed
from tests.seeds import fixtures
from tests.seeds.contract import check_contract
from tests.seeds.fixtures.parts import edit_json, put_json, put_lines
from tests.seeds.test_readers import highlighted, read, reasons


@pytest.fixture
def root(tmp_path):
    return fixtures.write("turl", tmp_path)


def test_columns_are_found_by_what_they_hold(root):
    boats, harbours = read(root, tasks=["col_type"])
    assert highlighted(boats) == ["Boat", "Corvale Heron (holder)", "not held", "Corvale Tern"]
    assert highlighted(harbours) == ["Harbour", "North Corvale", "", "South Corvale"]
    assert (harbours.id, harbours.answers) == ("col_type/test/502-2-c1", ("location.location", "location.port"))
    assert (boats.table.page_title, boats.table.wiki_page_id, boats.table.partial) == ("Corvale Regatta", 502, False)
    [relation] = read(root, tasks=["rel_extraction"])
    assert relation.highlights == tuple(sorted(boats.highlights + harbours.highlights))
    assert relation.answers == ("boats.ship.home_port",)


def test_columns_with_the_same_mentions_are_told_apart_by_header(root):
    def repeat_the_boats(tables):
        for row in tables[0]["tableData"]:
            row[0] = row[1]

    edit_json(root / "test_tables.jsonl", repeat_the_boats)
    assert highlighted(read(root, tasks=["col_type"])[0])[0] == "Boat"


@pytest.mark.parametrize(("changed", "reason"), [(1, None), (2, "highlight_not_found")])
def test_a_column_must_hold_four_mentions_in_five(root, changed, reason):
    names = [f"Boat {row}" for row in range(5)]
    rows = [[{"text": "other" if row < changed else name}] for row, name in enumerate(names)]
    edit_json(root / "test_tables.jsonl", lambda tables: tables[0].update(tableData=rows))
    column = [[[row, 0], [1, name]] for row, name in enumerate(names)]
    put_json(root / "test.table_col_type.json", [["502-2", "", 502, "", "", ["boat"], [column], [["boats.ship"]]]])
    assert reasons(read(root, tasks=["col_type"])) == [reason]


def test_records_in_a_row_share_their_table(root):
    first, *_, last = read(root, tasks=["ent_link"])
    assert first.source != last.source
    assert first.table is last.table


def test_links_highlight_their_cell_and_offer_only_its_candidates(root):
    south, heron, north = read(root, tasks=["ent_link"])
    assert [highlighted(example) for example in (south, heron, north)] == [
        ["South Corvale"],
        ["Corvale Heron (holder)"],
        ["North Corvale"],
    ]
    assert south.answers == ("<South Corvale / port / Place>",)
    assert south.atomic["candidates"] == ["<South Corvale / None / None>", "<South Corvale / port / Place>"]


def test_cells_that_the_full_table_lacks_are_dropped(root):
    edit_json(root / "test_tables.jsonl", lambda tables: tables[0]["tableData"].reverse())
    assert set(reasons(read(root))) == {"highlight_not_found"}


def test_without_full_tables_the_records_own_cells_are_drawn(root):
    ids = [example.id for example in read(root)]
    for path in root.glob("*_tables.jsonl"):
        path.unlink()
    check_contract("turl", root)
    notes = []
    examples = read(root, notes=notes)
    assert [example.id for example in examples] == ids
    assert all(example.table.partial and example.table.wiki_page_id == 502 for example in examples)
    assert highlighted(examples[0]) == ["boat", "Corvale Heron", "Corvale Tern"]
    assert [highlighted(example) for example in examples[3:]] == [
        ["South Corvale"],
        ["Corvale Heron"],
        ["North Corvale"],
    ]
    assert "partial" in notes[-1]


def test_labels_that_cannot_be_learnt_are_dropped(root):
    edit_json(root / "test.table_col_type.json", lambda records: records[0].__setitem__(7, [[], ["no.such_type"]]))
    assert reasons(read(root, tasks=["col_type"])) == ["answer_empty", "answer_not_a_candidate"]


def test_a_record_whose_lists_disagree_is_named(root):
    edit_json(root / "test_own.table_entity_linking.json", lambda records: records[1][7].append(0))
    with pytest.raises(TabletError, match=r"test_own\.table_entity_linking\.json, record 2"):
        read(root)


def test_memory_does_not_grow_with_the_files(root):
    table = json.loads((root / "train_tables.jsonl").read_text())
    [record] = json.loads((root / "train.table_col_type.json").read_text())

    def peak(count):
        put_lines(root / "train_tables.jsonl", (table | {"_id": f"{number}-1"} for number in range(count)))
        put_json(root / "train.table_col_type.json", [[f"{number}-1", *record[1:]] for number in range(count)])
        tracemalloc.start()
        deque(read_seed("turl", root, ["col_type"]), maxlen=0)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(300) * 1.3 > peak(2000)
