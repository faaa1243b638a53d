"""A user's page gives the text that its reader sees, and nothing else."""

import base64
import io
import random
import re
from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from tablet.render import draw
from tablet.render.browser import Browser
from tablet.render.machine import browser_path
from tablet.tables import TableError, clean_html, read_html, unsure_cells
from tablet.tables.files import read_table_file
from tablet.tables.web_page import visible_tables

BOX = "display:inline-block;"
HIDING = [
    *("display:none", "visibility:hidden", "opacity:0", "opacity:2%", "filter:opacity(0)", "color:transparent"),
    *("color:#fff", "color:#FDFDFD", "color:rgb(0 0 0/1%)", "color:hsl(0,0%,100%)", "color:oklch(1 0 0)"),
    *("background:#000", "background:currentColor", "color:red;background:linear-gradient(red,red)"),
    *("--x:white;color:var(--x)", "color:var(--none,#fff)", "-webkit-text-fill-color:#fff"),
    *("color:color-mix(in srgb,black 2%,transparent)", "background:#000;background:-moz-linear-gradient(red,red)"),
    *("box-shadow:inset 0 0 0 99px #000", "font-size:0", "font-size:.1px", "font:0/0 a", "font-size:calc(0px)"),
    *("position:absolute;left:-9999px", "position:relative;top:-999em", "position:fixed;right:200vw"),
    *("position:absolute;clip:rect(0,0,0,0)", "clip-path:inset(100%)", "clip-path:circle(0)"),
    *("clip-path:polygon(0 0,0 0,0 0)", "mask:linear-gradient(transparent,transparent)", "mix-blend-mode:screen"),
    *(f"{BOX}margin-left:-9999px", f"{BOX}text-indent:-9999px", f"{BOX}content-visibility:hidden"),
    *(f"{BOX}width:0;overflow:hidden", f"{BOX}max-height:0;overflow:clip", f"{BOX}line-height:0;overflow:hidden"),
    *(f"{BOX}width:50px;text-indent:100%;white-space:nowrap;overflow:hidden", f"{BOX}transform:scale(0)"),
    *(f"{BOX}scale:1 0", f"{BOX}transform:rotateY(90deg)", f"{BOX}translate:-9999px", "filter:blur(12px)"),
    *("-webkit-filter:blur(12px)", "-webkit-clip-path:inset(100%)", f"{BOX}max-block-size:0;overflow:hidden"),
    *("-webkit-text-security:disc", "text-decoration:line-through 2em", "color:transparent;text-shadow:0 0 20px #000"),
]
HARMLESS = [
    *("color:#c00", "color:#999", "background:#ffd", "color:#fff;background:navy", "color:#000;background:#fff"),
    *("opacity:.7", "font-size:14px", "font:bold 15px monospace", "visibility:visible", "position:relative;left:2px"),
    *("overflow:hidden", "text-indent:1em", "clip-path:inset(0 round 3px)", "color:#fff;text-shadow:1px 1px #000"),
    *(f"{BOX}transform:rotate(-3deg)", "color:oklch(.5 .2 260)", "color:lab(30 40 -20)", "text-decoration:underline"),
]
COMPUTED = [
    *(f"font-size:{size}" for size in ("calc(0px)", "calc(1em - 16px)", "calc(20px*0)", "clamp(0px,1px,20px)", "1q")),
    *("font:calc(8px - 8px) a", "font-size:round(down,15px,16px)", "font-size:clamp(1rem,2vw,20px)"),
    *(f"opacity:{share}" for share in ("calc(0)", "calc(1 - 1)", "calc((3 - 1)/200)", "sin(0)", "max(0,2 - 1)")),
    *("color:rgb(0 0 0/calc(1 - 1))", "color:hsl(0 0% calc(50%*2))", "color:rgb(calc(9*9) 0 0)", "zoom:calc(1/99)"),
    *(f"color:rgb(from black {rest})" for rest in ("r g b / 0", "r g b / 90%", "255 255 255", "r g b / calc(alpha*0)")),
    *("color:oklch(from navy l c h)", "color:hsl(from navy h s 100%)"),
    *(f"position:relative;left:{far}" for far in ("calc(-9999px)", "calc(0px - 9999px)", "calc(99px*-99)", "-200dvw")),
    *("position:relative;left:calc(-1px*infinity)", "position:relative;left:calc(300px - 299px)"),
    *(f"{BOX}margin-left:calc(1px - 999em)", f"{BOX}margin-left:env(safe-area-inset-left)"),
    *(f"{BOX}overflow:hidden;width:{width}" for width in ("calc(50px - 50px)", "mod(9px,9px)", "calc(100% - 1px)")),
    *(f"{BOX}transform:{step}" for step in ("skew(90deg)", "skewY(-.25turn)", "skew(45deg,45deg)", "skewX(-12deg)")),
    *(f"{BOX}transform:rotate{turn}" for turn in ("X(90deg)", "Y(100grad)", "X(calc(45deg*2))", "3d(1,1,0,90deg)")),
    *(f"{BOX}transform:{step}" for step in ("rotateX(45deg) rotateX(45deg)", "rotateY(80deg) rotateY(-80deg)")),
    *(f"{BOX}transform:{step}" for step in ("matrix(1,1,1,1,0,0)", "matrix3d(0,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1)")),
    *(f"{BOX}transform:{step}" for step in ("scale(calc(1 - 1))", "scale(90%)", "translateX(-9000%)", "scaleZ(.1)")),
    *(f"{BOX}transform:perspective(1px) translateZ({depth})" for depth in ("0", "5px")),
    *(f"{BOX}rotate:{turn}" for turn in ("1 0 0 90deg", "90deg y", "x 20deg", "180deg;transform-origin:-999px 0")),
    *(f"{BOX}transform:rotateY(180deg);backface-visibility:{back}" for back in ("hidden", "visible")),
    *(f"color:#444;filter:{steps}" for steps in ("brightness(99)", "brightness(2) brightness(2)", "brightness(1.2)")),
    *(f"color:#999;filter:{steps}" for steps in ("contrast(99)", "contrast(0)", "contrast(0) brightness(2)")),
    *(f"background:#fff;filter:{steps}" for steps in ("contrast(0)", "brightness(0)", "invert(.5)", "invert(1)")),
    *("filter:brightness(99)", "filter:brightness(0) invert(1)", "filter:opacity(calc(1 - 1))", "filter:sepia(1)"),
    *("color:#000;background:#666;filter:contrast(9)", "color:red;background:#004c00;filter:grayscale(1)"),
]
PLACES = ("div", "tr", "td", "span", "b")
BAND = 44


def random_case(rng, number):
    """A stylesheet, and a table in a page, with `@` for its text."""
    styles = dict.fromkeys(PLACES, "")
    for place in rng.sample(PLACES, rng.randint(1, 3)):
        style = rng.choice(HIDING if rng.random() < 0.45 else HARMLESS)
        # Rows and cells are always laid out as a grid.
        styles[place] = "" if place in ("tr", "td") and ("display:i" in style or "position" in style) else style
    sheet, attributes = "", {}
    for place, style in styles.items():
        selector = f"#c{number} {place}"
        rule = rng.choice(
            ["", "{0}{{{1}}}", "@media screen{{{0}{{{1}}}}}", "@supports(color:red){{body{{& {0}{{{1}}}}}}}"]
        )
        sheet += rule.format(selector, style)
        attributes[place] = "" if rule else f' style="{style}"'
    table = "<div{div}><table><tr{tr}><td{td}><span{span}><b{b}>@</b></span></table></div>".format(**attributes)
    return sheet, f'<section id=c{number} style="height:{BAND}px;font:16px monospace;background:#fff">{table}</section>'


@pytest.fixture(scope="module")
def painted():
    """The pixels of a whole page, as it is, in a browser of its own."""
    browser = Browser(browser_path(), sandbox=False)
    browser.open_tab()
    browser.call("Emulation.setDeviceMetricsOverride", width=1280, height=720, deviceScaleFactor=1, mobile=False)

    def paint(page):
        frame = browser.call("Page.getFrameTree")["frameTree"]["frame"]["id"]
        browser.call("Page.setDocumentContent", frameId=frame, html=f"<!doctype html><body style=margin:0>{page}")
        clip = {"x": 0, "y": 0, "width": 200, "height": page.count("<section") * BAND, "scale": 1}
        shot = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(shot))).convert("RGB"), int)

    yield paint
    browser.close()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_text_is_kept_exactly_if_a_browser_paints_it(painted, seed):
    rng = random.Random(seed)
    cases = [random_case(rng, number) for number in range(150)]

    def page(word):
        return f"<style>{''.join(sheet for sheet, _ in cases)}</style>" + "".join(
            c.replace("@", word) for _, c in cases
        )

    changes = abs(painted(page("HMWH")) - painted(page("oil."))).max(axis=2).reshape(len(cases), -1)
    plain, absent = (changes > 60).sum(axis=1) > 40, (changes > 20).sum(axis=1) == 0
    kept = ["HMWH" in (table or "") for table in visible_tables(page("HMWH"))]
    # Faint text and slivers of letters are neither.
    judged = [
        (case, shown, has) for case, shown, gone, has in zip(cases, plain, absent, kept, strict=True) if shown or gone
    ]
    assert [case for case, shown, has in judged if shown != has] == []
    assert 40 < sum(shown for _, shown, _ in judged) < len(judged) - 40


def test_sums_transforms_and_filters_are_worked_out_as_a_browser_does(painted):
    section = '<section style="height:{}px;font:16px monospace"><table><td><span style="{}"><b>@</b></table></section>'
    page = "".join(section.format(BAND, style) for style in COMPUTED)
    changes = abs(painted(page.replace("@", "HMWH")) - painted(page.replace("@", "oil."))).max(axis=2)
    shown = (changes.reshape(len(COMPUTED), -1) > 60).sum(axis=1) > 40
    kept = ["HMWH" in table for table in visible_tables(page.replace("@", "HMWH"))]
    assert [style for style, seen, has in zip(COMPUTED, shown, kept, strict=True) if seen != has] == []


@pytest.mark.parametrize(
    "style",
    [
        "margin:0 calc(50% - 50vw)",
        "position:absolute;left:calc(50% - 400px)",
        "width:calc(100% - 20px);overflow:hidden",
        "transform:translate3d(-50%,0,0) scale(.9);zoom:.9",
        "filter:invert(1) hue-rotate(180deg);background:#fff",
        "border-radius:calc(infinity*1px);width:round(90%,1px)",
    ],
)
def test_a_usual_layout_hides_nothing(style):
    table = read_html(only(f"<div style='{style}'><table><caption>a</caption><td><p style='{style}'>b c d</table>"))
    assert (table.caption, table.texts) == ("a", [["b c d"]])


def only(html):
    (table,) = visible_tables(html)
    assert clean_html(table) == table
    return table


@pytest.mark.parametrize(
    "content",
    [
        "<!-- SECRET --><?php SECRET ?><![CDATA[SECRET]]>",
        '<a href="https://x.example/?t=SECRET" title=SECRET name=SECRET class=SECRET id=SECRET data-x=SECRET></a>',
        "<input type=hidden value=SECRET><input type=checkbox value=SECRET><input type=range value=SECRET>",
        '<img src="SECRET.png" alt=SECRET srcset="SECRET 2x"><picture><source srcset=SECRET></picture>',
        "<img src='data:image/svg+xml,<svg>SECRET</svg>'>",
        "<svg><title>SECRET</title><desc>SECRET</desc>SECRET<text x=-99>SECRET</text><path d='M0 0' id=SECRET /></svg>",
        "<math><semantics><mrow></mrow><annotation>SECRET</annotation></semantics><mphantom>SECRET</mphantom></math>",
        "<details><summary></summary>SECRET</details><canvas>SECRET</canvas><meter>SECRET</meter>",
        "<select><option>SECRET<option selected></select><textarea hidden>SECRET</textarea>",
        "<i style=\"--x:'SECRET';content:'SECRET';background:url(SECRET.png);color:red/*SECRET*/;mso-x:SECRET\"></i>",
        "<i style='font:9pt SECRET;font-family:SECRET,Arial;color:SECRET;width:1SECRET;top:#SECRET'></i>",
        "<font face=SECRET color=SECRET></font><button value=SECRET></button>",
        "<x-secret aria-label=SECRET align=SECRET lang=SECRET_1></x-secret>",
        "<font color=white>SECRET</font><i style='color:#fff'><a name=x>SECRET</a></i>",
        "<i style='background:#0645ad'><a href=x>SECRET</a></i><mark style='color:yellow'>SECRET</mark>",
        "<i style='font-size:3px'><i style='font-size:90%'>SECRET</i></i><i style='zoom:.1'>SECRET</i>",
        "<i style='font-size:0;clip-path:inset(0 round 3px)'><b style='font-size:14px'>SECRET</b></i>",
        "<i style='position:absolute;left:-100%'>SECRET</i><i style='position:fixed;top:100vh'>SECRET</i>",
        "<math><semantics><mrow></mrow><mi>SECRET</mi></semantics></math><i style='display:table-column'>SECRET</i>",
        "<i style='opacity:.3'><i style='opacity:.3'>SECRET</i></i>",
        "<i style='zoom:.1'><b style='font-size:16px'>SECRET</b></i>",
        "<div style='transform:rotateX(65deg)'><p style='transform:rotateX(65deg)'>SECRET</p></div>",
        "<i style='filter:brightness(3)'><i style='filter:brightness(3)'><b style='color:#222'>SECRET</b></i></i>",
        f"<i style='opacity:calc({'(' * 40}0{')' * 40})'>SECRET</i><i style='opacity:calc(0/0)'>SECRET</i>",
        "".join(chr(0xE0000 + ord(letter)) for letter in "SECRET"),
    ],
)
def test_nothing_unseen_is_published(content):
    table = only(f"<table summary=SECRET><tr><td>{content}<td>shown</table>")
    assert not re.search("secret|[\U000e0000-\U000e007f]", table, re.IGNORECASE)
    assert read_html(table).texts == [["", "shown"]]


@pytest.mark.parametrize(
    ("page", "texts"),
    [
        ("<table><col><col style='visibility:collapse'><tr><td>a<td>SECRET<td>b<tr><td colspan=2>c<td>d", ["ab", "cd"]),
        ("<table><thead style='position:absolute;top:-9999px'><th>SECRET<tbody><td>a", ["a"]),
        ("<table><td style='display:block;height:0;overflow:hidden'>SECRET<td>a", ["a"]),
        ("<table><tr style='clip-path:inset(50%)'><!--SECRET--><td>SECRET<tr><td>a", [[""], "a"]),
        ("<body style='background:#111;color:#eee'><table style='background:none'><caption>b<tr><td>a", ["a"]),
        ("<table style='table-layout:fixed;width:9em'><col width=0><td style='overflow:clip'>SECRET<td>a", [["", "a"]]),
        ("<style>th::first-line{color:#fff}</style><table><th>SECRET<td style='color:FFFFFF'>SECRET", [["", ""]]),
        ("<table><td><i style='filter:invert()'>SECRET</i><td>a", [["", "a"]]),
        ("<table><col bgcolor=black><col><tr><td>SECRET<td>a", [["", "a"]]),
        ("<table class=wikitable><tr bgcolor=000000><th>SECRET<th style='color:#fff'>a", [["", "a"]]),
        ("<body bgcolor=black text=white><table><tr><td>a<td><font color=#000>SECRET", [["a", ""]]),
        ("<table style='background:#000;color:#fff'><caption>SECRET</caption><tr><td>a", ["a"]),
        ("<table><tr><td style='text-indent:-999em'>SECRET<td>a", [["", "a"]]),
        ("<table><td><p style='height:1.2em;overflow:hidden'>a<br>SECRET</p>", [["a\n…"]]),
        ("<table><td style='max-width:40px;overflow:hidden;white-space:nowrap'>Annabel SECRET", [["Annabel …"]]),
        ("<table><td><input value=5><td><select><option>SECRET<option selected>b</select>", ["5b"]),
        ("<table><td><input type=password value=SECRET>", [["••••••"]]),
        (
            "<link rel=stylesheet href=//x.example/a.css><table><td class=d-none>SECRET<td class='hidden md:block'>a",
            ["a"],
        ),
        (
            "<style>td{display:none}@layer{#a{display:block}}#b{display:block}</style><table><td id=a>SECRET<td id=b>a",
            ["a"],
        ),
    ],
)
def test_a_table_has_what_its_page_shows(page, texts):
    table = only(page)
    assert "SECRET" not in table
    assert read_html(table).texts == [list(line) for line in texts]


@pytest.mark.parametrize(
    "content",
    [
        "<span style='background:#000;color:#000'>SECRET name</span>",
        "<span style='filter:blur(5px)'>SECRET name</span>",
        "<span class=covered>SECRET name</span>",
        "<p style='position:relative'>SECRET name<i style='position:absolute;inset:0;background:#000'></i></p>",
    ],
)
def test_a_redaction_still_looks_like_one(content):
    sheet = ".covered{position:relative}.covered::after{content:'';position:absolute;inset:0;background:black}"
    table = only(f"<style>{sheet}</style><table><tr><td>{content}<td>a</table>")
    assert "SECRET" not in table
    assert (read_html(table).texts, unsure_cells(table)) == ([["", "a"]], {0})
    (rendering,) = draw(table)
    x, y, width, height = rendering.cells[0].box
    cell = np.asarray(Image.open(io.BytesIO(rendering.image)).convert("L"))[y : y + height, x : x + width]
    assert (cell[height // 2] < 40).sum() > 50


@pytest.mark.parametrize(
    "sheet",
    [
        "table { i { display: none } }",
        ":where(table) i { display: none }",
        "@scope (table) { i { display: none } }",
        "i:not(:focus-within, :target) { display: none }",
        "@media not all and (max-width: 600px) { i { display: none } } @media not screen { b { display: none } }",
        "@media (600px <= width) { i { display: none } } @media (1px <= width <= 600px) { b { display: none } }",
        "i { animation: out 1s forwards } @keyframes out { to { opacity: 0 } }",
        "i { display: none } tr { opacity: 0; animation: in 1s both } @keyframes in { 100% { opacity: 1 } }",
        "i { display: none } b::after { content: '' / 'SECRET' }",
        "i { display: none } table { position: absolute; left: 50%; margin-left: -400px }",
    ],
)
def test_rules_apply_as_on_a_desktop_at_rest(sheet):
    table = only(f"<style>{sheet}</style><table><td><b>a</b><i>SECRET</i></table>")
    assert "SECRET" not in table
    assert read_html(table).texts == [["a"]]


@pytest.mark.parametrize("start", ["https://x.example/a/long/way/down/", "一二三四五六七八九十"])
def test_text_without_spaces_is_cut_at_the_edge_too(start):
    table = only(f"<table><td><div style='width:60px;overflow:hidden;white-space:nowrap'>{start}SECRET</div></table>")
    assert "SECRET" not in table
    assert read_html(table).cells[0].text.startswith(start[:4])


@pytest.mark.parametrize(
    ("page", "refused"),
    [
        ("<h1>Pay</h1>{}<div style='{};background:#000'></div>", True),
        ("<h1>Pay</h1><div style='position:relative'>{}<p style='{};background:#fff'>REDACTED</p></div>", True),
        ("<h1>Pay</h1>{}<div style='{};background:gold'></div>", False),
        ("{}<div style='{};background:#000'>Menu</div>", False),
        ("{}<div hidden><div style='{};background:#000'></div></div>", False),
        ("{}<nav style='position:relative'><div style='{};background:#000'></div></nav>", False),
    ],
)
def test_a_redaction_from_outside_the_table_is_refused(page, refused):
    html = page.format("<table><td>a</table>", "position:absolute;top:30px;left:9px;width:80px;height:20px")
    with pytest.raises(TableError, match="laid over a table") if refused else nullcontext():
        assert read_html(only(html)).texts == [["a"]]


def test_a_gauge_keeps_only_how_full_it_is():
    assert '<meter value="0.75">' in only("<table><td><meter min=100 value=91234 max=121000></meter></table>")


def test_a_badge_in_a_corner_hides_nothing():
    badge = "<i style='position:absolute;right:0;background:gold'>new</i>"
    assert read_html(only(f"<table><td style='position:relative'>7 {badge}</table>")).texts == [["7 new"]]


@pytest.mark.parametrize(
    ("name", "page"),
    [("p.html", "<table><td><img src='{}' alt=SECRET><td><img src='{}'>"), ("p.md", "|![SECRET]({})|![]({})|\n|-|-|")],
)
def test_pictures_in_the_folder_of_a_page_are_embedded(tmp_path, name, page):
    (tmp_path / "site" / "my icons").mkdir(parents=True)
    for path in ("site/my icons/SECRET.png", "private.png"):
        Image.new("RGB", (9, 9), "green").save(tmp_path / path)
    (tmp_path / "site" / name).write_text(page.format("my%20icons/SECRET.png?v=1", "../private.png"))
    (table,) = read_table_file(tmp_path / "site" / name).values()
    (source,) = re.findall('base64,([^"]+)', table)
    assert "SECRET" not in table
    assert Image.open(io.BytesIO(base64.b64decode(source))).getpixel((4, 4)) == (0, 128, 0, 255)


@pytest.mark.parametrize(
    ("text", "caption", "cells"),
    [
        ("---\ntitle: a\nowner: SECRET\n---\n\n|a|b|\n|-|-|", None, "a b"),
        ("## Sales {#SECRET}\n\n|a|b|\n|-|-|\n{: .SECRET}", "Sales", "a b"),
        ("|[a](file:///home/SECRET.txt)|[b](data:,SECRET)|\n|-|-|\n[//]: # (SECRET)", None, "a b"),
        ("|a|b|\n|-|-|\n<!-- |SECRET|1| -->\n|c|d|\n<!--\n|SECRET|2|\n-->\ne | f", None, "a b c d e f"),
        ("|a|5[^SECRET]|\n|-|-|\n\n[^SECRET]: Estimate", None, "a 5[1]"),
        ("Prose <style>i{display:none}</style>\n\n|a<i>SECRET</i>|b|\n|-|-|", None, "a b"),
    ],
)
def test_markdown_keeps_its_own_asides_out(tmp_path, text, caption, cells):
    (tmp_path / "t.md").write_text(text)
    (table,) = read_table_file(tmp_path / "t.md").values()
    assert "SECRET" not in table
    assert (read_html(table).caption, [cell.text for cell in read_html(table).cells]) == (caption, cells.split())


def test_a_bar_behind_a_figure_hides_nothing():
    bar = "<i style='position:absolute;width:60%;height:100%;background:teal'></i><b style='position:relative'>7</b>"
    assert read_html(only(f"<table><td style='position:relative'>{bar}</table>")).texts == [["7"]]


def test_hidden_tables_are_left_out_with_a_notice_and_keep_their_numbers(tmp_path, caplog):
    around = [
        "<div hidden>{}</div>",
        "{}",
        "<details>{}</details>",
        "<div style='height:0;overflow:clip'>{}</div>",
        "{}",
    ]
    page = "".join(part.format("<table><td>a</table>") for part in around)
    (tmp_path / "p.html").write_text(page)
    assert list(read_table_file(tmp_path / "p.html")) == ["p-2", "p-5"]
    assert "3 table(s) that the page hides" in caplog.text


def test_stylesheets_beside_a_page_are_applied(tmp_path):
    (tmp_path / "p_files").mkdir()
    (tmp_path / "p_files" / "a b.css").write_text("@import 'more.css'; td > i { color: red }")
    (tmp_path / "p_files" / "more.css").write_text("td > b { display: none }")
    (tmp_path / "p.html").write_text("<link rel=stylesheet href='p_files/a%20b.css?v=2'><table><td><i>a</i><b>k</b>")
    (table,) = read_table_file(tmp_path / "p.html").values()
    assert '<td><i style="color:red">a</i></td>' in table


def test_an_embedded_picture_keeps_only_the_pixels_that_show():
    picture, notes, coded = Image.new("RGBA", (400, 400), (1, 2, 3, 0)), PngImagePlugin.PngInfo(), io.BytesIO()
    picture.paste((255, 0, 0, 255), (0, 0, 200, 400))
    notes.add_text("Author", "SECRET")
    picture.save(coded, "PNG", pnginfo=notes)
    source = base64.b64encode(coded.getvalue() + b"SECRET").decode()
    table = only(f"<table><td><img width=10 alt=SECRET src='data:image/png;name=SECRET;base64,{source}'></table>")
    kept = base64.b64decode(re.search('base64,([^"]+)', table)[1])
    assert "SECRET" not in table
    assert b"SECRET" not in kept
    shown = Image.open(io.BytesIO(kept))
    assert (shown.size, shown.getpixel((2, 2)), shown.getpixel((18, 2))) == ((20, 20), (255, 0, 0, 255), (0, 0, 0, 0))


def test_markdown_hides_what_its_html_hides(tmp_path):
    row = "| 10<sup>6</sup><!-- SECRET --> | [a](//SECRET 'SECRET')<span style='color:#fff'>SECRET</span> List<T> |"
    hidden = "<details>\n\n| SECRET |\n|---|\n\n</details>\n\n<!--\n| SECRET |\n|---|\n-->"
    (tmp_path / "t.md").write_text(f"| n | <span hidden>SECRET</span>m |\n|---|---|\n{row}\n\n{hidden}\n")
    (table,) = read_table_file(tmp_path / "t.md").values()
    assert "SECRET" not in table
    assert read_html(table).texts == [["n", "m"], ["10⁶", "a List<T>"]]


def test_a_saved_list_has_its_dots_once():
    sheet = '.hlist li{display:inline}.hlist li::after{content:" · "}.hlist li:last-child::after{content:none}'
    items = "<table><td><div class={}><ul style='margin:0;padding:0'><li>Oak</li><li>Elm</li></ul></div></table>"
    saved = only(f"<style>{sheet}</style>{items.format('hlist')}")
    plain = only(f"<style>{sheet.replace('hlist', 'other')}</style>{items.format('other')}")
    assert read_html(saved).texts == [["Oak · Elm"]]
    assert draw(saved)[0].width == draw(plain)[0].width


@pytest.mark.parametrize(
    ("layout", "cell"),
    [
        ("", "<td style='max-width:60px;overflow:hidden;white-space:nowrap'>{}"),
        ("table-layout:fixed;width:120px", "<td style='overflow-x:clip;white-space:nowrap'>{}"),
        ("", "<td><div style='width:60px;max-height:20px;overflow-y:scroll'>{}</div>"),
    ],
)
def test_text_that_its_page_clips_does_not_run_into_other_cells(layout, cell):
    crowded, empty = cell.format("Wwww Mmmm " * 8), "<td style='width:60px;height:40px'>"
    table = only(f"<table style='{layout}'><tr>{crowded}{empty}<tr>{empty}{empty}</table>")
    (rendering,) = draw(table)
    for x, y, width, height in (cell.box for cell in rendering.cells[1:]):
        inside = Image.open(io.BytesIO(rendering.image)).crop((x + 2, y + 2, x + width - 2, y + height - 2))
        assert len(inside.getcolors(width * height)) == 1
    assert not unsure_cells(table)


FLAT = "<thead><tr><th><p style='height:0;overflow:hidden'>Name</p><th><p style='height:0;overflow:hidden'>Pay</thead>"


@pytest.mark.parametrize(
    ("between", "start", "heights"),
    [
        ("\n<!-- body -->", "", [2]),
        ("", FLAT, [2]),
        ("<h2>Others</h2>", "", [1, 1]),
        ("", "<tr><th>Town<th>Size", [1, 2]),
        ("", "<tr><td>a<td>b<td>c", [1, 2]),
        ("<div hidden>", "", [1]),
        ("<div style='background:#cde'>", "", [1, 1]),
    ],
)
def test_a_header_in_a_table_of_its_own_joins_the_rows_below(between, start, heights):
    head = "<div><table><thead><tr><th>Name<th>Pay</table></div>"
    page = f"{head}{between}<div><table>{start}<tr><td>Ann<td>3</table></div>"
    tables = [read_html(html) for html in visible_tables(page) if html]
    assert [table.height for table in tables] == heights
    assert tables[0].texts == [["Name", "Pay"], ["Ann", "3"]][: heights[0]]
