"""Each sheet is written as CSV and as a workbook, which must agree."""

import csv
import random

import pandas as pd
import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from tests.tables.helpers import workbook
from tests.tables.sheets.helpers import header_of, tables_of

PRICES, STAFF = "Item,Price/Tea,3/Cake,5", "Staff,Age/Ann,31/Bob,45"
TEAMS = "Name,Team,City/Ann,Ops,Oslo/Bob,Dev,Rome"


def grid(text):
    return [line.split(",") for line in text.split("/")]


@pytest.fixture(params=["csv", "xlsx"])
def find(request, tmp_path):
    def tables(lines):
        path, rows = tmp_path / f"t.{request.param}", grid(lines) if isinstance(lines, str) else lines
        if request.param == "xlsx":
            workbook(s=[[text or None for text in row] for row in rows]).save(path)
        else:
            width = max(map(len, rows))
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(row + [""] * (width - len(row)) for row in rows)
        return list(tables_of(path).values())

    return tables


@pytest.mark.parametrize(
    ("sheet", "tables"),
    [
        (f"{PRICES}//{STAFF}", [PRICES, STAFF]),
        (f"{PRICES}///People//{STAFF}//{PRICES}", [PRICES, STAFF, PRICES]),
        (f"{PRICES}//{TEAMS}", [PRICES, TEAMS]),
        (f"{TEAMS}//{PRICES}", [TEAMS, PRICES]),
        (f"{TEAMS}//Part,Colour/Bolt,red/Nut,blue", [TEAMS, "Part,Colour/Bolt,red/Nut,blue"]),
        (f"{PRICES}//{STAFF}".replace("/", "//"), [PRICES, STAFF]),
        ("In,2023,2024/a,1,2//Out,2023,2024/b,3,4", ["In,2023,2024/a,1,2", "Out,2023,2024/b,3,4"]),
        ("Item,Price,,Staff,Age/Tea,3,,Ann,31/Cake,5,,Bob,45", [PRICES, STAFF]),
        ("Item,Price/Tea,3,,Staff,Age/Cake,5,,Ann,31/,,,Bob,45", [PRICES, STAFF]),
        ("Year,In,,Year,Out/2023,1,,2023,3/2024,2,,2024,4", ["Year,In/2023,1/2024,2", "Year,Out/2023,3/2024,4"]),
        (f"Item,Price,,Staff,Age/Tea,3,,Ann,31/Cake,5,,Bob,45//{TEAMS}", [PRICES, STAFF, TEAMS]),
        ("Item,Price,,No,Name/Tea,3,,1,Ann/Cake,5,,2,Bob/Jam,4,,3,Cy", [f"{PRICES}/Jam,4", "No,Name/1,Ann/2,Bob/3,Cy"]),
        (f"{TEAMS}//Product,Type,Hue/Bolt,long,red", [TEAMS, "Product,Type,Hue/Bolt,long,red"]),
        # One table each.
        ("Item,Qty,,Price,Remark/Tea,1,,3,hot/Cake,2,,5,new", ["Item,Qty,Price,Remark/Tea,1,3,hot/Cake,2,5,new"]),
        ("Crop:,Rice,Yam/Water,12,70/Fat,1,2", ["Crop:,Rice,Yam/Water,12,70/Fat,1,2"]),
        ("Item,Price//Tea,3///Cake,5", [PRICES]),
        ("Item,Price/Tea,3//Cake,2000/Jam,5", ["Item,Price/Tea,3/Cake,2000/Jam,5"]),
        ("Name,Mark/Ann,3//Bob,absent/Cy,5", ["Name,Mark/Ann,3/Bob,absent/Cy,5"]),
        ("Name,Mark/Ann,3//Bob,N.A./Cy,5", ["Name,Mark/Ann,3/Bob,N.A./Cy,5"]),
        (f"{TEAMS}//Cy,QA,Bern/Di,QA,Riga", [f"{TEAMS}/Cy,QA,Bern/Di,QA,Riga"]),
        ("Item,Sum/Sales/a,1//Costs/b,2//Total:,3", ["Item,Sum/Sales,/a,1/Costs,/b,2/Total:,3"]),
        ("Item,,H1,H2,,H1,H2/a,,1,2,,3,4/b,,5,6,,7,8", ["Item,H1,H2,H1,H2/a,1,2,3,4/b,5,6,7,8"]),
        ("Name,Mark/Ann,3//Bob,Not known/Cy,5", ["Name,Mark/Ann,3/Bob,Not known/Cy,5"]),
        ("Name,Mark//Ann,3//Bob,Absent//Cy,5", ["Name,Mark/Ann,3/Bob,Absent/Cy,5"]),
        (
            "Name,Mark/Ann,3/Bob,4/The Association of Night Schools",
            ["Name,Mark/Ann,3/Bob,4/The Association of Night Schools,"],
        ),
        ("Item,Price,,Remark/Tea,3/Cake,5,,fresh", ["Item,Price,Remark/Tea,3,/Cake,5,fresh"]),
    ],
)
def test_the_tables_of_a_sheet(find, sheet, tables):
    assert [table.texts for table in find(sheet)] == list(map(grid, tables))


@pytest.mark.parametrize(
    ("above", "below", "caption"),
    [
        ("Sales report,,Printed 2024-05-01//", "", "Sales report Printed 2024-05-01"),
        ("Report:,Sales/Owner:,Ann/", "", "Report: Sales\nOwner: Ann"),
        ("Report,Sales/Owner,Ann/Date,2024-05-01//", "", "Report Sales\nOwner Ann\nDate 2024-05-01"),
        ("Number,12345/Opening balance,100.00//", "", "Number 12345\nOpening balance 100.00"),
        ("Sales,2024-05-01/", "//Printed,2024-06-01", "Sales 2024-05-01\nPrinted 2024-06-01"),
        ("Acme,,Page 1/", "", "Acme Page 1"),
        ("Sales/,,Unit: kg/", "", "Sales\nUnit: kg"),
        ("", "//Counted by hand/on Monday", "Counted by hand\non Monday"),
        ("Data Source,Till//Last Updated,2024-05-01//", "", "Data Source Till\nLast Updated 2024-05-01"),
        ("", "/The prices were checked in March./Ask Ann", "The prices were checked in March.\nAsk Ann"),
        ("", "/© Acme", "© Acme"),
        ("", "/Source: till", "Source: till"),
        ("Sales/", "//Prepared by:,Ann", "Sales\nPrepared by: Ann"),
    ],
)
def test_titles_and_notes_are_captions(find, above, below, caption):
    body = "Item,Qty,Price/Tea,1,3/Cake,2,5/Total,3,8"
    (table,) = find(above + body + below)
    assert (table.texts, header_of(table), table.caption) == (grid(body), grid(body)[:1], caption)


def test_remarks_go_with_their_tables(find):
    tables = find(f"Shop/{PRICES}//Source: till//People/{STAFF}")
    assert [table.caption for table in tables] == ["Shop\nSource: till", "People"]
    (table,) = find("Item,Price/Tea,3,,check this/Cake,5")
    assert (table.texts, table.caption) == (grid(PRICES), "check this")


@pytest.mark.parametrize(
    ("sheet", "height"),
    [
        (",2023,,2024/Unit,In,Out,In,Out/a,1,2,3,4", 2),
        ("Item,Mass,Price/,kg,EUR/Tea,1,3", 2),
        ("Item,Count,Share/,-,%/Tea,1,3", 2),
        (",Sales,Sales,Costs,Costs/,1,2,1,2/a,5,6,7,8", 2),
        ("Item,2023,2024/Sales/a,1,2", 1),
        (",2024,2023/,£000,£'000/Sales,1,2", 2),
        ("Site,Lead,Zinc/Weir,BDL,not tested/Mill,1,2", 1),
        ("Site,Lead,Zinc/Weir,3 (estimate),4 (estimate)/Mill,1,2", 1),
        (",Total/a,1/b,2", 1),
        ("Name,Mark/Ann,absent/Bob,3/Cy,4", 1),
        ("Name,Name,Town/Ann,Lee,Oslo/Bob,Kim,Rome", 1),
    ],
)
def test_the_height_of_the_header(find, sheet, height):
    (table,) = find(sheet)
    assert (len(header_of(table)), table.height) == (height, sheet.count("/") + 1)


def test_empty_rows_inside_a_table_change_nothing(find):
    rng = random.Random(0)
    columns = [["Oslo", "Rome", "Bern"], ["1", "2000", "2023", "3.5", "-", "n/a", ""], ["2024-03-01", "1999-12-31"]]
    for _ in range(40):
        kinds = rng.choices(columns, k=rng.randint(1, 4))
        rows = [[f"row {name}", *map(rng.choice, kinds)] for name in "abcdefg"[: rng.randint(1, 6)]]
        rows = [["Name", *"ABCD"[: len(kinds)]], *rows, ["last", *(kind[0] for kind in kinds)]]
        spaced = [line for row in rows for line in [row, *[[]] * rng.choice([0, 0, 1, 2])]]
        (table,) = find(spaced)
        assert (table.texts, header_of(table)) == (rows, rows[:1]), spaced


@pytest.mark.parametrize(("name", "look"), [("font", Font(b=True)), ("fill", PatternFill("solid", "DDDDDD"))])
def test_a_header_is_known_by_its_look(path, name, look):
    book = workbook(s=grid(f"{TEAMS}//Part,Hue,Shape/Bolt,red,long"), u=grid("Goods,Price/Kind,EUR/Tea,3/Jam,4"))
    for cell in (*book["s"][1], *book["s"][5], *book["u"][1], *book["u"][2]):
        setattr(cell, name, look)
    book.save(path)
    assert {name: table.header_height for name, table in tables_of(path).items()} == {"s": 1, "s-Part": 1, "u": 2}


def test_a_row_of_words_that_looks_like_the_data_is_data(path):
    book = workbook(s=grid("Name,Oral,Essay/Ann,Ill,Ill/Bob,1,2/Cy,3,4/Di,5,6/Ed,7,8//Fay,Excused,Excused/Gus,9,1"))
    for cell in book["s"][1]:
        cell.font = Font(b=True)
    book.save(path)
    assert [(table.header_height, table.height) for table in tables_of(path).values()] == [(1, 8)]


def test_the_filter_of_a_pivot_table_is_its_caption(find):
    (table,) = find("Region,(All)//Sum of Sales,Column Labels/Row Labels,2023,2024/Tea,3,4/Cake,5,6")
    assert (table.caption, table.header_height, table.height) == ("Region (All)", 2, 4)


def test_a_hidden_row_or_column_is_no_gap(path):
    book = workbook(s=grid("Item,Price,x,Staff,Age/Tea,3,x,Ann,31/Cake,5,x,Bob,45"))
    book["s"].column_dimensions["C"].hidden = True
    book.save(path)
    assert [table.width for table in tables_of(path).values()] == [4]


def test_declared_tables_need_no_gap(path):
    book = workbook(s=grid("Shop,,People/Item,Price,Staff,Age,Team/Tea,3,Ann,31,Ops/Cake,5,Bob,45,Dev/,8"))
    for name, region in (("Prices", "A2:B4"), ("Staff", "C2:D4")):
        book["s"].add_table(Table(displayName=name, ref=region))
    book.save(path)
    assert {name: (table.caption, table.texts) for name, table in tables_of(path).items()} == {
        "s": ("Shop", grid(f"{PRICES}/,8")),
        "s-Staff": ("People", grid("Staff,Age,Team/Ann,31,Ops/Bob,45,Dev")),
    }


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("index", [["region", "shop"], ["shop"]])
def test_pandas_header_rows_and_index(tmp_path, suffix, index):
    labels = pd.DataFrame({"region": ["N", "N", "S"], "shop": ["a", "b", "c"]}).set_index(index).index
    columns = pd.MultiIndex.from_product([["2023", "2024"], ["H1", "H2"]])
    frame = pd.DataFrame([[1, 2, 3, 4]] * 3, labels, columns)
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"t.{suffix}")
    (table,) = tables_of(tmp_path / f"t.{suffix}").values()
    assert header_of(table) == [[""] * len(index) + ["2023", "2023", "2024", "2024"], [*index, "H1", "H2", "H1", "H2"]]
    assert table.texts[2:] == [[*row[-len(index) :], "1", "2", "3", "4"] for row in ("Na", "Nb", "Sc")]
    assert [cell.header for cell in table.rows[-1]] == [True] * len(index) + [False] * 4
