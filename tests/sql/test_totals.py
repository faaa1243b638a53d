import random

import pytest

from tablet.sql.grid import data_of
from tablet.sql.library import load_templates
from tablet.sql.sampling import Sampler


def read(text):
    return data_of([line.split(",") for line in text.split(";")])


@pytest.mark.parametrize(
    "text",
    [
        "Film,Year,Gross;Alien,1979,104;Robocop,1987,53;Predator,1987,98;Total Recall,1990,261",
        "Company,Staff,Sites;Shell,90,4;Eni,30,7;Repsol,25,2;Total Energies,100,9",
        "Game,Sales;Total War,50;Doom,20;Myst,45;All Stars,30",
        "项目,数值;收入,50;家庭平均人口数,5",
        "Rep,Calls,Deals;Ana,120,9;Bo,95,4;Di,88,6;Max,143,12",
        "Author,Books;Poe,7;Orr,3;Lee,2;Page,4",
        "Business unit,Sales;Retail,412;Online,288;Trade,150",
        "Status,Orders;Open,12;Held,5;Late,9;Approved,0",
        "Film,Year,Gross;Alien,1979,104;Heat,1995,67;Up,2009,293;The Lord of the Rings,2001,",
        "Day,Cups;Mon,3;Tue,4;Wed,7;Thu,5;Fri,2",
        "Split,Texts;Train,9000;Test,700;Dev,500",
        "Plan,Users;Free,90;Pro,7;Standard,31",
        "State,Farms;ND,26;MT,27;SD,29",
        "Plan,Seats;Free,1;Solo,2;Team,10;Firm,50;Site,500",
        "Runner,Wins;Ana (m),3;Bo (w),5;Cy (m),9;Di (w),4",
        "Pool,Games;A,30;A,30;B,30;B,30",
        "Year,Winner;2001,Career Girls;2002,Sum 41;2003,Total Eclipse",
    ],
)
def test_a_name_is_not_a_total(text):
    grid, doubtful = read(text)
    assert (len(grid), doubtful) == (text.count(";") + 1, set())


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Region,Shop,Sales;N,Oak,10;N,Elm,20;N,Subtotal,30;S,Ash,5;S,Fir,7;S,Subtotal,12;Total,,42", "10 20 5 7"),
        ("Item,Qty,Price;Nut,1,3;Bolt,4,5;Total,5,8;Prices exclude tax,,", "3 5"),
        ("Shop,Sales;Total,35;Oak,10;Elm,20;Ash,5", "10 20 5"),
        ("Shop,Sales;Oak,10;Elm,20;North total,30;Ash,5;South total,5;Grand Total,35", "10 20 5"),
        ("Shop,Sales;Oak,10;Elm,20;Ash,5;,35", "10 20 5"),
        ("Shop,Sales;Oak,10;Elm,20;Ash,5;All shops,35", "10 20 5"),
        ("Shop,Sales;Oak,10;Elm,20;Ash,6;Total,36;Average,12", "10 20 6"),
        ("Laden,Umsatz;Eiche,10;Ulme,20;Summe,30", "10 20"),
        ("店,收入;甲,10;乙,20;合 计,30", "10 20"),
        ("Shop,Staff,Sales;Oak,113,1017;Elm,59,2040;Ash,71,503;Whole chain,243,3560", "1017 2040 503"),
        ("Shop,Staff,Sales;Oak,113,1017;Elm,59,2040;Ash,71,503;Acme,243,3560", "1017 2040 503"),
        ("Fuel,Share;Gas,33.3%;Oil,33.3%;Coal,33.3%;Total fuels,100%", "33.3% 33.3% 33.3%"),
        ("Item,2024;Sales,$ 900;Costs,$ (700);Tax,$ (90);Net income,$ 110", "$ 900 $ (700) $ (90)"),
        ("Year,Club,Goals;1990,A,11;1991,A,20;1992,B,7;Career,Career,38;2 yrs,A,31;1 yr,B,7", "11 20 7"),
        ("Rep,Calls;Ana,120;Bo,95;Cy,143;Min,95;Max,143;Std dev,24.0", "120 95 143"),
        ("Shop,Sales;Oak,10;Elm,20;Ash,6;Printed on,2024-03-01;Page 1 of 1,;Confidential,", "10 20 6"),
        ("Type,Note,Orders;A350,,45;B737,,161;B787,,18;5,(a) There are also options for more,", "45 161 18"),
        ("Rep,Calls;Ana,120;Bo,95;Cy,143;Mean,119.3;SD,24.0", "120 95 143"),
        ("Month,Sales;Jan,12;Feb,15;Mar,9;YTD,36", "12 15 9"),
        ("Shop,Sales;Oak,10;Elm,20;Subtotal,30;Ash,7", "10 20 7"),
        ("City,People;Oslo,700;Bergen,290;Total,5500", "700 290"),
    ],
)
def test_totals_are_not_data(text, kept):
    grid, doubtful = read(text)
    assert (" ".join(row[-1] for row in grid[1:]), doubtful) == (kept, set())


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        ("Shop,Staff,Sales;Oak,4,10;Elm,9,20;Ash,2,5;Acme,3,35", {2}),
        ("Company,Sales;Shell,90;Total,60;Eni,30", {0, 1}),
        ("College,Sales;All colleges,9000;Ash,500;Elm,400;Oak,300", {0, 1}),
        ("Area,Sales,Growth;Canada,1200.1,2.5;East,700.3,1.0;West,400.4,3.1;North,99.5,4.4", {1}),
        ("Month,Sales;Jan,12;Feb,15;Mar,9;Q1,36;Apr,14;May,11;Jun,17;Q2,42", {0, 1}),
        ("Kind,Sales;Drinks,950;Tea,600;Rum,350;Food,420;Rice,120;Figs,300;Fees,70", {0, 1}),
        ("Area,Sales;Europe,900;of which Germany,380;Asia,640;Africa,95", {0, 1}),
        ("Firm,Currency,Sales;Oak,USD,1200;Elm,JPY,95000;Ash,EUR,800", {0, 1, 2}),
        ("Line,Sales;Revenue ($m),120;Churn (%),3;Staff,410", {0, 1}),
        ("Division,Staff,Sales;Retail,30,412;Online,12,288;Trade,9,150;Consolidated,51,830", {0, 1, 2}),
        ("Good,Sales;Oil (l),120;Rice (g),3000;Wire (m),410", {0, 1}),
        ("Good,Sales;Oil (l/day),120;Rice (t/ha),30;Eggs,410", {0, 1}),
        ("Country,Sales;Spain,48;Euro area,350;Chile,20", {0, 1}),
        ("State,Sales;Kerala,14;Punjab,23;Goa,2;Assam,35;India,766", {0, 1}),
        ("Group,Sales;Sex,;Women,132;Men,108;Age,;Young,60;Middle,114;Old,66", {0, 1}),
        ("Trait,Group,Sales;Sex,Women,132;Sex,Men,108;Home,Town,150;Home,Farm,90", {0, 1, 2}),
        ("Firm,Sales;Ash,50;Elm,40;Industry average,52", {0, 1}),
        ("Item,Sales;Tea,90;Rum,60;Total sales,70", {0, 1}),
        ("Area,Staff,Sales;North,172,3057;Oak,113,1017;Elm,59,2040;South,80,903;Ash,71,503;Fir,9,400", {0, 1, 2}),
    ],
)
def test_a_row_in_doubt_stays_and_its_columns_take_no_aggregate(text, doubtful):
    grid, found = read(text)
    assert (len(grid), found) == (text.count(";") + 1, doubtful)
    queries = [sample.shown for sample in Sampler(grid, load_templates(), random.Random(0), doubtful=found).draw(200)]
    assert any("sales" in query for query in queries)
    for forbidden in ("count (", "sum ( sales", "avg ( sales", "max ( sales", "min ( sales", "order by sales"):
        assert not any(forbidden in query for query in queries)


@pytest.mark.parametrize(
    "text",
    [
        "Shop,Staff,Sales;Oak,9,120;Elm,4,95;Ash,12,143;Total,25,358;Prior year,22,340",
        "Item,Qty,Amount;Desk,2,500;Chair,6,480;Lamp,3,105;Subtotal,,1085;Tax,,87;Total,,1172",
    ],
)
def test_a_row_that_remarks_on_a_total_is_never_summed_with_its_parts(text):
    assert read(text).doubtful == {0, 1, 2}


def test_headings_in_two_columns_are_not_counted():
    assert read("Name,Days;Sales,;Ana,3;Bo,5;Support,;Cy,2;Di,7").doubtful == {0}


def test_chance_removes_no_row_of_data_and_seldom_puts_one_in_doubt():
    rng, doubted = random.Random(0), 0
    for _ in range(300):
        sizes = [10 ** rng.randint(1, 5) for _ in range(rng.randint(1, 4))]
        body = [[f"shop {row}", *(str(rng.randrange(size)) for size in sizes)] for row in range(rng.randint(3, 40))]
        grid, doubtful = data_of([["shop", *(f"sales {n}" for n in range(len(sizes)))], *body])
        assert grid[1:] == body
        doubted += bool(doubtful)
    assert doubted <= 15


def test_subtotals_at_any_depth_go_and_all_else_stays():
    rng = random.Random(0)
    for _ in range(200):
        rows, data, grand = [], [], [0, 0]
        for group in "ABCD"[: rng.randint(1, 4)]:
            own = [[rng.randrange(1, 5000), rng.randrange(-50, 900)] for _ in range(rng.randint(2, 6))]
            data += (lines := [[f"shop {group.lower()}{n}", *map(str, values)] for n, values in enumerate(own)])
            sums = [sum(column) for column in zip(*own, strict=True)]
            grand = [a + b for a, b in zip(grand, sums, strict=True)]
            rows += [
                *lines,
                [rng.choice(["Subtotal", "Total", f"Total {group}", f"{group} total", ""]), *map(str, sums)],
            ]
        rows += [[rng.choice(["Total", "Grand total", "Overall"]), *map(str, grand)]] * rng.randrange(2)
        assert data_of([["Shop", "Sales", "Profit"], *rows]).grid[1:] == data, rows
