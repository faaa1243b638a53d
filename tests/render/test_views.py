import json

import numpy as np
import pytest

from tablet.errors import TabletError
from tablet.release.opening import open_release
from tablet.release.views import COLUMNS, parse_view
from tablet.render import draw
from tablet.render.coding import decode
from tablet.render.styles import is_ruled
from tablet.render.unstyling import unstyled
from tablet.tables import clean_html, highlight_html, read_html
from tests.render.images import HIGHLIGHT, RED, count

PLAIN = "<table><caption>Ports</caption><tr><th>City<th>Ships<tr><td>Oslo<td>12<tr><td>Red Bay<td>7</table>"
COLORED = PLAIN.replace("<td>12", '<td bgcolor="red"><b><font color="lime">12</font></b>')
MERGED = "<table><tr><th>a<th>b<th>c<tr><td>d<td colspan=2>e<tr><td>f<td>g<td>h</table>"
GROUPED = "<table><tr><th rowspan=2>a<th colspan=2>b<tr><th>c<th>d<tr><td>1<td>2<td>3</table>"
BROKEN_LINE = PLAIN.replace("Red Bay", "Red<br>Bay")


def row_of(html=PLAIN, task="table_qa", highlights=(), question="Which city has the most ships?", **columns):
    return {
        "id": f"{task}/test/1",
        "task": task,
        "seed": "files",
        "html": html and highlight_html(clean_html(html), highlights),
        "prompt": [{"role": "user", "content": f"The image shows a table. {question}"}],
        "atomic": json.dumps({"question": question}),
        "answers": ["Oslo"],
        "table_id": "files/ports",
        "image_source": "document",
        "style": "wikipedia",
        "image": {"bytes": None},
    } | columns


def drawn(row):
    return row | {"image": {"bytes": draw(row["html"], webp=True)[0].image}}


@pytest.mark.parametrize("name", ["stored", "text:csv", "look:journal-4", "damage:blur", "look:random+damage:photo"])
def test_a_view_knows_its_name(name):
    assert parse_view(name).name == name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((name, "is not a view") for name in ("", "markdown", "damage:scan+look:dark", "text:csv+damage:scan")),
        *((name, "Unknown text form") for name in ("text:rtf", "text")),
        ("look:fancy", "Choose from: app"),
        ("look:dark+damage:", "Choose from: blur, jpeg, photo, scan"),
    ],
)
def test_other_names_are_refused_with_the_choices(name, message):
    with pytest.raises(TabletError, match=message):
        parse_view(name)


def test_a_text_view_has_the_table_in_the_prompt_and_no_image():
    row = row_of(task="fetaqa", highlights=[2])
    shown = parse_view("text:markdown").apply(row)
    assert shown["prompt"][0]["content"].split("\n\n") == [
        "Ports",
        "| City | Ships |\n| --- | --- |\n| [[Oslo]] | 12 |\n| Red Bay | 7 |",
        "Highlighted cells are written between [[ and ]].",
        "The text above shows a table. Which city has the most ships?",
    ]
    assert ("image" in shown, shown["image_width"], shown["answers"]) == (False, None, ["Oslo"])
    assert row == row_of(task="fetaqa", highlights=[2])


def test_a_text_view_keeps_the_questions_own_words_and_names_a_lone_picture():
    row = row_of(PLAIN.replace("12", '<img alt="Gold medal">'), question="Who starred in the image of it?")
    content = parse_view("text:csv").apply(row)["prompt"][0]["content"]
    assert "Oslo,Gold medal" in content
    assert content.endswith("Who starred in the image of it?")


def test_a_text_view_has_columns_where_a_right_to_left_label_counts_them():
    row = row_of(PLAIN.replace("<table", "<table dir=rtl"), "table_cell_extraction", atomic='{"right_to_left": true}')
    assert "Ships,City\n12,Oslo" in parse_view("text:csv").apply(row)["prompt"][0]["content"]


def test_a_look_drops_the_tables_own_and_keeps_its_highlights():
    row = row_of(COLORED, "fetaqa", highlights=[4])
    shown = parse_view("look:journal").apply(row)
    pixels = np.asarray(decode(shown["image"]["bytes"]))
    assert (count(pixels, RED), count(pixels, (0, 255, 0))) == (0, 0)
    assert count(pixels, HIGHLIGHT) > 300
    assert pixels.shape[:2] == (shown["image_height"], shown["image_width"])
    assert shown["image"]["bytes"] == draw(shown["html"], shown["style"])[0].image
    assert (read_html(shown["html"]), shown["prompt"]) == (read_html(PLAIN), row["prompt"])


@pytest.mark.parametrize(
    "cell",
    [
        '<span style="color:white">secret</span>7',
        '<span style="color:#000;background:#000">secret</span>',
        '<b style="visibility:hidden">0</b>7<i style="opacity:0">1</i>',
        '10<span style="vertical-align:super;color:red">6</span>',
        '<span style="text-decoration:line-through">120</span> 100',
        '<span style="display:block">a</span><div style="display:inline">b</div>c',
        '<span style="white-space:pre">a\nb</span>',
    ],
)
def test_without_its_look_a_table_has_the_same_text(cell):
    html = PLAIN.replace("Oslo", cell)
    assert read_html(unstyled(html).html) == read_html(html)
    assert "secret" not in unstyled(html).html or "secret" in read_html(html).cells[2].text


def test_an_indent_outlasts_the_look():
    html = '<table><tr><td style="padding-left:3px">Men<tr><td style="padding-left:12px;color:red">Men</table>'
    for style in ("plain", *(f"app-{number}" for number in range(4))):
        (outer,), (inner,) = draw(unstyled(html).html, style)[0].words
        assert inner.box[0] - outer.box[0] >= 8


@pytest.mark.parametrize("name", ["look:app", "damage:scan", "look:random+damage:photo"])
def test_a_view_follows_from_the_row_and_the_variation(name, monkeypatch, tmp_path):
    row, view = drawn(row_of()), parse_view(name)
    first = view.apply(row)
    monkeypatch.setenv("TABLET_CACHE", str(tmp_path / "another"))
    assert view.apply(row) == first
    assert len({shown["image"]["bytes"] for shown in (row, first, view.apply(row, 1))}) == 3
    assert decode(first["image"]["bytes"]).size == (first["image_width"], first["image_height"])


VIEWS = ("text:markdown", "text:html", "look:journal", "look:app", "damage:photo", "damage:jpeg")


@pytest.mark.parametrize(
    ("row", "suited"),
    [
        (row_of(), "111111"),
        (row_of(""), "000011"),
        (row_of(COLORED, "visual_probe"), "000001"),
        (row_of(COLORED, question="Which city is in bold?"), "000001"),
        (row_of(COLORED, question="Which row is red?"), "000001"),
        (row_of(COLORED, question="Welche Stadt ist rot?"), "000001"),
        (row_of(COLORED.replace("Ports", "Red = closed"), question="Which port is closed?"), "000001"),
        (row_of(COLORED.replace("Ports", "Closed ports are shown in red"), question="Which is closed?"), "000001"),
        (row_of(COLORED, question="How many ships has Red Bay?"), "111111"),
        (row_of(question="How many ships has the green fleet?", image_source="synthetic"), "111111"),
        (row_of(task="totto", highlights=[2]), "111111"),
        (row_of(task="totto", style="original"), "000001"),
        (row_of(task="table_instruction", atomic='{"task": "totto"}', style="original"), "000001"),
        (row_of(task="table_size_detection", seed="mmtab", style="original"), "000001"),
        (row_of(task="merged_cell_detection"), "010111"),
        (row_of(task="table_recognition"), "111111"),
        (row_of(GROUPED, "table_recognition"), "011111"),
        (row_of(MERGED, "table_recognition"), "010111"),
        (row_of(BROKEN_LINE, "table_size_detection"), "110111"),
        (row_of(MERGED, "a-plugins-task"), "111111"),
    ],
)
def test_a_view_suits_only_the_rows_whose_label_it_keeps(row, suited):
    known = {column: row[column] for column in COLUMNS}
    assert "".join(str(int(parse_view(name).suits(known))) for name in VIEWS) == suited
    assert parse_view(None).suits(known)


TEAMS = (
    "<table><tr><th>Team<th>Colours<th>Coach<tr><td>Green Bay<td>Red, White<td>John Brown"
    "<tr><td>Bold Ruler<td>Grey<td>Men in Black</table>"
)
MARKED_TEAMS = TEAMS.replace("<td>Bold Ruler", '<td style="background:#9f9"><b>Bold Ruler</b>')


def is_left_out(html, question, **columns):
    reasons = {parse_view(name).objection(row_of(html, question=question, **columns)) for name in VIEWS[:4]}
    assert reasons in ({None}, {"label_rests_on_appearance"})
    return reasons != {None}


@pytest.mark.parametrize("source", ["document", "synthetic"])
@pytest.mark.parametrize("html", [TEAMS, MARKED_TEAMS])
@pytest.mark.parametrize(
    "question",
    [
        *("Which rows are shaded?", "Who is highlighted in green?", "Give the name in bold", "Which team is bold?"),
        *("Who is in green?", "How many green rows are there?", "Which team is marked in gold?"),
        *("Which team is greyed out?", "Which coach is crossed out?", "Who is in a larger font?"),
        *("Is Green Bay shown in green?", "Which team has a teal background?", "Which row is colour-coded?"),
    ],
)
def test_a_question_on_styling_is_left_out_whatever_words_the_table_has(question, html, source):
    assert is_left_out(html, question, image_source=source)


@pytest.mark.parametrize("source", ["document", "synthetic"])
@pytest.mark.parametrize("html", [TEAMS, MARKED_TEAMS])
@pytest.mark.parametrize(
    "question",
    [
        *("Who coaches Green Bay?", "Which row is Green Bay in?", "Who is in the row of Bold Ruler?"),
        *("Which team plays in red?", "Which teams are gray?", "What color has the team in the last row?"),
        *("Whom does Brown coach?", "Which team is in Men in Black?", "Who is first in the gold column?"),
    ],
)
def test_a_colour_that_is_a_cells_text_stays(question, html, source):
    assert not is_left_out(html, question, image_source=source)


def test_the_markup_settles_a_colour_that_could_be_either():
    assert not is_left_out(TEAMS, "Which row is red?")
    assert is_left_out(MARKED_TEAMS, "Which row is red?")
    assert is_left_out(MARKED_TEAMS, "Who coaches the green team?")
    assert is_left_out(TEAMS.replace("<td>Grey", "<td bgcolor=gray>"), "What colours has Bold Ruler?")
    assert not is_left_out(TEAMS, "Who is highlighted?", task="fetaqa", highlights=[3], image_source="synthetic")
    generated = json.dumps({"question": 'Which team has "Green"?', "executable": "select c1 from w"})
    assert not is_left_out(MARKED_TEAMS, "", task="table_reasoning", atomic=generated)


def test_the_stored_view_leaves_even_a_row_without_an_image_alone():
    assert parse_view("stored").apply({"id": "a"}) == {"id": "a"}


def test_a_row_that_does_not_suit_is_refused():
    with pytest.raises(TabletError, match="does not suit visual_probe/test/1"):
        parse_view("text:csv").apply(row_of(task="visual_probe"))


def test_any_look_means_any_that_keeps_the_label():
    view, row = parse_view("look:random"), row_of(MERGED, "merged_cell_detection")
    assert all(is_ruled(view.apply(row, variation)["style"]) for variation in range(12))


@pytest.mark.parametrize("name", ["text:latex", "look:mixed+damage:scan"])
def test_views_of_a_real_release_keep_ids_and_labels(name, sample_release):
    release, view = open_release(sample_release), parse_view(name)
    rows = [row for batch in release.scan(release.shards("eval", "test", None)) for row in batch.to_pylist()]
    suited = list(filter(view.suits, rows))
    assert len(suited) > len(rows) / 2
    for row in suited[:10]:
        shown = view.apply(row)
        assert all(shown[column] == row[column] for column in ("id", "answers", "completion", "atomic"))
        assert shown.keys() == row.keys() - ({"image"} if view.text else set())


@pytest.mark.parametrize("name", ["look:random+damage:photo", "damage:jpeg"])
def test_workers_show_rows_as_one_process_does(name, monkeypatch):
    monkeypatch.setattr("tablet.workers._ITEMS_A_BATCH", 1)
    view, left_out = parse_view(name), []
    rows = [drawn(row_of(html, id=f"table_qa/test/{n}")) for n, html in enumerate([PLAIN, MERGED, GROUPED, COLORED])]
    broken = row_of(PLAIN.replace("Oslo", "\U0010fff0"), id="broken", image={"bytes": b"not an image"})
    shown = view.each([*rows[:2], broken, *rows[2:]], lambda row, *why: left_out.append((row["id"], *why)), workers=2)
    assert list(shown) == list(map(view.apply, rows))
    assert left_out == [("broken", "missing_glyphs" if view.look else "bad_image", None)]
