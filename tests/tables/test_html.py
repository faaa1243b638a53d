import pytest
from selectolax.lexbor import LexborHTMLParser

from tablet.tables import NoTableError, TableError, clean_html, highlight_html, read_html, unsure_cells
from tablet.tables.css import style_of
from tablet.tables.html import HIGHLIGHT_CLASS, HIGHLIGHT_COLOR, visible_text
from tablet.tables.web_page import visible_tables


def in_cell(content, style=""):
    return f"<style>{style}</style><table><tr><td>{content}</td></tr></table>"


def cleaned_style(html, selector):
    return style_of(LexborHTMLParser(clean_html(html)).css_first(selector))


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (" a \n b&nbsp;&amp; <b>c</b>d<!-- note -->", "a b & cd"),
        ("a<br>b<p>c</p><ul><li>d<li>e</ul><h3>f</h3>g", "a\nb\nc\nd\ne\nf\ng"),
        ('<div style="display:inline">a</div>b<span style="display:block">c</span>', "ab\nc"),
        ('<pre>a\nb</pre><span style="white-space:pre-line">c\nd</span>', "a\nb\nc\nd"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"),
        ('<span style="DISPLAY : None">k</span><span class="x sortkey">k</span><i hidden>k</i>a', "a"),
        ('<span style="display:none;display:inline">a</span>', "a"),
        ('<span style="display:none!important;display:inline">k</span>a', "a"),
        ('<span style="/* display:none */" title="display:none">a</span>', "a"),
        ('<span style="visibility:hidden">0<b style="visibility:visible">a</b></span>', "a"),
        ('<i style="color:transparent">0</i><i style="font-size:0">0</i><i style="font-size:0.8em">a</i>', "a"),
        ('<span style="opacity:0"><b style="opacity:1">k</b></span>a', "a"),
        ('<span style="position:absolute;left:-9999px">k</span><span class="sr-only">k</span>a', "a"),
        ("\u200ea\u200bb\u00adc\ufeff \u202ad\u202c", "abc d"),
        ("می\u200cرود", "می\u200cرود"),
        ('<img src="flag.png" alt="Norway"><script>k</script><noscript>k</noscript>', ""),
        ("<pre>\n\n\na</pre><plaintext>k", "a"),
        ("10<sup>6</sup> 10<sup>−<b>3</b></sup> H<sub>2</sub>O 42<sup>1,2</sup>", "10⁶ 10⁻³ H₂O 42¹,²"),
        ("5<sup>m</sup> 21<sup>st</sup> M<sup>me</sup> 7<sup>[12]</sup> 8<sup>(1)</sup>", "5ᵐ 21st Mme 7[12] 8(1)"),
        ("<sup>1</sup>5 2<i style='vertical-align:super'>3</i> 4<i style='vertical-align:sub'>5</i>", "¹5 2³ 4₅"),
        ("9<font style='font-size:7pt;position:relative;top:-3pt'>1</font><b style='vertical-align:top'>0</b>", "9¹0"),
        ("$<s>120</s>100 <del>1</del><ins>2</ins>", "$ ~~120~~ 100 ~~1~~ 2"),
        ("<i style='text-decoration:line-through'>12</i> 10", "~~12~~ 10"),
        ("<s>120</s> <s>sold</s>", "~~120~~ sold"),
        ("<font color=FFFFFF>k</font><b style='background:#000'>k</b><b style='font:0/0 a'>k</b>a", "a"),
        ("<b style='background:navy;color:#fff'>a</b><b style='color:#fff;text-shadow:1px 1px #000'>b</b>", "ab"),
        (
            "12<i style='margin-left:8px'>5%</i> <b style='padding:2px 1em'>1</b><b style='float:right'>2</b>",
            "12 5% 1 2",
        ),
        ("1<i style='margin-left:.25em'>234</i><b style='padding:9px 0'>5</b>", "12345"),
        ("(<code style='padding:0 6px'>a</code>), 5<b style='margin:0 6px'>.25</b>", "(a), 5 .25"),
        ("<p style='display:flex;gap:8px'><i>7</i><i>8<b>9</b></i></p><p style='display:flex'><i>1</i>2", "7 89\n12"),
        ("<p style='display:flex;flex-direction:column'><i>Ann</i><i>Ops</i></p>", "Ann\nOps"),
        ("<math><msup><mn>10</mn><mrow><mo>−</mo><mn>3</mn></mrow></msup><mi>m</mi></math>", "10⁻³m"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> <math><msqrt><mn>2</mn></msqrt></math>", "1/2 √2"),
        ("<details><summary>a</summary>b</details>", "a\nb"),
    ],
)
def test_a_cell_has_the_text_that_is_seen(content, text):
    html = in_cell(content)
    assert read_html(html).texts == read_html(clean_html(html)).texts == [[text]]
    assert clean_html(clean_html(html)) == clean_html(html)


def test_visible_text_leaves_its_node_alone():
    cell = LexborHTMLParser(in_cell("<i hidden>k</i>a<style>b{}</style>")).css_first("td")
    assert (visible_text(cell), cell.text()) == ("a", "kab{}")


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("<table><tr hidden><td>k<tr><td>a<td style='display:none'>k<td>b", [["a", "b"]]),
        ("<table><thead style='display:none'><tr><td>k<tbody><tr><td>a", [["a"]]),
        ("<table><tr style='visibility:collapse'><td>k<tr><td style='visibility:hidden'>k<td>a", [["", "a"]]),
        ("<table><tr><td rowspan=2>a<td>b<tr hidden><td>k<tr><td>c", [["a", "b"], ["a", "c"]]),
        ("<table><tr style='font-size:0'><td>k<td style='font-size:9px'>a", [["", "a"]]),
        ("<div hidden><table hidden style='display:none'><tr><td>a", [["a"]]),
        ("<table><tfoot><tr><td>e<tbody><tr><td>b<thead><tr><td>a<thead><tr><td>c<tfoot><tr><td>d", list("abcde")),
        ("<table><thead><tr><td rowspan=5>a<td>b<tbody><tr><td>c<td>d", ["ab", "cd"]),
        ("<table><tr><td rowspan=0>a<td>b<tr><td>c<tr><td>d", ["ab", "ac", "ad"]),
        (
            "<table><tr><td colspan=' 2;'>a<td colspan=''>b<td colspan=0>c<tr><td>d<td colspan=-2>e<td>f<td>g",
            ["aabc", "defg"],
        ),
        ("<style>tr:nth-child(1){display:none}</style><table><tr><td>k<tr><td>a<tr><td>b", ["a", "b"]),
        ("<div id=w><table><tr><td>a<td class=x>k</table></div><style>#w .x{display:none}</style>", ["a"]),
    ],
)
def test_the_grid_is_the_one_shown(html, texts):
    cleaned = clean_html(html)
    assert read_html(cleaned).texts == [list(line) for line in texts]
    assert read_html(html) == read_html(cleaned)
    assert clean_html(cleaned) == cleaned


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("b{display:none}", "a"),
        ("#i{display:inline} td b.x{display:none}", "ab"),
        ("b{display:none!important} #i{display:inline}", "a"),
        (":where(#i){display:inline} b{display:none} :is(b){display:inline}", "ab"),
        ("b:hover, b:visited, b::selection{display:none}", "ab"),
        ("@media print{b{display:none}} @media (max-width:600px){b{display:none}}", "ab"),
        ("@media screen and (min-width:40em){b{display:none}}", "a"),
        (".mw-parser-output b{display:none}", "a"),
        ("b::before{content:'<\\24'} b:after{content:attr(id) '%'}", "a<$bi%"),
    ],
)
def test_stylesheets_decide_what_is_seen(style, text):
    html = in_cell("a<b id=i class=x>b</b>", style)
    assert read_html(html).texts == read_html(clean_html(html)).texts == [[text]]
    assert "<style" not in clean_html(html)


def test_a_table_keeps_the_look_that_its_page_gives_it():
    page = """<html dir=rtl><style>body{--ink:red;font-family:serif;color:white} main td{color:var(--ink);padding:1px}
        </style><main><table><tr><td style="padding:9px">a</table></main>"""
    assert cleaned_style(page, "td") == {"color": "var(--ink)", "padding": "9px"}
    assert cleaned_style(page, "table[dir=rtl]") == {"--ink": "red", "font-family": "serif"}


def test_nothing_active_is_left():
    cleaned = clean_html(
        """<table onclick="run()"><tr><td ONMOUSEOVER=run()><a href=" Java&#9;Script:run()">a</a>
        <a href="data:text/html,run()">b</a><a href="/wiki/Kept">c</a><img src="data:image/png;base64,AA" onerror=run()>
        <iframe src="run()"></iframe><svg><script>run()</script><a xlink:href="javascript:run()"></a></svg>"""
    )
    assert "run()" not in cleaned
    assert "/wiki/Kept" in cleaned
    assert "data:image/png" in cleaned


def test_a_document_gives_each_outer_table_that_has_cells():
    tables = visible_tables("<table><td>a<table><td>b</table></table><table></table><table><td>c</table>")
    assert [read_html(html).texts for html in tables] == [[["a\nb"]], [["c"]]]
    with pytest.raises(NoTableError):
        read_html("<p>a")


def test_cells_that_show_more_than_their_text_are_unsure():
    html = """<table><tr><td><b>a</b><td><img alt=b><td><table><td>c</table><td><ol><li>d</ol><td><ul><li>e</ul>
        <td>\u202ef<tr style="text-transform:uppercase"><td>g"""
    assert unsure_cells(html) == {1, 2, 3, 5, 6}
    assert unsure_cells(in_cell("a")) == frozenset()


@pytest.mark.parametrize(
    "style",
    ["background-color:red !important", "color:red;/* open", "font-family:'open", "box-shadow:inset 0 0 0 99px red"],
)
def test_the_highlight_wins_over_any_inline_style(style):
    html = f'<table><tr><td><table><td>nested</table><td class="own" style="{style}">a</table>'
    marked = highlight_html(clean_html(html), [1])
    (cell,) = LexborHTMLParser(marked).css(f".own.{HIGHLIGHT_CLASS}")
    assert {name: value for name, value in style_of(cell).items() if name != "color"} == {"background": HIGHLIGHT_COLOR}
    assert highlight_html(marked, [1]) == clean_html(marked) == marked


@pytest.mark.parametrize("index", [-1, 1])
def test_only_a_cell_can_be_highlighted(index):
    with pytest.raises(TableError, match="no cell"):
        highlight_html(in_cell("a"), [index])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: in_cell("<div>" * 500_000), "nests elements"),
        (lambda: "<table><tr><td>" * 300, "nests elements"),
        *(
            (lambda tags=tags: f"<table><tr><td>{tags * 300}</table>", "nests elements")
            for tags in ("<DIV>", "<div/>", "<li><dd>", "<rt>", "<span><div></span>", "<ul><li>")
        ),
        (lambda: "<table></table>" + "<tr><div>" * 300, "nests elements"),
        (lambda: in_cell("<b " + " ".join(f"a{n}" for n in range(40_000)) + ">"), "more attributes"),
        (lambda: in_cell("a", "td{a:" + "(" * 5000), "nests brackets"),
        (lambda: "<table><tr>" + "<td colspan=999999999>" * 2000, "positions"),
        (lambda: "<table><tr>" + "<td rowspan=0 colspan=1000>" * 9 + "<tr><td>" * 5000, "positions"),
        (lambda: in_cell("<br>" * 100_000, "a," * 3000 + "b{top:0}"), "selectors"),
    ],
)
def test_input_past_a_limit_is_refused(make, message):
    with pytest.raises(TableError, match=message):
        read_html(make())


def test_tags_left_open_in_every_cell_are_not_deep_nesting():
    assert read_html("<table>" + "<tr><td><font><span>a" * 1000).height == 1000
    assert read_html("<p><table>" + "<tr><td><font><span>a" * 1000).height == 1000


@pytest.mark.parametrize(
    ("holder", "item"),
    [("ul", "<li><b>a"), ("dl", "<dt>a<dd>b"), ("ruby", "a<rp>(<rt>b"), ("svg", "<path/>"), ("div", "<b><p>a</p></b>")],
)
def test_items_that_end_each_other_are_not_deep_nesting(holder, item):
    assert read_html(in_cell(f"<{holder}>{item * 1000}</{holder}>")).height == 1


@pytest.mark.parametrize(
    "page", ["<script>if (i<rows.length) " + "word " * 20_000 + "</script>", "<v:shape><v:imagedata/></v:shape>" * 300]
)
def test_scripts_and_office_markup_pass_the_limits(page):
    assert read_html(page + in_cell("a")).texts == [["a"]]
