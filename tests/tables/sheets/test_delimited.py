import csv
import io
import random

import pytest

from tablet.errors import TabletError
from tablet.tables.sheets import read_sheets
from tests.tables.helpers import only_table

GRID = [["Code", "Café", "Price"], ["007", "NA", "1,50"], ["1e3", "<b>", 'a "b"; c'], ["=A1", "C:\\", "5 °C\nit’s"]]


def written(grid, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(grid)
    return text.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("suffix", ["csv", "TSV"])
def test_text_stays_as_typed(tmp_path, suffix, separator, encoding):
    table = only_table(tmp_path / f"t.{suffix}", written(GRID, separator).encode(encoding))
    assert (table.texts, table.caption) == (GRID, None)


@pytest.mark.parametrize(
    ("text", "caption"),
    [
        ("\n\na,b,c\n\n,,\n1,2,3\n\n", None),
        ("a, b, c\r1, 2, 3", None),
        (",a,b,c,,\n,1,2,3,,\n", None),
        ("sep=;\na;b;c\n1;2;3\n", None),
        ("```csv\na,b,c\n1,2,3\n```\n", None),
        ("Prices\na,b,c\n1,2,3\n", "Prices"),
        ("Prices;;\n;;\na;b;c\n1;2;3\n", "Prices"),
        ("Prices, in euros\na;b;c\n1;2;3\n", "Prices, in euros"),
        ("Prices, 2024\n\na,b,c\n1,2,3\n", "Prices, 2024"),
        ("Prices, 2024\na,b,c\n1,2,3\n", "Prices, 2024"),
        ('# Free, as is\n#\n# By Ann; "draft\na,b,c\n1,2,3\n', '# Free, as is\n#\n# By Ann; "draft'),
        ("## Prices,,\n\n# Free, as is, to all\na,b,c\n1,2,3\n", "## Prices\n# Free, as is, to all"),
        pytest.param("# A licence, at length\n" * 2000 + "a\tb\tc\n1\t2\t3\n", None, id="many comments"),
        ('"Prices"\n"Yearly"\n""\n"a","b","c"\n"1","2","3"\n\n"Final"\n', "Prices\nYearly\nFinal"),
        ("Prices\nExported,today\n\na,b,c\n1,2,3\n", "Prices\nExported today"),
    ],
)
def test_untidy_files_give_the_clean_table(tmp_path, text, caption):
    table = only_table(tmp_path / "t.csv", text)
    assert (table.texts, table.caption) == ([["a", "b", "c"], ["1", "2", "3"]], caption)
    assert [cell.header for cell in table.cells] == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ("Price\n1,50\n2,30\n", [["Price"], ["1,50"], ["2,30"]]),
        ("a, b, c\nx,1,y\nz,2,w\n", [["a", "b", "c"], ["x", "1", "y"], ["z", "2", "w"]]),
        ("Sales, 2024\n\nCity,Sum\nOslo,1\n", [["City", "Sum"], ["Oslo", "1"]]),
        ("# By Ann\n# x,y\n1,2\n3,4\n", [["# x", "y"], ["1", "2"], ["3", "4"]]),
        ('# of rooms,Price\n1,"1,200"\n', [["# of rooms", "Price"], ["1", "1,200"]]),
        ("#\tName\n#1\tAnn\n", [["#", "Name"], ["#1", "Ann"]]),
        ("# of rooms\n1\n2\n", [["# of rooms"], ["1"], ["2"]]),
        ("Tags\na\nb;c\nd\n", [["Tags"], ["a"], ["b;c"], ["d"]]),
        ('City\n"Oslo, Norway"\n', [["City"], ["Oslo, Norway"]]),
        ("City;People\nOslo, NO;1,200,000\n", [["City", "People"], ["Oslo, NO", "1,200,000"]]),
        (",Total\na,1\n", [["", "Total"], ["a", "1"]]),
        ("a,b,c\nNorth\n1,2\n", [["a", "b", "c"], ["North", "", ""], ["1", "2", ""]]),
        ('Song\tYear\n"Tide"\t1999\n', [["Song", "Year"], ['"Tide"', "1999"]]),
        ('"Song"\t"Year"\n"Tide"\t1999\n', [["Song", "Year"], ["Tide", "1999"]]),
        ("Sales, 2024\nCity;Price, EUR\nOslo;1,50\n", [["City", "Price, EUR"], ["Oslo", "1,50"]]),
        ("Sales, 2024\n\nCity\tPrice, EUR\nOslo\t1,50\n", [["City", "Price, EUR"], ["Oslo", "1,50"]]),
        ("name, age\nAnn,3\nBob,4\n", [["name", "age"], ["Ann", "3"], ["Bob", "4"]]),
        ("name, age\n\nAnn,3\nBob,4\n", [["name", "age"], ["Ann", "3"], ["Bob", "4"]]),
        ("name, city\nAnn,Rome,\nBob,Oslo,\n", [["name", "city"], ["Ann", "Rome"], ["Bob", "Oslo"]]),
        ("Sales, 2024\nCity,Sum\nOslo,1\n", [["City", "Sum"], ["Oslo", "1"]]),
        ("Sales, north, 2024\nCity,Q1,Q2\nOslo,1,2\n", [["City", "Q1", "Q2"], ["Oslo", "1", "2"]]),
        ("City,Sum\nOslo,1\nRome,2\nSource: ONS, 2024\n", [["City", "Sum"], ["Oslo", "1"], ["Rome", "2"]]),
        ("Sales, 2024\nCity, Sum\nOslo, 1\nRome, 2\n", [["City", "Sum"], ["Oslo", "1"], ["Rome", "2"]]),
        ("Votes\n,1948,1952\nall,50,45\n", [["", "1948", "1952"], ["all", "50", "45"]]),
        ("a,b\nx,1\n\ny, 2\nIn euros, net\n", [["a", "b"], ["x", "1"], ["y", "2"], ["In euros, net", ""]]),
        ("name,tags\nx,a;b\ny,c;d\n", [["name", "tags"], ["x", "a;b"], ["y", "c;d"]]),
        ("name, age\nx, 1\ny, 2\n", [["name", "age"], ["x", "1"], ["y", "2"]]),
        ('name, city\nx, "a, b"\ny, c\n', [["name", "city"], ["x", "a, b"], ["y", "c"]]),
        ("a, b, c\nx, y, z\nx, y, 1\n", [["a", "b", "c"], ["x", "y", "z"], ["x", "y", "1"]]),
        ('Song\tYear\n"Tide\t1\n"Ebb"\t2\n', [["Song", "Year"], ['"Tide', "1"], ['"Ebb"', "2"]]),
        ('"name", "age"\nx,1\ny,2\n', [["name", "age"], ["x", "1"], ["y", "2"]]),
        ('"Sales, 2024"\nCity,Sum\nOslo,1\n', [["City", "Sum"], ["Oslo", "1"]]),
        ("Sales, 2024\n\nCity,2023\nOslo,1\n", [["City", "2023"], ["Oslo", "1"]]),
        ('Sales, 2024\n,\nIn euros\n"City, land",Sum\nA,1\nB,2\n', [["City, land", "Sum"], ["A", "1"], ["B", "2"]]),
        ('Song,Year\n"Tide" (live),1999\n', [["Song", "Year"], ['"Tide" (live)', "1999"]]),
    ],
)
def test_shapes_that_could_be_misread(tmp_path, text, texts):
    assert only_table(tmp_path / "t.csv", text).texts == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\nx,1,50\n", "Row 3 has 3 fields"),
        ('a,b\n1,"open\n2,3\n', "Row 2 cannot be read"),
        ("a,b;c\nd,e;f\n", "Both ',' and ';'"),
        ("City\nOslo, Norway\nRome, Italy\n", "could be one value"),
        ("item, price\ntea,1,50\nmilk,2,30\n", "Row 2 has 3 fields"),
        ("name, city\nAnn,Rome,Italy\nBob,Oslo\nCy,Bern\n", "Row 2 has 3 fields"),
        ("a,b\n\n1,2,3\n4,5,6\n", "Row 3 has 3 fields"),
        ("Report\n\nPeople, millions\nLand,2024\nNorway,5\n", "'People, millions' could be a title"),
        ("Sales, 2024\nCity, country;Sum\nOslo, Norway;1\n", "Both ',' and ';'"),
        ("Name,Team\nAnn,Ops\n\nLee, Bob,Dev\nCy,QA\n", "Row 4 has 3 fields"),
        ("a,b\n1,x\0\n", "NUL character in line 2"),
        (bytes(range(256)), "Save it as UTF-8 text"),
        (" \n,,\n", "no table"),
        (("," * 1100 + "a\n") * 1000, "limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_names_the_file_and_cause(tmp_path, content, message):
    with pytest.raises(TabletError, match=rf"t\.csv.*{message}"):
        only_table(tmp_path / "t.csv", content)


def test_random_grids_come_back(tmp_path):
    rng = random.Random(0)
    values = ["", "007", "1,50", "1,200,000", "a;b", "a|b", 'say "x"', "two\nlines", "Oslo, Norway", "é", "'"]
    for _ in range(300):
        width = rng.randint(2, 5)
        grid = [[f"h{n}" for n in range(width)], *([f"r{n}", *rng.choices(values, k=width - 1)] for n in range(4))]
        text = rng.choice(["", "Title\n", "Title\n\n"]) + written(grid, rng.choice(",;\t"))
        assert only_table(tmp_path / "t.csv", text).texts == grid, text


def test_a_code_page_is_named_by_an_option(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes("City;Rank\nMuğla;1\n".encode("cp1254"))
    with pytest.raises(TabletError, match=r"--option files\.encoding=cp1252"):
        read_sheets(path)
    assert read_sheets(path, "cp1254")[""].rows[1][0] == "Muğla"
    for name in ("turkish", "rot13"):
        with pytest.raises(TabletError, match="no known encoding"):
            read_sheets(path, name)
