import json
from collections import Counter
from random import Random

import pytest

from tablet.sql.columns import type_columns
from tablet.sql.execution import connect
from tablet.sql.grid import data_of
from tablet.sql.library import load_templates
from tablet.sql.sampling import ANSWER_SHARE, Balance, Sampler
from tablet.tables import to_flat
from tests.sql.made_up import LEAGUE
from tests.sql.second_engine import wrong_rows


class Unlimited(Balance):
    def admits(self, completion, least=1):
        return True


def answers(template, grid=LEAGUE):
    """Every query that the template gives on the table, with its answer."""
    sampler, found = Sampler(grid, {template: 1}, Random(0), Unlimited()), {}
    for _ in range(20):
        found |= {sample.shown: sample.completion for sample in sampler.draw(1000)}
    return found


def column(*cells):
    return [["name", "x"], *([f"n{number}", cell] for number, cell in enumerate(cells))]


def as_rows(grid, samples):
    return [
        {
            "id": sample.shown,
            "table_id": "t",
            "prompt": [{"content": f"{sample.shown} {to_flat(grid)}"}],
            "completion": [{"content": sample.completion}],
            "answers": sample.answers,
            "atomic": json.dumps({"executable": sample.executable}),
        }
        for sample in samples
    ]


def test_a_cell_is_given_as_written_and_a_result_plainly():
    assert answers("select number1 where text1 = @a")["select gate where team = 'owls'"] == "1,204"
    assert answers("select max ( number1 )")["select max ( gate )"] == "15000"
    assert answers("select text1 where text2 = @a")["select city where team = 'o''hares'"] == "rome"
    assert answers("select text1 where date1 < @a")["select team where founded < 'april 30, 1901'"] == "owls, rams"


def test_a_tie_gives_no_query():
    grid = column("5", "9", "9", "1")
    assert answers("select text1 order by number1 asc limit 1", grid) == {"select name order by x asc limit 1": "n3"}
    assert not answers("select text1 order by number1 desc limit 1", grid)
    assert not answers("select text1 order by number1 asc limit 3", grid)
    assert not answers("select text1 where id = ( select id order by number1 desc limit 1 ) - 1", grid)
    assert not answers("select text1 group by text1 order by count ( * ) desc limit 1", grid)


def test_a_subquery_must_be_one_value():
    found = answers("select text1 where id = ( select id where number1 = @a ) + 1", column("5", "9", "9", "1"))
    assert found == {"select name where id = ( select id where x = 5 ) + 1": "n1"}
    assert not answers("select count ( * ) where id > ( select id where number1 > @a )", column("5", "9", "9"))


@pytest.mark.parametrize(
    "template",
    [
        "select count ( number1 )",
        "select text1 where number1 != @a",
        "select text1 order by number1 asc limit 1",
        "select count ( distinct number1 )",
        "select text1 where not ( text1 = @a or number1 > @b )",
        "select text1 where number1 not in ( @a , @b )",
    ],
)
def test_a_column_with_a_gap_is_not_used_where_the_gap_could_count_either_way(template):
    assert answers(template, column("5", "7", "1"))
    assert not answers(template, column("5", "—", "1", "2"))


def test_gaps_are_passed_over_where_that_is_plain_and_are_never_an_answer():
    grid = column("5", "—", "1")
    assert answers("select avg ( number1 )", grid) == {"select avg ( x )": "3"}
    assert set(answers("select number1 where text1 = @a", grid).values()) == {"5", "1"}
    assert not answers("select text1 where number1 is null", grid)
    assert answers("select text1 where number1 is null", column("5", "", "1")) == {"select name where x is null": "n1"}


def test_one_value_in_two_spellings_is_not_grouped():
    assert not answers("select distinct number1", column("1", "1.0", "2"))


def test_results_are_exact_or_absent():
    assert answers("select sum ( number1 )", column("0.1", "0.2")) == {"select sum ( x )": "0.3"}
    assert answers("select avg ( number1 )", column("1", "2")) == {"select avg ( x )": "1.5"}
    assert not answers("select avg ( number1 )", column("1", "1", "2"))
    assert not answers("select sum ( number1 )", column("0.000001", "0.000002"))
    # The mean is 0.2, which floating point puts a little above the second cell.
    assert not answers("select text1 where number1 < ( select avg ( number1 ) )", column("0.1", "0.2", "0.3"))


def test_lists_are_short_unmistakable_and_in_the_tables_order():
    assert not answers("select number1", column(*map(str, range(11))))
    assert "select x" not in answers("select text1", column("oslo, norway", "rome"))
    assert answers("select text1 group by text1 having count ( * ) > 1", column(*"zazam")) == {
        "select x group by x having count ( * ) > 1": "z, a"
    }


def test_only_measures_are_computed_with_and_only_like_with_like():
    grid = [["name", "year", "rank", "height", "gold", "silver", "zip"]]
    grid += [
        [f"n{n}", str(1990 + n), str(n), str(170 + n), str(n * n), str(n * 3), str(10115 * n)] for n in (1, 2, 4, 5)
    ]
    assert set(answers("select sum ( number1 )", grid)) == {"select sum ( gold )", "select sum ( silver )"}
    assert {query.split()[3] for query in answers("select avg ( number1 )", grid)} == {"gold", "silver", "height"}
    assert "select max ( zip )" not in answers("select max ( number1 )", grid)
    differences = {query.split(" where")[0] for query in answers("select number1 - number2 where text1 = @a", grid)}
    assert differences == {"select gold - silver", "select silver - gold"}
    assert not answers("select number1 * number2 where text1 = @a", grid)


def test_a_rounded_result_has_its_decimals_and_is_never_a_tie():
    template = "select round ( max ( number1 ) / min ( number1 ) , 2 )"
    assert list(answers(template, column("2", "3")).values()) == ["1.50"]
    assert not answers(template, column("8", "9"))


def test_no_answer_swamps_a_draw():
    samples = Sampler(LEAGUE, load_templates(), Random(0)).draw(3000)
    assert len({sample.shown for sample in samples}) == 3000
    assert max(Counter(sample.completion for sample in samples).values()) <= ANSWER_SHARE * 3000 + 1


def test_a_table_with_few_answers_gives_each_in_turn():
    samples = Sampler(column("3", "5"), load_templates(), Random(0)).draw(30)
    uses = Counter(sample.completion for sample in samples)
    assert len(samples) == 30
    assert max(uses.values()) <= 5


def test_shares_have_no_query_in_common():
    weights = {
        "select any1 where any2 = @a": 1,
        "select text1 where number1 = @a": 1,
        "select any1 where number1 = 7": 1,
    }
    drawn = [sample.shown for n in range(3) for sample in Sampler(LEAGUE, weights, Random(0), share=(n, 3)).draw(500)]
    assert len(set(drawn)) == len(drawn) > 30


def test_every_built_in_template_gives_queries_that_both_engines_answer_alike():
    rng = Random(3)
    grid = [["team", "home", "away", "wins", "losses", "draws", "note", "day", "price", "qty"]]
    for row, wins in enumerate(rng.sample(range(2, 30), 10)):
        numbers = str(wins), str(wins if row == 4 else rng.randrange(30)), str(row // 2 + row // 7)
        others = "x" * (row % 2), f"may {wins}, 2001", str(wins * 3), str(row + 2)
        grid.append([f"t{row}", "aaaabbbccd"[row], "beabfbgcbh"[row], *numbers, *others])
    samples, fruitless = [], []
    for text in load_templates():
        sampler = Sampler(grid, {text: 1}, rng)
        samples += (found := next(filter(None, (sampler.draw(2) for _ in range(30))), []))
        fruitless += [] if found else [text]
    assert fruitless == []
    assert wrong_rows(as_rows(grid, samples)) == []

    connection = connect(type_columns(grid))
    for sample in samples:
        found = [value for (value,) in connection.execute(sample.executable)]
        assert sorted(found) == sorted(type(found[0])(answer) for answer in sample.answers), sample.executable


def test_the_second_engine_notices_a_wrong_label():
    rows = as_rows(LEAGUE, Sampler(LEAGUE, load_templates(), Random(1)).draw(100))
    for row in rows:
        row["answers"] = [*row["answers"][:-1], "77777"]
        row["completion"] = [{"content": ", ".join(row["answers"])}]
    assert len(wrong_rows(rows)) == 100


def test_awkward_headers_and_cells_stay_text_and_keep_one_reading():
    headers = ["", "id", "Count", "a", "A", "a b", "order by", "1", "1 2", "x - y", '"', "{0}", "?1", "c1", "row 1 :"]
    texts = [
        "it's",
        '"; drop table w; --',
        "{}",
        "?1",
        "a|b",
        "A/B",
        "x, y",
        "null",
        "-",
        "",
        "1",
        "ß",
        "col : x",
        "%s",
    ]
    numbers = ["1,204", "−3", "0", "0.1", "0.2", "0.3", "7", "7*", "", "—", "dnf", "$12", "999999999999"]
    for seed in range(12):
        rng = Random(seed)
        pools = [rng.sample(rng.choice([texts, numbers, numbers[:7]]), 5) for _ in range(5)]
        grid, _ = data_of([rng.choices(headers, k=5), *([rng.choice(pool) for pool in pools] for _ in range(7))])
        samples = Sampler(grid, load_templates(), rng).draw(100)
        assert len(samples) == 100
        assert wrong_rows(as_rows(grid, samples)) == []


def test_a_ledgers_balance_is_neither_summed_nor_averaged():
    ledger = [["item", "amount", "balance"], ["pay", "900", "900"], ["rent", "-420", "480"], ["food", "-75", "405"]]
    found = {query for name in ("sum", "avg", "min") for query in answers(f"select {name} ( number1 )", ledger)}
    assert found == {
        "select sum ( amount )",
        "select avg ( amount )",
        "select min ( amount )",
        "select min ( balance )",
    }
