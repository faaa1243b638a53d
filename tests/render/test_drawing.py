import base64
import io
import pickle
import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tablet.render import RenderError, describe_image, draw, session
from tablet.render.coding import decode, image_format, portable, to_webp
from tablet.tables import read_html
from tests.render.images import RED, count, draw_one, inside, pixels_of, table


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def data_url(image):
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"


def test_cells_describe_what_was_drawn():
    html = """<table><colgroup><col><col style="background:#ccffcc"></colgroup>
        <tr><th colspan="2">Head</th></tr>
        <tr><td bgcolor="#ffdddd"><b><font color="red">Ann</font></b><sup class="reference"><a>[1]</a></sup></td>
            <td><i>Bo</i> and <a>Cy</a></td></tr>
        <tr><td></td><td style="font-style:italic;color:oklch(0 0 0)">Di</td></tr></table>"""
    rendering = draw_one(html)
    assert [cell[1:] for cell in rendering.cells] == [
        ((234, 236, 240), (32, 33, 34), True, False),
        ((255, 221, 221), RED, True, False),
        ((204, 255, 204), None, False, False),
        ((248, 249, 250), None, False, False),
        ((204, 255, 204), (0, 0, 0), False, True),
    ]
    head, ann, bo, _, _ = (cell.box for cell in rendering.cells)
    assert (head[2], ann[0] + ann[2], head[1] + head[3]) == (ann[2] + bo[2], bo[0], ann[1])
    pixels = pixels_of(rendering)
    assert count(inside(pixels, ann), (255, 221, 221)) == count(pixels, (255, 221, 221))


def test_there_is_a_cell_for_each_of_the_models():
    html = f"<table><tfoot><tr><td>z<tbody><tr><td hidden>x<td>{table('ab')}<td>c</table>"
    assert len(draw_one(html).cells) == len(read_html(html).cells) == 3


def test_sort_keys_are_not_drawn():
    assert draw_one(table(['<span class="sortkey">Zed, Al</span>Al Zed'])).image == draw_one(table(["Al Zed"])).image


def test_a_table_without_a_class_is_a_wikitable():
    html = "<table><tr><th>a<td>b</table>"
    assert draw_one(html).image == draw_one(html.replace("<table", '<table class="wikitable"')).image


def test_an_infobox_is_narrow_and_wraps():
    assert draw_one(table(["Born", "word " * 80], attributes='class="infobox"')).width < 300


@pytest.mark.usefixtures("either_capture")
def test_an_embedded_image_is_drawn_exactly():
    noise = np.random.default_rng(0).integers(0, 256, (300, 40, 3), np.uint8)
    noise[0, 0] = 1, 2, 3
    rendering = draw_one(table([f'<img src="{data_url(encoded(Image.fromarray(noise)))}" loading="lazy">']))
    pixels = pixels_of(rendering)
    ((y, x),) = np.argwhere((pixels == (1, 2, 3)).all(axis=-1))
    assert np.array_equal(pixels[y : y + 300, x : x + 40], noise)
    assert rendering.missing_images == 0


def test_an_animated_image_shows_its_first_frame():
    first, *rest = (Image.new("RGB", (10, 10), color) for color in ("red", "blue", "green"))
    animation = data_url(encoded(first, "GIF", save_all=True, append_images=rest, duration=20, loop=0))
    for number in range(8):
        assert count(pixels_of(draw_one(table([f'<img src="{animation}">', number]))), RED) == 100


@pytest.mark.parametrize(
    "source",
    [
        'src="flag.png"',
        'src="data:image/png;base64,AAAA"',
        "",
        f'src="{data_url(encoded(Image.new("1", (8000, 7000))))}"',
    ],
    ids=["not embedded", "damaged", "absent", "too large"],
)
def test_an_undrawable_image_is_counted_and_leaves_no_icon(source):
    rendering = draw_one(table([f'<img {source} alt="Chile" width="23" height="15">Ana Díaz']))
    assert rendering.missing_images == 1
    assert rendering.image == draw_one(table(["Ana Díaz"])).image


@pytest.mark.parametrize(
    "cell", ['<img alt="{}">', '<a title="{}"><img alt=""></a>', '<img alt="{}"><sup class="reference">[1]</sup>']
)
def test_an_undrawable_image_alone_in_its_cell_shows_its_description(cell):
    assert draw_one(table([cell.format("Gold")])).width < draw_one(table([cell.format("Silver medal")])).width


@pytest.mark.parametrize("text", ["Ελλάδα Київ", "東京 서울", "القاهرة ירושלים", "दिल्ली กรุงเทพ", "🥇 ✓ −"])
def test_the_installed_fonts_cover_common_scripts(text):
    assert draw_one(table([text])).width > 25


def test_control_characters_are_not_drawn():
    assert draw_one(table(["a\x9d\u200bb\x0bc\u2003", "\x01"])).image == draw_one(table(["ab c\u2003", " "])).image


def test_a_soft_hyphen_is_never_shown():
    narrow = 'style="width:40px"'
    assert draw_one(table(["Sub\xaddivisions"], attributes=narrow)).height == draw_one(table(["Subdivisions"])).height


def test_a_word_whose_first_letter_misleads_font_fallback_is_drawn_in_its_own_script():
    """Noto's Grantha font has the Tamil letter that this word starts with, and none of the rest."""
    named = draw_one(table(["<span style=\"font-family:'Liberation Sans','Noto Sans Tamil'\">பீனிக்ஸ்</span>"]))
    assert draw_one(table(["பீனிக்ஸ்"])).image == named.image


@pytest.mark.parametrize("cell", ["é \u0378 東", "<b><i>x\u0378</i></b>", '<img alt="\u0378">', "東" * 500 + "\u0378"])
def test_a_missing_glyph_is_refused_by_name(cell):
    with pytest.raises(RenderError, match=r"can draw U\+0378 \(no name\)\. ") as caught:
        draw(table([cell]))
    assert pickle.loads(pickle.dumps(caught.value)).reason == "missing_glyphs"


def test_a_missing_glyph_that_is_not_shown_does_no_harm():
    assert draw_one(table(['<a title="\u0378">x</a><span style="visibility:hidden">\u0378</span>'])).width > 0


@pytest.mark.parametrize("html", ["", "<p>No table</p>", "<table></table>", table(["\ud800"]), table(["<div>" * 900])])
def test_unreadable_input_is_an_error_of_that_table(html):
    with pytest.raises(RenderError) as caught:
        draw(html)
    assert caught.value.reason == "unreadable_table"


def test_real_tables_in_other_scripts_have_all_their_glyphs(real_seeds):
    tables = (path.read_text("utf-8") for path in real_seeds.glob("wikitq/csv/*/*.html"))
    texts = {text for html in tables for text in re.findall(">([^<>]*[\u0300-\u1fff\u2100-\U0010ffff][^<>]*)<", html)}
    assert len(texts) > 1000
    assert draw_one(table([" ".join(f"<span>{text}</span>" for text in sorted(texts))])).height > 100


def test_bytes_do_not_depend_on_what_was_drawn_before(real_seeds, monkeypatch, tmp_path):
    paths = random.Random(0).sample(sorted(real_seeds.glob("wikitq/csv/*/*.html")), 12)
    tables = [path.read_text("utf-8") for path in [*paths, real_seeds / "wikitq/csv/202-csv/216.html"]]
    forward = [draw_one(html) for html in tables]
    session.close_page()
    monkeypatch.setenv("TABLET_CACHE", str(tmp_path / "another"))
    assert [draw_one(html) for html in reversed(tables)] == forward[::-1]


def test_a_seeds_own_image_is_kept_and_measured(shown):
    image = encoded(Image.new("RGB", (30, 20), "white"), "JPEG")
    rendering = describe_image(image, table("ab"))
    assert (rendering.image, rendering.width, rendering.height, rendering.complexity) == (image, 30, 20, 0.002)
    assert rendering.cells == shown == []


def test_transparency_in_a_seeds_image_counts_as_white():
    assert describe_image(encoded(Image.new("RGBA", (9, 9), (255, 0, 0, 0))), "").complexity == pytest.approx(
        0.12 / 8.1, abs=1e-6
    )


@pytest.mark.parametrize("image", [b"", b"not an image", encoded(Image.effect_noise((50, 50), 9))[:200]])
def test_a_damaged_image_is_refused(image):
    with pytest.raises(RenderError, match="damaged"):
        describe_image(image, table("a"))


def test_webp_has_the_same_pixels_and_measures_in_fewer_bytes():
    html, variants = table(*[[f"Row {number}", number * 37] for number in range(40)]), [[], [3], [0, 70]]
    for png, webp in zip(draw(html, highlights=variants), draw(html, highlights=variants, webp=True), strict=True):
        assert [image_format(image) for image in (webp.image, portable(webp.image))] == ["webp", "png"]
        assert len({decode(image).tobytes() for image in (png.image, webp.image, portable(webp.image))}) == 1
        assert replace(webp, image=png.image) == png
        assert len(webp.image) < len(png.image) / 2


@pytest.mark.parametrize("size", [(1, 1), (301, 77), (2100, 1000)])
def test_any_pixels_survive_webp_and_the_way_back_to_png(size):
    rng = np.random.default_rng(0)
    pixels = np.tile(rng.integers(0, 256, (50, 50, 3), np.uint8), (20, 42, 1))[: size[1], : size[0]]
    png = portable(to_webp(Image.fromarray(pixels)))
    assert image_format(png) == "png"
    assert np.array_equal(decode(png), pixels)


def test_an_image_too_long_for_webp_is_png():
    (rendering,) = draw(table(['<div style="height:16400px"></div>']), webp=True)
    assert image_format(rendering.image) == "png"


@pytest.mark.parametrize("webp", [False, True])
def test_a_notebook_displays_a_png(webp):
    assert image_format(draw(table("ab"), webp=webp)[0]._repr_png_()) == "png"


def test_frames_and_stylers_are_drawn():
    frame = pd.DataFrame({"City": ["Oslo", "<b>Lima</b>"], "Metres": [23, 154]})
    assert {"City", "<b>Lima</b>", "154"} <= {word.text for words in draw_one(frame).words for word in words}
    assert draw_one(frame.style.highlight_max("Metres", color="red")).cells[-1].background == RED


def test_a_saved_pages_own_list_dots_are_drawn_once():
    styles = '<style>.hlist li{display:inline}.hlist li:not(:last-child)::after{content:" · ";font-weight:bold}</style>'
    html = table(['<div class="hlist"><ul><li>Oak</li><li>Elm</li><li>Ash</li></ul></div>'])
    assert draw_one(styles + html).width == pytest.approx(draw_one(html).width, abs=1)


def test_a_workbook_gets_none_of_wikipedias_look_and_its_own_rules_win():
    html = '<table class="workbook"><tr><th>a<th>b<tr><td>c<td style="border:1px solid red">d</table>'
    rendering = draw_one(html)
    assert {cell[1:4] for cell in rendering.cells} == {((255, 255, 255), (0, 0, 0), False)}
    _, _, width, height = rendering.boxes[-1]
    assert count(pixels_of(rendering), RED) >= 2 * (width + height) - 4
