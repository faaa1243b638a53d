import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablet.metrics import Gold, get_rule
from tablet.metrics.extraction import extract_answer, extract_text, find_answer
from tablet.metrics.literals import find_objects


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('{"answer": "Oslo"}', "Oslo"),
        ('Row 2 says {1, 2}, so:\n```json\n{\n  "answer": ["a", "b"]\n}\n```\nDone.', ["a", "b"]),
        ('First {"answer": "a"}, but no: {"answer": "b"} {"confidence": 1}', "b"),
        ("{'answer': 'O'Brien'}", "O'Brien"),
        ("{'answer': ['O'Brien', \"D'Arcy\", 'l\\'eau']}", ["O'Brien", "D'Arcy", "l'eau"]),
        ("It's O'Brien's row. {\"answer\": \"O'Brien\"}", "O'Brien"),
        ('{"answer": "The song "Hello" won"}', 'The song "Hello" won'),
        ('{"answer": "a } b { c"}', "a } b { c"),
        ('{"answer": 1.50}', "1.50"),
        ('{"answer": 0}', "0"),
        ('{"answer": 12,467}', "12,467"),
        ('{"answer": [12,467]}', ["12", "467"]),
        ('{"answer": true}', "true"),
        ("{Answer: Oslo,}", "Oslo"),
        ("{'answer': ('a', 2)}", ["a", "2"]),
        ('{"answer": [["a"], ["b"]]}', ["a", "b"]),
        ('{"result": {"final answer": "a"}}', "a"),
        ('{{"answer": "a"}}', "a"),
        ('{"answer": "caf\\u00e9 \\ud83d\\ude00 5\\%"}', "café 😀 5%"),
        ('<think>{"answer": "a"}</think>b', "b"),
        ("  Oslo\n", "Oslo"),
        ("O'Brien", "O'Brien"),
        ("['a', 'b']", ["a", "b"]),
        ('"Oslo"', "Oslo"),
        ("```\n42\n```", "42"),
        ("Two rows match.\n\n**Oslo**", "Oslo"),
        ("Two rows match, so the answer is **Oslo**.", "Oslo"),
        ("Hm.\n**Final Answer:** Oslo\nI hope that helps.", "Oslo"),
        ("So $\\boxed{\\text{Oslo}}$", "Oslo"),
        ("The final answer is $\\boxed{5}$.", "5"),
        ("Answer: two rows match, so the answer is 2.", "2"),
        ("\\boxed{\\frac{2}{7}}", "2/7"),
        ("\\boxed{\\$1{,}400\\text{ a day}}", "$1,400 a day"),
        ("**Final Answer:** $12$", "12"),
        ("$3 and $4", "$3 and $4"),
        ("**Answer: Oslo.**", "Oslo"),
        ("Two rows match.\n### Answer\nOslo", "Oslo"),
        ("The answer is:\n```\n42\n```", "42"),
        ("Answer:\n- **Oslo**\n- Bergen\n\nBoth are ports.", ["Oslo", "Bergen"]),
        ("1. Oslo\r\n2. Bergen", ["Oslo", "Bergen"]),
        ("- 5", "- 5"),
        ("Oslo\n\n**Explanation:** It is in row 2.", "Oslo"),
        ("52.1.", "52.1"),
        ("<answer>Oslo</answer>", "Oslo"),
        ("Oslo\nBergen", "Oslo\nBergen"),
        ("", None),
        (" \n", None),
        ('{"answer": "Os', None),
        ('{"answer": null}', None),
        ('{"answer": {"first": "Oslo", "second": "Lima"}}', None),
        ('{"answer": {"value": 6.2, "unit": "million"}}', "6.2 million"),
        ('{"answer": [{"city": "Oslo"}, {"city": "Lima"}]}', ["Oslo", "Lima"]),
        ("""{"answer": "['Oslo', 'Lima']"}""", ["Oslo", "Lima"]),
        ('{"answer": "[1]"}', "[1]"),
        ('<think>perhaps {"answer": "a"}', None),
    ],
)
def test_short_answers(reply, answer):
    assert extract_answer(reply) == answer


@pytest.mark.parametrize(
    "reply",
    [
        # The last statement wins, whatever its form.
        '\\boxed{Lima}\nNo, that was 2019. {"answer": "Oslo"}',
        '{"answer": "Lima"} On second thought, <answer>Oslo</answer>',
        "Answer: Lima\nSorry, I misread. The answer is Oslo.",
        '<answer>\n```json\n{"answer": "Oslo"}\n```\n</answer>',
        "<answer>The largest port is **Oslo**.</answer>",
        "<answer>Oslo",
        '{"prediction": "Oslo"}',
        "答案：Oslo",
        '{"answer": "Lima"}\nActually, looking again, it is **Oslo**.',
        "Answer: Lima\nCorrection: Oslo",
        # Words about the answer state none.
        '{"answer": "Oslo", "why": "Some think the answer is Lima."}',
        '{"answer": "Oslo"}\nThe answer is based on row 2.',
        '{"answer": "Oslo"}\nThis may be verified in row 2.',
        "Final Answer: Oslo\nI hope this answer is helpful.",
        "Final Answer: Oslo\nThe answer is clearly shown in row 2.",
        '{"answer": "Oslo"}\nIt has 7, so the answer is the one with 7.',
        '{"answer": "Oslo"}\nIf boats were counted, the answer would be Lima.',
        '{"answer": "Oslo"}\nConfidence in the answer: high',
        '{"answer": "Oslo"}\nThe answer is a single port, so no list is needed.',
        "Answer: Lima\nThat was wrong, and I get the answer: Oslo",
        "Answer:\nOslo\nHope that helps",
        # Other shapes and languages
        '{"answer": {"value": "Oslo", "reason": "Lima has 5"}}',
        '{"city": "Oslo"}',
        '"{\\"answer\\": \\"Oslo\\"}"',
        '{"answer": "The answer is Oslo"}',
        "<REASONING>Lima?</REASONING><CONCLUSION>Oslo</CONCLUSION>",
        "Réponse finale : Oslo",
        "Die Antwort lautet Oslo.",
        "答案是 Oslo。",
        "Answer: ✅ ~~Lima~~ Oslo 🇳🇴",
        "Answer:\n- Oslo",
        "Answer: Lima\nWait, I misread. It is actually **Oslo**.",
        "Oslo is the port with the most ships.",
        # Echoes
        'Use {"answer": ["...", "..."]}.\nOslo',
        '{"answer": "Oslo"} (format: {"answer": "<your answer>"})',
        "Answer: Oslo\n(I used <answer>...</answer> as asked.)",
        "The format is Final Answer: <answer>\nFinal Answer: Oslo",
        # Markers
        "◁think▷Lima?◁/think▷Oslo",
        "<|channel|>analysis<|message|>Lima?<|end|><|start|>assistant<|channel|>final<|message|>Oslo<|return|>",
        "<|channel>thought\nLima?<channel|>Oslo<turn|>",
        "<|begin_of_thought|>Lima?<|end_of_thought|><|begin_of_solution|>Oslo<|end_of_solution|>",
        "Lima?</think>\n\nOslo</s><pad>",
        "Oslo<|eot_id|>user\nAnd the answer is Lima",
        "Oslo<end_of_utterance>",
        "<answer>Oslo</answer>\n<reasoning>The answer is not Lima.</reasoning>",
        "Lima is close, but it is <|begin_of_box|>Oslo<|end_of_box|> that leads.",
        # Cuts after a complete value
        '```json\n{"answer": "Oslo"',
        '{"answer": "Oslo", "expl',
        '{"result": {"answer": "Oslo", "rows": [1, 2',
        '{"answer": "Oslo"}\n{"answer": "Os',
        # Dress
        "{‘answer’: ‘Oslo’}",
        '{"answer": "`Oslo`"}',
        '{"answer": "\\boxed{\\text{Oslo}}"}',
        "Answer: *Oslo*.",
        "Answer => “Oslo”",
        "**Conclusion:** Oslo",
        "\\boxed {\\textbf{\\text{Oslo}}}",
        "**Final Answer**\n\\[\n\\boxed{\\textbf{Oslo}}\n\\]",
        'The answer is "Oslo".',
        "Oslo.",
        "Final answer → Oslo!",
        '{\n"answer": "Oslo", // the most ships\n"ships": 7 }',
        "Answer: Oslo (with 7 ships)",
        "Based on the table, Oslo had the most ships.",
        "It's Oslo.",
        # Sentences
        "The answer to the question is Oslo, which had 7 ships.",
        "Answer: Oslo because it had 7 ships",
        "Answer: **Oslo** (7 ships)",
        "Answer: Oslo - it had 7 ships.",
        "**Oslo** had the most ships, more than Lima or Bern.",
        "The port that did not close is **Oslo**.",
        "With **7** ships, the busiest port is **Oslo**.",
        "The busiest port is **Oslo**, with **7** ships.",
        "The port with 5 or more ships was Oslo.",
        "According to the table, the busiest port is Oslo.",
        "Oslo has the most ships.",
        "Oslo\n\nIt had 7 ships, and Lima had 5.",
        "Oslo. It had 7 ships.",
        "The busiest port is **Oslo**. It had 7 ships in 2020.",
        "The busiest port is **Oslo**. This is shown in row 2.",
        "Let me look.\n- Oslo: 7\n- Lima: 5\n\nSo the busiest is **Oslo**.\n\nLet me know if you need more!",
        "Sure! The busiest port is:\n\n**Oslo**",
        "Row 2 has the most.\nOslo",
    ],
)
def test_ways_to_say_oslo(reply):
    assert extract_answer(reply) == "Oslo"


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("3 + 4 = 7 ships came.", "7"),
        ("There are 7 ports with more than 2 ships.", "7"),
        ("Ann will spend $1,200.50 on rope.", "$1,200.50"),
        ("The trip was 12 mi long.", "12 mi"),
        ("The mean is approximately 3.33.", "3.33"),
        ("Sales rose by 1.5 million in all.", "1.5 million"),
        ("Sales were **6.2** million.", "6.2 million"),
        ("Ann rowed **17 boats** in 2019.", "17"),
        ("Ann saw **12 Monkeys** in 2019.", "12 Monkeys"),
        ("\\[\n3 + 4 = 7\n\\]", "7"),
        ("The answer is 7 (3 old + 4 new).", "7"),
        ("The ports are:\n\n* Oslo\n* Lima\n\nThese both have ships.", ["Oslo", "Lima"]),
        ("The change was minus 3.5.", "-3.5"),
        ("So $x = \\frac{2}{7}$.", "2/7"),
        ("The crew flew on Apollo 11.", "The crew flew on Apollo 11"),
        ("The total is \\( 5 + 12 = 17 \\).", "17"),
        ("In 2004, 17 ships came.", "17"),
        ("Yes, Oslo had 7.", "Yes"),
        ('Answer: "a, b", "c"', ["a, b", "c"]),
        ("Work...\n#### 72", "72"),
        ("It opened on **May 5, 2001**.", "May 5, 2001"),
        ("The date was 5 May 2001.", "5 May 2001"),
        ("The answer is St. Louis. It is in row 2.", "St. Louis"),
        ("Answer: J. K. Rowling", "J. K. Rowling"),
        ("The train leaves at **5:45 P.M.**", "5:45 P.M."),
        ("The ports are **Oslo** and **Lima**.", ["Oslo", "Lima"]),
        ("$\\boxed{1}$, $\\boxed{2}$", ["1", "2"]),
        ('{"answer": ["**a**", "b"], "note": "cut', ["a", "b"]),
        ('{"answer": 12', None),
        ('{"answer": ["a", "b"', None),
        ('{"answer": "a", "b"}', None),
        ('{"why": "x", "answer": "Os', None),
        ('{"answer": "YOUR ANSWER"}', None),
        ("[THINK]Answer: Oslo", None),
        ("I'm sorry, I can't read the table.", None),
    ],
)
def test_values_in_prose(reply, answer):
    assert extract_answer(reply) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The winner is Spain, and the runner-up is Italy", "Spain"),
        ("The winner is Spain and the runner-up is Bosnia and Herzegovina.", "Spain"),
        ("The winner is Trinidad and Tobago and the runner-up is Italy.", "Trinidad and Tobago"),
        ("The winner is **Spain**, and the runner-up is **Italy**.", "Spain"),
        ("The winner is Spain, and the runner-up is Italy, while France was third.", "Spain"),
        ("The team that won is Spain, and the host was Italy.", "Spain"),
        ("The winner is Spain; Italy came second.", "Spain"),
        ("The winner is Spain (Italy was second).", "Spain"),
        ("The winner is Spain, followed by Italy and France.", "Spain"),
        ("The winner is Spain. The runner-up is Italy.", "Spain"),
        ("The winner is Spain. They beat Italy in the final.", "Spain"),
        ("The answer is Spain, and the runner-up is Italy.", "Spain"),
        ("Answer: Spain, while Italy was second", "Spain"),
        ("Spain has the most titles, whereas Italy has the fewest.", "Spain"),
        ("Spain has 4 and Italy has 2. So the winner is Spain. For reference, the host was Italy.", "Spain"),
        ("Revenue was $1,200, up from $950 in 2019.", "$1,200"),
        ("Ann rowed 17 boats, while Bo rowed 5.", "17"),
        ("The top score is 9, and the second highest is 7.", "9"),
        ("The winner is Spain, the runner-up is Italy, and third is France.", "Spain"),
        ("I compared the points. The winner is Spain. The runner-up is Italy.", "Spain"),
        ("The answer is 17, and the average is 4.25.", "17"),
        ("The total is 17, while last year's total was 12.", "17"),
        ("The winner is Spain, and it was a close match.", "Spain"),
        ("The winner is Spain, but it was close.", "Spain"),
        ("The winner is Spain and they are the champions.", "Spain"),
        ("Answer: Spain, and it was a close match.", "Spain"),
        ("Spain (runner-up: Italy)", "Spain"),
        ("The winner is Spain (2nd place: Italy).", "Spain"),
        ("The count is 17 (source: row 3).", "17"),
        ("Answer: 17 (note: in the first column)", "17"),
        # Working, corrections and names are no remarks.
        ("The fastest car is Fiat, and it is red.", "red"),
        ("There is one such team, and it is Spain.", "Spain"),
        ("The winner is Spain, and it was held in 2012.", "2012"),
        ("Answer: Rocky (part: II)", "Rocky (part: II)"),
        ("Answer: Spain (second guess: Italy)", "Spain (second guess: Italy)"),
        ("Spain (note: it may be Italy)", "Spain (note: it may be Italy)"),
        ("The sum is 20, and the mean is 5.", "5"),
        ("The highest is 9, while the lowest is 3, so the range is 6.", "6"),
        ("The highest is 9. The second highest is 7. The gap is 2.", "2"),
        ("The first is 3 and the second is 4 and the total is 7.", "7"),
        ("The last year is 2012, and the winner is Spain.", "Spain"),
        ("The best team is Spain, and its coach is Luis.", "Luis"),
        ("Spain is in row 3. The next team is Italy.", "Italy"),
        ("The favourite was Italy, but the winner is Spain.", "Spain"),
        ("While Italy was second, the winner is Spain.", "Spain"),
        ("The year when the winner was Spain and the runner-up was Italy is 2012.", "2012"),
        ("The winner, followed by Italy, is Spain.", "Spain"),
        ("The runner-up is Italy.", "Italy"),
        ("Since the winner is Spain, the runner-up is Italy.", "Italy"),
        ("The winners are Spain and Italy.", "Spain and Italy"),
        ("Answer: Congo (Kinshasa)", "Congo (Kinshasa)"),
        ("Answer: Whistle while you work", "Whistle while you work"),
    ],
)
def test_a_side_remark_is_not_the_answer(reply, answer):
    assert extract_answer(reply) == answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The wettest city is **Oslo**:\n\n- Oslo: 763\n- Bergen: 700", "Oslo"),
        ("The total is **1,463**.\n\n- Oslo: 763\n- Bergen: 700", "1,463"),
        ("**Oslo** had the most rain.\n\n| City | mm |\n|---|---|\n| Oslo | 763 |\n| Bergen | 700 |", "Oslo"),
        ("Oslo.\n\nReasoning:\n- Oslo: 763\n- Bergen: 700", "Oslo"),
        ("**Bergen**\n\nHere's why:\n- Oslo", "Bergen"),
        ("The wettest city is Oslo.\n\nHere is the breakdown:\n\n- Oslo: 763\n- Bergen: 700", "Oslo"),
        ("The wettest city is **Oslo**.\n\n**Breakdown:**\n- Oslo: 763\n- Bergen: 700", "Oslo"),
        ("The wettest city is **Oslo**.\n\n### Details\n- Oslo: 763\n- Bergen: 700\n- Total: 1,463", "Oslo"),
        ("The wettest city is **Oslo**.\n\n(Source: row 3 of the table)", "Oslo"),
        ("Oslo\n\nConfidence: 95%", "Oslo"),
        ("Adding them up:\n\n- Oslo: 763\n- Bergen: 700\n- **Total: 1,463**", "1,463"),
        ("| City | mm |\n|---|---|\n| Oslo | 763 |\n| Bergen | 700 |\n| **Total** | **1,463** |", "1,463"),
        ("Rainfall increased by 9% from 2018 to 2019.", "9%"),
        ("The race was won by Ann Lee.", "Ann Lee"),
        ("The match was played on March 3, 2004.", "March 3, 2004"),
        ("Oslo has the highest rainfall at 763 mm.", "Oslo"),
        ("3 (Oslo, Bergen and Bern)", "3"),
        ("The players are **Ann** (5 goals) and **Bo** (5 goals).", ["Ann", "Bo"]),
        ("- **Ann** (5 goals)\n- **Bo** – 4 goals", ["Ann", "Bo"]),
        ("No — Bergen has less.", "No"),
        ("TL;DR: Oslo", "Oslo"),
        ("> Oslo", "Oslo"),
        ("In 2019.", "2019"),
        # These lists and signs are the answer.
        ("The winner is **Spain**. Its scorers:\n- Ann\n- Bo", ["Ann", "Bo"]),
        ("The scorers for **Spain** are:\n- Ann (5)\n- Bo (4)", ["Ann (5)", "Bo (4)"]),
        ("**Top scorers**\n\n- Ann (5)\n- Bo (4)", ["Ann (5)", "Bo (4)"]),
        ("4 (Oslo, Bergen and Bern)", "4 (Oslo, Bergen and Bern)"),
        ("> 5", "> 5"),
        ("The range is from 5 to 7.", "from 5 to 7"),
    ],
)
def test_what_backs_an_answer_is_not_the_answer(reply, answer):
    assert extract_answer(reply) == answer


@pytest.mark.parametrize(
    ("count", "gold", "score"),
    [
        ("**3**", ["3"], 1),
        ("three", ["3"], 1),
        ("**3**", ["Oslo", "Bern", "Lima"], 1),
        ("4", ["4"], 0),
        ("4", ["3"], 0),
    ],
)
def test_a_count_and_its_list_answer_either_question(count, gold, score):
    reply = f"There are {count} such cities:\n\n1. Oslo\n2. Bern\n3. Lima"
    assert get_rule("strict").judge_reply(reply, Gold(gold)).score == score


@pytest.mark.parametrize(
    "hedge",
    [
        "{a} or {b}",
        "The winner is {a}, though it could be {b}.",
        "The winner is {a}, and my second guess is {b}.",
        "The winner is {a}. My second guess is {b}.",
        "It was won by {a} or {b}.",
        "The winner is **{a}**.\nOr maybe, for a reason:\n- {b}: 1\n- Bern: 2",
        "The winner is {a} or {b}, and the runner-up is Bern.",
        "Answer: {a}, {b}",
        "Answer: {a}/{b}",
        "Answer:\n{a}\n{b}",
        '{{"answer": "{a}"}} Alternatively, it could be {b}.',
        "Answer: {a}. {b}.",
        "Answer: {a}. Or maybe {b}.",
        "Answer: {a}, but it could be {b}",
        "Answer: {a}\nIt could also be {b}.",
        "The answer is {a} or the answer is {b}",
        "The answer is either {a} or **{b}**.",
        "It is **{a}**, or possibly {b}.",
        "It is **{a}**. It might be {b}.",
        "**{a}** (or {b})",
        "**{a}** | {b}",
        "Es ist **{a}** oder {b}.",
        "Es ist nicht **{a}**.",
        "Answer: {a}, as well as {b}",
        "**{a}**, {b}",
        "{a}, **{b}**",
        "The candidates are {a} and **{b}**.",
        "It is {a} or it is {b}.",
        "It is between {a} and {b}.",
        "It is not **{a}**.",
        "**{a}** is not the one.",
        "I don't think it is {a}.",
        "There are more than {a} of them.",
        "Is it **{a}**?",
        "which one is {a}",
        "{a}\n{b}",
        "\\boxed{{{a}}} or \\boxed{{{b}}}",
        '{{"answer": "{a}"}} or {{"answer": "{b}"}}',
        '{{"answer": "{a}"}} (or perhaps {b})',
        "<answer>{a} or {b}</answer>",
    ],
)
def test_a_hedge_earns_nothing(hedge):
    for a, b in (("Oslo", "Lima"), ("7", "9")):
        for rule, gold in product(("strict", "denotation"), (a, b)):
            assert get_rule(rule).judge_reply(hedge.format(a=a, b=b), Gold([gold])).score == 0, (rule, gold)


@pytest.mark.parametrize(
    "cell", ["Acme Inc.", "Hello. It is me", "**x**", "$5$", "...", "E = mc2", "love is blind", "a || b"]
)
def test_a_cell_that_looks_like_prose_or_markup_is_right_as_it_is_written(cell):
    for reply in (cell, f"Answer: {cell}", json.dumps({"answer": cell})):
        assert get_rule("strict").judge_reply(reply, Gold([cell])).score == 1, reply


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ('{"answer": "One.\nTwo."}', "One.\nTwo."),
        ("The answer is blowing.\n\nIn the wind.", "The answer is blowing.\n\nIn the wind."),
        ('```json\n{"answer": "She was born in \\"Os', 'She was born in "Os'),
        ('{"answer": "He said "no", then left"}', 'He said "no", then left'),
        ("Row 2 is marked.\n**Final Answer:** She won.\nTwice.", "She won.\nTwice."),
        ("<think>Hm.</think><answer>She won.</answer><|im_end|>", "She won."),
        ('{"answer": "She won."} as in {"answer": "YOUR TEXT"}', "She won."),
        ("", None),
    ],
)
def test_free_text(reply, text):
    assert extract_text(reply) == text


def test_code_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    extract_answer(f"{{'answer': open('{marker}', 'w').name}}")
    assert not marker.exists()


def test_objects_are_listed_in_order():
    text = "At {'value': 'a', 'location': (13, 1)} and {broken: [} and {\"value\": null}."
    assert [each.members for each in find_objects(text)] == [{"value": "a", "location": ["13", "1"]}, {"value": None}]


awkward = st.text(st.sampled_from(list("ab {}[](),:'\"\\\n\té😀")), max_size=12)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(awkward | st.lists(awkward, max_size=4))
def test_whatever_json_or_python_writes_is_read_back(value):
    for written in (json.dumps({"answer": value}), json.dumps({"answer": value}, indent=1), repr({"answer": value})):
        assert find_answer(f"It's so. {written}").written == value


@pytest.mark.parametrize("piece", ["{", '{"a": ', '{"a": [', "{'a': 'x", '{"a": "x\' ', "{a:b,", "' ", " ", "`", "{a"])
def test_an_answer_is_found_after_a_runaway(piece):
    assert extract_answer(piece * 2_000 + '\n{"answer": "x"}') == "x"


@pytest.mark.parametrize("reply", ["The answer is **Pay is fair**.", "**Pay is fair**", "Answer: `Pay is fair`"])
def test_a_dressed_value_may_be_a_sentence(reply):
    assert get_rule("strict").judge_reply(reply, Gold(["Pay is fair"])).score == 1
