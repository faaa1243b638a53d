import random

import pytest

from tablet.seeds import squall, wikitq
from tablet.sql.columns import type_columns
from tablet.sql.dates import read_dates
from tablet.sql.grid import data_of, grid_of
from tablet.sql.numbers import read_numbers, write_number
from tablet.sql.sense import ADDITIVE, MEASURED, PER_ROW
from tablet.tables import read_html


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,204", "17", "2,000,000.5"], [1204, 17, 2000000.5]),
        (["$5.2", "7", "-$1", "$−2"], [5.2, 7, -1, -2]),
        (["12%", "0.5 %", "0"], [12, 0.5, 0]),
        (["−3", "–7", "+ 3.6", "-0", ".25"], [-3, -7, 3.6, 0, 0.25]),
        (["4", "—", "n/a", "", "?", "did not play"], [4, None, None, None, None, None]),
        (["9 000", "950", "1 028 295"], [9000, 950, 1028295]),
        (["2006*", "2007[3]", "2008 †", "1.", "=4", "4="], [2006, 2007, 2008, 1, 4, 4]),
        (["1st", "22nd", "3"], [1, 22, 3]),
        (["12 km", "7.5km"], [12, 7.5]),
        (["4,02", "3,9", "1.200,5", "7"], [4.02, 3.9, 1200.5, 7]),
        (["1.234.567", "12.500"], [1234567, 12500]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["01", "02", "10"], [1, 2, 10]),
    ],
)
def test_numbers_are_read_as_tables_write_them(cells, values):
    assert read_numbers([cells]) == [values]


@pytest.mark.parametrize(
    "cells",
    [
        ["12.500", "8.000", "950"],
        ["1.234"],
        ["4,02", "1,204", "3,5"],
        ["13,5000", "12,000"],
        ["11,2", "14.8"],
        ["1,2", "3", "4"],
        ["587,216", "136.023"],
        ["637", "1386+"],
        ["3", "<1"],
        ["7", "(8)"],
        ["1", "1/2"],
        ["6", "2½"],
        ["3", "4–5"],
        ["400", "about 500"],
        ["$5", "£4"],
        ["5%", "12"],
        ["5 km", "3 mi"],
        ["$5 million", "$900"],
        ["-2", "e", "+1"],
        ["1999", "present"],
        ["1", "=", "3"],
        ["--3", "1"],
        ["007", "7", "120"],
        ["1234567890123456789"],
        ["٣", "4"],
        ["1999", "purple rain", "kiss"],
        ["—", ""],
    ],
)
def test_a_doubtful_cell_leaves_the_column_text(cells):
    assert read_numbers([cells]) == [None]


def test_other_columns_settle_what_a_mark_means():
    assert read_numbers([["9.267", "9.100"], ["46,300", "950"]])[0] == [9.267, 9.1]
    assert read_numbers([["12.500", "950"], ["46,300", "950"]])[0] is None
    assert read_numbers([["1,204", "2,500"], ["39,6", "12,41"]]) == [None, [39.6, 12.41]]


@pytest.mark.parametrize(
    ("header", "name"), [("sum(sales)", '"sum(sales)"'), ("size (in kb)", '"size (in kb)"'), ("area (km)", "area (km)")]
)
def test_a_keyword_beside_a_bracket_gets_its_header_quoted(header, name):
    assert [column.name for column in type_columns([[header], ["1"]])] == [name]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("2024", ["$ 1,200", "$ (700)", "($90)", "$ -"], [1200, -700, -90, None]),
        ("x", ["12,000", "(1,200)", "( 3 )"], [12000, -1200, -3]),
        ("Change", ["4.5%", "(3.5)%", "(1%)"], [4.5, -3.5, -1]),
        ("Profit", ["120", "(45)"], [120, -45]),
        ("Profit", ["-120", "(45)", "7"], None),
        ("Rank", ["7", "(8)"], None),
        ("Points", ["7", "(8)"], None),
    ],
)
def test_brackets_are_a_minus_in_accounts_alone(header, cells, values):
    column = type_columns([["Name", header], *([f"n{row}", cell] for row, cell in enumerate(cells))])[1]
    assert (column.values if column.kind == "number" else None) == values


def test_a_standard_error_below_its_estimate_is_not_negative():
    assert type_columns([["", "Income"], ["Age", "0.45"], ["", "(0.03)"]])[1].kind == "text"


@pytest.mark.parametrize("cell", ["10<sup>2</sup>", "10<sub>2</sub>", "<s>10</s> 800", "10<br>800"])
def test_raised_struck_or_stacked_digits_do_not_join_a_number(cell):
    table = read_html(f"<table><tr><th>Sample<th>Count<tr><td>A<td>{cell}<tr><td>B<td>99<tr><td>C<td>60</table>")
    assert type_columns(data_of(grid_of(table)).grid)[1].kind == "text"


@pytest.mark.parametrize(
    ("header", "cells", "role", "additive"),
    [
        ("Year", ["1979", "1987"], "year", False),
        ("Built", ["1979", "1987"], "year", False),
        ("Points", ["1979", "1987"], "measure", True),
        ("Pos", ["1", "2"], "rank", False),
        ("x", ["1st", "3rd"], "rank", False),
        ("x", ["1", "2", "3", "4"], "rank", False),
        ("Qty", ["1", "2", "3", "4"], "measure", True),
        ("Zip code", ["10115", "80331"], "code", False),
        ("Customer ID", ["1042", "77"], "code", False),
        ("No. of goals", ["4", "9"], "measure", True),
        ("Height (m)", ["1.85", "1.7"], "measure", False),
        ("Goals per game", ["2", "3"], "measure", False),
        ("x", ["12%", "7%"], "measure", False),
        ("占比", ["12", "7"], "measure", False),
        ("Team", ["Owls", "Rams"], "name", False),
        ("Description", ["Oak shelf", "Delivery"], "name", False),
        ("Description", ["Oak shelf", "A bracket of brushed steel, to be fixed to a wall"], "note", False),
        ("Kundennummer", ["20417", "20988", "31204", "18550"], "code", False),
        ("x", ["20400", "20900", "31200", "18550"], "measure", True),
        ("2023", ["20417", "20988", "31204", "18550"], "measure", True),
        ("Jan", ["20417", "20988", "31204", "18550"], "measure", True),
        ("Last month", ["20417", "20988", "31204", "18550"], "measure", True),
        ("Acc ID", ["417", "988"], "code", False),
        ("Temp. number", ["417", "988"], "code", False),
        ("Average number", ["417", "988"], "measure", False),
        ("This month", ["3,200.00", "240.50"], "measure", True),
        ("Week 4", ["104", "45"], "measure", True),
        ("Unit cost", ["0.12", "4.80"], "measure", False),
        ("Reorder level", ["500", "40"], "measure", False),
        ("Boiling point (°C)", ["118", "182"], "measure", False),
        ("Wind (km/h)", ["21", "14"], "measure", False),
        ("Median income", ["41,000", "38,500"], "measure", False),
        ("Gate", ["32", "8"], "code", False),
        ("Gate", ["1,204", "98"], "measure", True),
        ("Python", ["3.9", "3.10", "3.11"], "code", False),
        ("pH", ["7.1", "6.8"], "measure", False),
        ("Top-1", ["76.1", "77.4"], "measure", False),
        ("LPIPS ↓", ["0.21", "0.18"], "measure", False),
        ("mAP", ["38.2", "41.5"], "measure", False),
        ("Rank ↓", ["1", "2"], "rank", False),
    ],
)
def test_roles(header, cells, role, additive):
    (column,) = type_columns([[header], *zip(cells, strict=True)])
    assert column.meaning[:2] == (role, additive)


def test_numbers_survive_being_written_and_read():
    rng = random.Random(0)
    for _ in range(500):
        value = round(rng.uniform(-1, 1) * 10 ** rng.randrange(-4, 9), rng.choice([1, 2, 6]))
        assert "e" not in write_number(value)
        assert read_numbers([[write_number(value), f"{value:,.6f}"]]) == [[value, value]]


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["march 3, 1901", "4 sept. 2001", "2004-01-05", "—"], ["1901-03-03", "2001-09-04", "2004-01-05", None]),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["01/02/2024", "02/13/2024"], ["2024-01-02", "2024-02-13"]),
        (["may 2004", "dec 2003"], ["2004-05-01", "2003-12-01"]),
        (["01/02/2024", "03/04/2024"], None),
        (["13/02/2024", "02/13/2024"], None),
        (["december 28", "january 4"], None),
        (["may 2004", "may 7, 2004"], None),
        (["february 30, 2004"], None),
        (["apollo 11, 1969"], None),
        (["", "-"], None),
    ],
)
def test_dates(cells, dates):
    assert read_dates(cells) == dates


def test_squalls_number_columns_are_recovered(real_seeds):
    """Typed from WikiTableQuestions' own text, in the tables whose columns line up with SQUALL's."""
    recovered, total, disagreeing = 0, 0, set()
    for path in (real_seeds / "squall/tables/json").glob("*.json"):
        theirs = squall.read_typed_table(path)
        rows = wikitq.read_rows(real_seeds / "wikitq", "csv/{}-csv/{}.csv".format(*path.stem.split("_")))
        if "number" not in theirs["types"] or len(rows[0]) != len(theirs["types"]):
            continue
        for column, kind, views in zip(
            type_columns(data_of(rows).grid), theirs["types"], theirs["contents"], strict=True
        ):
            total += kind == "number"
            if kind == column.kind == "number":
                recovered += 1
                values = next(view["data"] for view in views if view["col"].endswith("_number"))
                if len(values) == len(column.values) == len(rows) - 1:
                    pairs = zip(column.cells, column.values, values, strict=True)
                    disagreeing |= {(path.stem, cell) for cell, ours, other in pairs if ours not in (None, other)}
    assert total == 4214
    assert recovered / total >= 0.95
    # SQUALL reads "18 520" as 18 in the first two, and a crowd of "52,040" and "1,000" megawatts as decimals.
    assert {table for table, _ in disagreeing} == {"202_269", "203_872", "203_126", "203_78"}


def test_numbers_that_name_or_accumulate_are_not_added():
    header = ["cost centre", "gl", "room", "priority", "cumulative sales", "room revenue", "cost per room"]
    rows = [["4100", "6010", "204", "1", "10", "70", "5"], ["4350", "6400", "310", "3", "35", "90", "8"]]
    columns = type_columns([header, *rows])
    assert [column.meaning.role for column in columns] == ["code"] * 3 + ["rank"] + ["measure"] * 3
    assert [column.header for column in columns if column.meaning.additive] == ["room revenue"]


@pytest.mark.parametrize(
    ("header", "running"),
    [
        *((header, True) for header in ("YTD units", "units_ytd", "Sales (Y.T.D.)", "Cumulative cost", "Cum. cases")),
        *((header, True) for header in ("Total to date", "Year-to-date sales", "Goals so far", "Running balance")),
        *((header, True) for header in ("Accumulated points", "Progressive total", "本年累计金额", "Ventas acumulado")),
        *((header, False) for header in ("Running costs", "Accumulated depreciation", "Cucumbers", "Balance", "Total")),
    ],
)
def test_a_header_tells_a_running_figure(header, running):
    _, column = type_columns([["Shop", header], ["Oak", "12"], ["Elm", "70"], ["Yew", "31"]])
    assert (ADDITIVE in column.traits, PER_ROW in column.traits) == (not running, not running)
    assert MEASURED in column.traits


@pytest.mark.parametrize(
    ("table", "running"),
    [
        ("Item|Amount|Left;a|500|500;b|-120.10|379.90;c|45.25|425.15", ["Left"]),
        ("Item|Debit|Credit|Balance;a|||900;b|120||780;c||45|825;d|300||525", ["Balance"]),
        ("Item|Debit|Credit|Balance;d|300||525;c||45|825;b|120||780;a||900|900", ["Balance"]),
        ("Item|Opening|In|Out|Closing;a|100|50|20|130;b|130|10|75|65;c|65|90|12|143", ["Opening", "Closing"]),
        ("Shop|Sales|Total;a|12|12;a|30|42;a|25|67;b|40|40;b|18|58;b|22|80", ["Total"]),
        ("Date|Text|Balance ($);2024-01-03|Rent|900;2024-01-09|Pay|2,400", ["Balance ($)"]),
        ("Account|Debit|Credit|Balance;a|500|20|480;b|120|45|75;c|300|90|210;d|70|10|60", []),
        ("Month|Exports|Imports|Trade balance;Jan|500|20|480;Feb|120|45|75;Mar|300|90|210", []),
        ("Nation|Gold|Silver|Bronze;a|4|1|2;b|2|2|0;c|1|1|1;d|0|1|3", []),
        ("Shop|2008|2009;a||;b|58000|58000;c|4380|4330;d||;e||;f|700|700;g||", []),
        ("Round|Prize;a|800;b|400;c|200;d|100", []),
    ],
)
def test_neighbours_tell_a_running_figure(table, running):
    columns = type_columns([line.split("|") for line in table.split(";")])
    assert [
        column.header for column in columns if MEASURED in column.traits and ADDITIVE not in column.traits
    ] == running


@pytest.mark.parametrize("cells", [["1,200", "(340)", "95"], ["1,200.00", "340.00-", "95.00"]])
def test_negatives_as_ledgers_write_them(cells):
    _, column = type_columns([["branch", "outturn"], *map(list, zip("abc", cells, strict=True))])
    assert column.values == [1200, -340, 95]
