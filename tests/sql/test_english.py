import re
from random import Random

import msgspec
import pytest

from tablet.errors import TabletError
from tablet.sql.columns import type_columns
from tablet.sql.english.grammar import with_article
from tablet.sql.english.terms import line_term, term_of
from tablet.sql.instruction import visual_prompt
from tablet.sql.library import load_templates, worded
from tablet.sql.sampling import Sampler
from tests.sql.made_up import LEAGUE
from tests.sql.test_sampling import Unlimited


def questions(template, query):
    """Every wording of one query."""
    samplers = (Sampler(LEAGUE, {template: 1}, Random(n), Unlimited(), english=lambda _: True) for n in range(8))
    return {sample.question for sampler in samplers for sample in sampler.draw(400) if sample.shown == query}


@pytest.mark.parametrize(
    ("template", "query", "words"),
    [
        (
            "select any1 order by number1 desc limit 1",
            "select team order by wins desc limit 1",
            "team has the most wins",
        ),
        (
            "select any1 order by date1 asc limit 1",
            "select team order by founded asc limit 1",
            "earliest founding date",
        ),
        ("select count ( * ) where number1 < @a", "select count ( * ) where wins < 7", "fewer than 7 wins"),
        ("select count ( * ) where number1 > @a", "select count ( * ) where wins > 1", "more than 1 win"),
        (
            "select avg ( number1 ) where text1 = @a",
            "select avg ( wins ) where city = 'rome'",
            "average number of wins",
        ),
        ("select any1 where number1 > number2", "select team where wins > losses", "more wins than losses"),
        (
            "select any1 where id = ( select id where any1 = @a ) + 1",
            "select team where id = ( select id where team = 'owls' ) + 1",
            'below "owls"',
        ),
        (
            "select any1 where any2 = ( select any2 where any1 = @a ) and any1 != @a",
            "select team where city = ( select city where team = 'rams' ) and team != 'rams'",
            "other team",
        ),
        (
            "select any1 where number1 >= ( select number1 where any1 = @a )",
            "select team where wins >= ( select wins where team = 'rams' )",
            'at least as many wins as "rams"',
        ),
        (
            "select any1 order by number1 desc limit 2",
            "select team order by losses desc limit 2",
            "them from highest to lowest",
        ),
    ],
)
def test_a_question_says_what_its_query_does(template, query, words):
    (question,) = questions(template, query)
    assert words in question


def test_every_built_in_template_has_english_and_another_may_not():
    weights = load_templates()
    assert worded(weights) == weights
    odd = {"select any1 where not ( text1 = @a or number1 > @b )": 1.0}
    assert worded(odd | {"select any1": 1.0}) == {"select any1": 1.0}
    with pytest.raises(TabletError, match="None of the templates"):
        worded(odd)


def test_english_changes_no_query_and_names_every_value():
    plain, english = (
        Sampler(LEAGUE, load_templates(), Random(0), english=fits).draw(2000) for fits in (None, lambda _: True)
    )
    assert plain == [msgspec.structs.replace(sample, question="") for sample in english]
    meanings = {}
    for sample in english:
        assert not {"select", "id", "limit", "null"} & set(sample.question.split())
        for value in sample.shown.replace("''", "’").split("'")[1::2]:
            assert value.replace("’", "'") in sample.question
        assert meanings.setdefault(sample.question, sorted(sample.answers)) == sorted(sample.answers)


@pytest.mark.parametrize(
    ("levels", "cell", "name"),
    [
        (["Attendance"], "9", "attendance"),
        (["Wins"], "9", "number of wins"),
        (["No. of reigns"], "9", "number of reigns"),
        (["Games won"], "9", "number of games won"),
        (["Year built"], "1990", "construction year"),
        (["Year abandoned"], "1990", 'year under "Year abandoned"'),
        (["Gold"], "9", "number of gold medals"),
        (["Area (km²)"], "9", "area (km²)"),
        (["Population (2011)"], "9", "population in 2011"),
        (["Revenue", "FY2024", "H1"], "9", "revenue in FY2024, H1"),
        (["League", "Goals"], "9", "number of league goals"),
        (["Men", "Median"], "9", '"Men" / "Median" value'),
        (["2019"], "9", "2019 figure"),
        (["Respondents"], "12,000", "number of respondents"),
        (["Life expectancy"], "81.2", "life expectancy"),
        (["p-value"], "0.04", 'value under "p-value"'),
        (["Pts"], "9", '"Pts" value'),
        (["Canada"], "9", '"Canada" value'),
        (["Texas"], "9", '"Texas" value'),
        (["Pos"], "9", 'number under "Pos"'),
        (["NFL Team"], "x", "NFL team"),
        (["Livery"], "x", "livery"),
        (["Took office"], "x", '"Took office" entry'),
        (["Directed by"], "x", '"Directed by" entry'),
        (["名称"], "x", '"名称" entry'),
    ],
)
def test_a_header_is_a_noun_or_is_quoted(levels, cell, name):
    (column,) = type_columns([[" ".join(levels)], [cell], [cell]])
    assert term_of(column, levels).name == name


def test_a_quoted_header_keeps_its_words_in_the_plural():
    assert line_term(["State tax, net of benefit"]).names == '"State tax, net of benefit" figures'


def test_articles_follow_the_sound():
    phrases = ['an "FG" value', 'a "GP" value', 'a "US" entry', "an area", "a unit", "an umpire", "a 2019 figure"]
    assert [with_article(phrase.partition(" ")[2]) for phrase in phrases] == phrases


def test_the_visual_prompt_explains_row_numbers_where_they_are_used():
    assert "`id`" in visual_prompt("select team where id = 2")
    assert "`id`" not in visual_prompt("select team where city = 'madrid'")


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("select number1 order by number2 desc limit 2", r"(Order|Sort) them by .+, from highest to lowest"),
        ("select number1 group by number1 order by sum ( number2 ) desc limit 2", "them by total number of matches"),
        (
            "select sum ( number1 ) group by text1 order by sum ( number1 ) desc limit 1",
            r"^Work out the total number of matches won for each \w+\. What is the highest of these\?$",
        ),
        ("select number1 where text1 = @a", r"^(?!.*won does)"),
    ],
)
def test_a_sort_names_its_key_where_answers_have_an_order_and_counts_read_well(template, words):
    lines = "Club|Zone|Year|Matches won;Oak|a|2001|9;Elm|b|2002|3;Ash|a|2001|4;Fir|b|2003|7;Yew|b|2002|1"
    sampler = Sampler(
        [line.split("|") for line in lines.split(";")], {template: 1}, Random(0), Unlimited(), english=lambda _: True
    )
    asked = [sample.question for sample in sampler.draw(40) if "matches won" in sample.question]
    asked = [text for text in asked if "latest" not in text]
    assert asked
    assert all(re.search(words, text, re.IGNORECASE) for text in asked), asked
