import json
import re
from collections import Counter
from random import Random

import pytest

import tablet
from tablet.errors import TabletError
from tablet.records import Dropped, Example, SourceTable
from tablet.seeds import get_seed, read_seed
from tablet.sql.labels import OPERATORS
from tablet.tables import Table, to_html
from tablet.tasks import pose
from tablet.tasks.reasoning import TASK
from tests.sql import recomputing

LEAGUE = """Rank|Team|City|Coach|Wins|Losses|Crowd|Founded
1|Owls|Oslo|Ana Berg|14|2|1,204|1901
2|Rams|Rome|Bo Chen|11|5|980|1899
3|Lynx|Oslo|Cy Dahl|9|6|7,310|1950
4|Kites|Kyiv|Di Egan|8|9|15,000|1911
5|Hares|Rome|Ed Fox|6|12|2,500|1976
6|Doves|Oslo|Flo Gray|5|11|310|2001
7|Seals|Kyiv|Gus Hale|3|13|4,420|1933
8|Moles|Oslo|Hal Ito|1|15|655|1988"""
STATEMENT = """<table><tr><th rowspan=2>(in millions)<th colspan=3>Year ended June 30<tr><th>2024<th>2023<th>2022
<tr><td>Revenue:<td><td><td><tr><td>Product<td>$ 1,200<td>$ 1,050<td>$ 930<tr><td>Service<td>410<td>395<td>301
<tr><td>Other<td>37<td>52<td>19<tr><td>Total revenue<td>1,647<td>1,497<td>1,250
<tr><td>Costs:<td><td><td><tr><td>Wages<td>(700)<td>(640)<td>(611)<tr><td>Other<td>(90)<td>(75)<td>(82)
<tr><td>Margin<td>52%<td>53%<td>45%<tr><td>Earnings per share<td>$1.25<td>$1.10<td>$0.95</table>"""
HALVES = """<table><tr><th rowspan=3>Region<th colspan=4>Revenue<th rowspan=3>Employees
<tr><th colspan=2>FY2023<th colspan=2>FY2024<tr><th>H1<th>H2<th>H1<th>H2
<tr><th>North<td>120<td>135<td>150<td>161<td>12<tr><th>South<td>80<td>71<td>95<td>99<td>7
<tr><th>East<td>43<td>58<td>61<td>47<td>3<tr><th>West<td>210<td>190<td>233<td>260<td>31
<tr><th>Total<td>453<td>454<td>539<td>567<td>53</table>"""
SHOPS = """Region|Shop|Sales|Staff
North|Oak|105|4
North|Elm|230|9
North|Yew|61|2
North|Subtotal|396|15
South|Ash|52|3
South|Fir|78|6
South|Subtotal|130|9
Total||526|24"""


def table_of(text, name="t"):
    html = text if "<" in text else to_html(Table.from_grid([line.split("|") for line in text.splitlines()]))
    return SourceTable("files", name, html)


def rows_of(table, seed=0, **settings):
    table = table_of(table) if isinstance(table, str) else table
    return TASK.rows(Example("", "test", "t", {}, table, ()), Random(seed), TASK.read_settings(settings))


@pytest.fixture(scope="module")
def asked():
    return {
        text: rows_of(text, per_table=400 if text is LEAGUE else 120) for text in (LEAGUE, STATEMENT, HALVES, SHOPS)
    }


@pytest.fixture(scope="module")
def duckdb():
    return recomputing.connect()


def test_a_second_engine_gives_every_answer_and_notices_a_wrong_one(asked, duckdb):
    for row in (row for rows in asked.values() for row in rows):
        assert recomputing.agrees(duckdb, row.table.model.texts, row.answers, row.atomic), row.atomic
    for row in asked[LEAGUE][:40]:
        wrong = {"true": "false", "false": "true"}.get(row.answers[0], "77777")
        assert not recomputing.agrees(duckdb, row.table.model.texts, [wrong], row.atomic)


def test_no_cell_outside_the_columns_used_bears_on_an_answer(asked, duckdb):
    """The evidence lies in them too, but for the rows that a count counts."""
    rng = Random(0)
    for row in (row for rows in asked.values() for row in rows[:60]):
        used, turned = recomputing.columns_used(row.atomic), "periods" in row.atomic
        changed = [
            [text if (r if turned else c) in used else str(rng.randrange(999)) for c, text in enumerate(line)]
            for r, line in enumerate(row.table.model.texts)
        ]
        assert recomputing.agrees(duckdb, changed, row.answers, row.atomic)
        if not turned and "count ( * )" not in row.atomic["sql"]:
            assert {column for _, column in row.atomic["evidence"]} <= used


def test_questions_cover_every_operator_and_what_analysts_ask(asked):
    atomics = [row.atomic for row in asked[LEAGUE]]
    assert len({atomic["question"] for atomic in atomics}) == len({row.id for row in asked[LEAGUE]}) == 400
    assert {name for atomic in atomics for name in atomic["operators"]} == set(OPERATORS)
    text = " ".join(row.atomic["question"] for rows in asked.values() for row in rows)
    for words in ("how many more", "ratio of", "what percentage of", "percentage change", "the row", "below"):
        assert words in text.lower()
    for row in (row for rows in asked.values() for row in rows):
        assert ("decimals" in row.atomic) == bool(re.search("decimal place|nearest whole", row.atomic["question"]))


def test_years_and_ranks_are_not_computed_with_and_only_like_is_added_to_like(asked):
    for sql in (row.atomic["sql"] for row in asked[LEAGUE]):
        assert not re.search(
            r"(sum|avg) \( (Rank|Founded)|(Rank|Founded|Crowd) [-+/] [A-Z]|[a-z] [-+/] (Rank|Founded|Crowd)", sql
        )


def test_totals_are_left_out_and_the_question_says_so(asked):
    for row in asked[SHOPS]:
        assert row.atomic["rows"] == [1, 2, 3, 5, 6]
        if re.search(r"^select (sum|max|avg|count) \( \S+ \)$", row.atomic["sql"]):
            assert 'Leave out the "Subtotal" and "Total" rows.' in row.atomic["question"]
        assert "row_order" not in row.atomic["operators"]


def test_the_lines_of_a_statement_are_not_added_up_unless_a_total_does(asked):
    for atomic in (row.atomic for row in asked[STATEMENT]):
        if "rows" in atomic and {"aggregate", "superlative", "sort"} & set(atomic["operators"]):
            assert atomic["rows"] == [3, 4, 5]
            assert '"Other"' not in atomic["question"] or '"Revenue"' in atomic["question"]
        for pair in re.findall(r"c(\d+)_number (?:\* 1.0 /|[-+<>]) c(\d+)", atomic["executable"]):
            assert "rows" in atomic or set(pair) <= {"4", "5", "6", "7"}
        if '"Other"' in atomic["question"]:
            assert re.search('"Revenue"|"Costs"', atomic["question"])
    steps = " ".join(step for row in asked[STATEMENT] for step in row.atomic["steps"])
    assert re.search(r"\(-(700|640|90|75)\) [-+] \(-\d+\)", steps)


@pytest.mark.parametrize(
    ("header", "labels", "words"),
    [("Week", "12345", r"\bweek \d"), ("", "ABCDE", r'for "[A-E]"'), ("Canal", "ABCDE", "hich canal")],
)
def test_rows_are_called_by_their_names(header, labels, words):
    lines = (f"{label}|{7 * n * n + 40}|{90 - 11 * n}" for n, label in enumerate(labels))
    text = " ".join(row.atomic["question"] for row in rows_of("\n".join([f"{header}|Crowd|Pts", *lines]), per_table=40))
    assert re.search(words, text)
    assert not re.search("as the (week|label|canal)", text)


def test_headers_in_another_language_are_quoted_and_decimal_commas_kept():
    table = "Artikel|Preis|Allergene\nBrot|3,20|Gluten\nBrezel|1,50|Gluten\nTorte|4,75|Ei\nKeks|0,45|Ei\nTee|2,10|Minze"
    text = " ".join(row.atomic["question"] for row in rows_of(table, per_table=60))
    assert not re.search("artikel|allergene", text)
    assert re.search(r"(above|below|than|least|most) \d,\d\d", text)


def test_a_heading_that_only_says_year_is_left_out():
    table = "<table><tr><th rowspan=2>Line<th colspan=2>Year<th rowspan=2>Staff<tr><th>2023<th>2024"
    rows = rows_of(table + "<tr><td>A<td>5<td>7<td>1<tr><td>B<td>9<td>4<td>3<tr><td>C<td>2<td>8<td>6</table>")
    assert rows
    assert not any('"Year"' in row.atomic["question"] for row in rows)


def test_a_column_under_several_headers_is_named_by_them(asked):
    assert any("revenue in FY2024, H1" in row.atomic["question"] for row in asked[HALVES])


def test_steps_hold_the_answer_and_their_arithmetic_is_right(asked):
    sums = 0
    for row in (row for rows in asked.values() for row in rows):
        steps, texts = " ".join(row.atomic["steps"]), row.table.model.texts
        cited = {texts[r][c] for r, c in row.atomic["evidence"]}
        assert cited
        for answer in row.answers:
            number = recomputing.number_in(answer)
            assert answer in steps or (answer in cited and f"{number:f}" in steps), row.atomic
        for formula, sign, result in re.findall(r"(?:^|\. |is )([-+×/()\d. ]+) ([=≈]) (-?[\d.]*\d)", steps):
            value = eval(formula.rpartition(". ")[2].replace("×", "*"))
            assert value == pytest.approx(float(result), abs=1e-4 if sign == "≈" else 1e-9)
            sums += 1
    assert sums > 100


def test_half_of_the_claims_are_false_by_a_near_miss(duckdb):
    rows = rows_of(LEAGUE, per_table=120, claims=1)
    assert Counter(row.answers for row in rows) == {("true",): 60, ("false",): 60}
    cells = {cell.text for cell in rows[0].table.model.cells}
    for row in (row for row in rows if row.answers == ("false",) and row.atomic["stated"] not in cells):
        (true,) = recomputing.result(duckdb, row.table.model.texts, row.atomic)
        assert 0 < abs(float(row.atomic["stated"]) - float(true)) <= max(3, 0.3 * abs(float(true)))


@pytest.mark.parametrize(("per_table", "tables"), [(3, 150), (10, 60), (300, 2)])
def test_no_answer_is_common_even_where_all_tables_are_alike(per_table, tables):
    table = table_of(SHOPS)
    answers = Counter(row.answers for n in range(tables) for row in rows_of(table, n, per_table=per_table, claims=0))
    assert max(answers.values()) <= 0.05 * answers.total()


def test_the_mix_is_the_users():
    rows = rows_of(LEAGUE, per_table=60, claims=0, difficulty={"medium": 1}, operators={"nesting": 0, "sort": 50})
    assert (len(rows), {row.atomic["difficulty"] for row in rows}) == (60, {"medium"})
    operators = Counter(name for row in rows for name in row.atomic["operators"])
    assert (operators["nesting"], operators["sort"] > 25) == (0, True)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"operators": {"join": 1}}, "join"),
        ({"operators": {"select": 0}}, "leaves none"),
        ({"difficulty": {"easy": 0}}, "share 0"),
        ({"per_table": 0}, "per_table"),
        ({"reply": "essay"}, "reply"),
    ],
)
def test_bad_settings_are_named(settings, problem):
    with pytest.raises(TabletError, match=problem):
        TASK.read_settings(settings)


@pytest.mark.parametrize("reply", ["answer", "steps", "cited"])
def test_the_gold_reply_is_right_in_each_form(reply):
    for row in (pose(row, 0) for row in rows_of(STATEMENT, per_table=30, reply=reply)):
        stored = {"task": row.task, "answers": row.answers, "atomic": json.dumps(row.atomic)}
        assert tablet.judge(stored, row.completion).score == 1
        assert row.atomic["question"] in row.prompt
        assert row.completion.startswith(row.atomic["steps"][0]) == (reply != "answer")
        assert ('"evidence"' in row.completion) == ('"evidence"' in row.prompt) == (reply == "cited")


@pytest.mark.parametrize(
    ("text", "never"),
    [
        ("Sample|Count\nA|10<sup>2</sup>\nB|99\nC|5<sup>1</sup>\nD|60\nE|7", r"_number|102|51"),
        ("Firm|Sales\nShell|90\nTotal|60\nEni|30\nRepsol|21\nOMV|8", r"sum|max|min|avg|count|order by"),
        ("Line|Unit|Amount\nCoal|tonnes|90\nGas|litres|60\nWood|logs|30\nPeat|tonnes|4", r"sum|max|avg| - |order by"),
        ("Nation|Side\nGermany|A\nWest Germany|B\nGermany|C\nPeru|D\nPeru|E\nChad|F", r"= 'Germany'|group by c1"),
        (
            "Group|Rate\nAll ages|41\n&nbsp;&nbsp;Young|30\n&nbsp;&nbsp;Old|52\nOthers|9\nRest|12",
            r"sum|max|avg|count|order",
        ),
        ("Team|Score|Score\nOwls|1|2\nRams|3|4\nLynx|5|9", r"c2|c3"),
    ],
)
def test_what_a_reader_could_take_in_two_ways_is_not_asked(text, never):
    html = "<table><tr><th>" + text.replace("|", "<th>", text.partition("\n")[0].count("|"))
    rows = rows_of(html.replace("\n", "<tr><td>").replace("|", "<td>"), per_table=80)
    assert [sql for row in rows if re.search(never, sql := row.atomic["executable"])] == []


def test_any_table_gives_right_questions_or_none(duckdb):
    pieces = ["", "—", "1", "7", "0", "-3", "2.5", "1,200", "(40)", "$9", "12%", "2019", "2020", "Q1", "Total", "Oak"]
    pieces += ["Elm", "it's", '"x"', "{0}", "?1", "合计", "Wins", "Team", "Year", "May 3, 2001", "a<br>b", "Note:"]
    found = 0
    for seed in range(150):
        rng = Random(seed)
        pools = [rng.sample(pieces, rng.choice([3, 8])) if n % 2 else pieces[2:9] for n in range(rng.randint(1, 5))]
        spans = [""] * 30 + [" colspan=2", " rowspan=2"]
        header = "".join(f"<th{rng.choice(spans)}>{rng.choice(pieces)}" for _ in pools)
        body = (
            "".join(f"<td{rng.choice(spans)}>{rng.choice(pool)}" for pool in pools) for _ in range(rng.randrange(9))
        )
        for row in rows_of(f"<table><tr>{header}<tr>{'<tr>'.join(body)}</table>", seed, per_table=5):
            assert recomputing.agrees(duckdb, row.table.model.texts, row.answers, row.atomic), (seed, row.atomic)
            found += 1
    assert found > 100


def test_real_statements_are_answered_alike_by_a_second_engine(real_seeds, duckdb):
    records = read_seed(get_seed("tat-qa"), real_seeds / "tat-qa")
    tables = list({record.table.id: record.table for record in records if not isinstance(record, Dropped)}.values())
    rows = [row for table in tables[:40] for row in rows_of(table, table.id, per_table=6)]
    assert len(rows) > 150
    assert [r.id for r in rows if not recomputing.agrees(duckdb, r.table.model.texts, r.answers, r.atomic)] == []


def test_no_change_is_asked_between_two_negative_figures(asked):
    """From (640) to (700), the figure falls and the wages rise."""
    wages = [row.atomic["question"] for row in asked[STATEMENT] if '"Wages"' in row.atomic["question"]]
    assert wages
    assert not [question for question in wages if "change" in question]


def test_a_slash_is_no_answer():
    rows = rows_of("Site|Permit|Staff\nOak|A-1|4\nElm|/|9\nAsh|B-7|2\nFir|/|6\nYew|C-2|11", per_table=100)
    assert rows
    assert not any("/" in row.answers for row in rows)


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("Shop|Sales|Revenue\nOak|120|120\nElm|75|195\nYew|310|505\nAsh|42|547\nFir|98|645\nBox|66|711", "revenue"),
        ("Line|2021|2022|2023\nSales|120|75|310\nRevenue to date|900|1,300|2,450\nCosts|80|61|95", "revenue to date"),
    ],
)
def test_a_running_figure_is_asked_about_but_not_summed_or_averaged(table, column):
    queries = [row.atomic["sql"].lower().replace('"', "") for row in rows_of(table, per_table=300)]
    added = {name for query in queries for name in re.findall(r"(?:sum|avg) \( ([a-z ]+) \)", query)}
    assert "sales" in added
    assert column not in added
    assert any(column in query for query in queries)


def test_the_neighbour_of_the_largest_row_is_found_without_the_total():
    table = "Shop|Sales\nOak|105\nElm|230\nYew|61\nAsh|52\nFir|78\nTotal|526"
    atomics = [row.atomic for seed in range(5) for row in rows_of(table, seed, per_table=150)]
    questions = [atomic["question"] for atomic in atomics if "( select id order by" in atomic["sql"]]
    assert questions
    assert all(question.startswith('Leave out the "Total" row.') for question in questions)


def test_list_prices_are_not_totalled_and_a_budget_is_not_added_to_the_actual():
    table = "Product|Price|Budget|Actual\nOak|7|105|98\nElm|11|230|251\nYew|4|61|70\nAsh|6|52|33\nFir|9|78|85"
    queries = " ".join(row.atomic["sql"] for row in rows_of(table, per_table=400))
    assert all(words in queries for words in ("avg ( Price )", "sum ( Budget )", "Actual - Budget"))
    assert not re.search(r"sum \( Price|(Actual|Budget) \+ [AB]", queries)


def test_an_invoice_is_asked_about_above_its_subtotal(duckdb):
    table = """Line|Description|Qty|Amount
1|Shelf|4|$130.00
2|Bracket|8|$34.00
3|Screws|2|$13.80
4|Manual|1|$12.00
5|Fitting|3|$135.00
|Subtotal||$324.80
|VAT||$64.96
|Total due||$389.76"""
    rows = rows_of(table, per_table=80)
    sweeping = [row.atomic for row in rows if re.search("(max|min) |order by|[<>]", row.atomic["sql"])]
    assert len(sweeping) > 10
    for atomic in sweeping:
        assert atomic["rows"] == [1, 2, 3, 4, 5]
        assert atomic["question"].startswith('Look only at the rows above "Subtotal".') or " in ( " in atomic["sql"]
    assert all(recomputing.agrees(duckdb, row.table.model.texts, row.answers, row.atomic) for row in rows)


@pytest.mark.parametrize("table", ["Area|Homes\nAnn|4\nBo|9\nCy|7", "Zone|Rep|Homes\nN|Ann|4\nN|Bo|9\nS|Cy|7\nS|Di|2"])
def test_an_area_and_the_column_behind_a_grouping_name_their_rows(table):
    assert any(re.search('(for|does) "(Ann|Bo|Cy)"', row.atomic["question"]) for row in rows_of(table, per_table=60))
