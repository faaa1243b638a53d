"""From table HTML to images."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from tablet.render.cache import Drawn, ImageCache
from tablet.render.coding import check_size, decode, image_format, to_png
from tablet.render.complexity import Markup, score
from tablet.render.errors import RenderError
from tablet.render.highlights import highlight_patches
from tablet.render.machine import SET_UP
from tablet.render.page import RGB, Box, Layout, Page, Word
from tablet.render.picture import Bands, Patch, measure
from tablet.render.pixels import Pixels, to_pixels
from tablet.render.roles import cell_roles
from tablet.render.session import with_page
from tablet.render.styles import stylesheet
from tablet.tables import TableError, clean_html, highlight_html, read_html

if TYPE_CHECKING:
    from pandas import DataFrame
    from pandas.io.formats.style import Styler

MAX_CELLS = 150_000
"""More would not fit in an image, and laying them out to learn that would take long."""

Answer = TypeVar("Answer")
Variant = tuple[int, ...]
"""The highlighted cells' indices, in order."""


class DrawnCell(NamedTuple):
    """A cell as the image shows it. `color`, `bold` and `italic` are what all its text shares, footnote marks aside."""

    box: Box
    background: RGB
    color: RGB | None
    """None if the cell has no text, or text in several colours."""
    bold: bool
    italic: bool


@dataclass(frozen=True)
class Rendering:
    image: bytes = field(repr=False)
    width: int
    height: int
    complexity: float
    missing_images: int = 0
    """Embedded images that could not be drawn."""
    boxes: list[Box] = field(default_factory=list, repr=False, hash=False)
    """One for each cell of the table model. A seed's own image has none."""
    _source: tuple[str, str, Variant] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def cells(self) -> list[DrawnCell]:
        """The boxes with their colours and type, which take a second layout on first use."""
        pixels, texts = to_pixels(decode(self.image)), self._ask(Page.describe_texts)
        return [
            DrawnCell(box, _commonest_color(pixels, box), *text) for box, text in zip(self.boxes, texts, strict=True)
        ]

    @cached_property
    def words(self) -> list[list[Word]]:
        """Each cell's words with their boxes, which take a second layout on first use."""
        pixels, cells = to_pixels(decode(self.image)), self._ask(Page.locate_words)
        return [[word for word in words if _has_ink(pixels, word.box)] for words in cells]

    def _ask(self, question: Callable[[Page], list[Answer]]) -> list[Answer]:
        if self._source is None:
            return []
        html, style, variant = self._source

        def ask(page: Page) -> list[Answer]:
            _show(page, highlight_html(html, variant), stylesheet(style))
            return question(page)

        return with_page(ask)

    def _repr_png_(self) -> bytes:
        """What Jupyter displays."""
        return self.image if image_format(self.image) == "png" else to_png(decode(self.image))


def draw(
    html: str | DataFrame | Styler,
    style: str = "wikipedia",
    highlights: Sequence[Sequence[int]] = ((),),
    *,
    webp: bool = False,
) -> list[Rendering]:
    """A PNG of a frame, or of a document's first table, for each set of cell indices to highlight.

    `webp` gives the same pixels in under a third of the bytes, as lossless WebP, unless the image is too long for that.
    """
    css = stylesheet(style)
    variants = [tuple(sorted(set(map(int, indices)))) for indices in highlights]
    try:
        html = html if isinstance(html, str) else _html_of(html)
        html.encode()  # The parser would drop half of a surrogate pair in silence.
        # Only cleaned markup has entries, so markup that has one needs no cleaning.
        if not (variants and (cache := ImageCache(html, style, webp)).has(variants[0])):
            cache = ImageCache(html := clean_html(html), style, webp)
        images = {variant: drawn for variant in set(variants) if (drawn := cache.get(variant))}
        if wanted := sorted(set(variants) - images.keys()):
            for variant, drawn in _draw_variants(html, css, wanted, webp).items():
                cache.put(variant, drawn)
                images[variant] = drawn
    except (TableError, UnicodeEncodeError) as error:
        raise RenderError(str(error), "unreadable_table") from error
    return [_rendering(images[variant], (html, style, variant)) for variant in variants]


def describe_image(image: bytes, html: str) -> Rendering:
    """Measure a seed's own image, which is kept as it is. No browser is needed."""
    pixels = to_pixels(decode(image))
    return Rendering(image, pixels.shape[1], len(pixels), score(Markup(html).components() | measure(pixels)))


def _html_of(frame: DataFrame | Styler) -> str:
    from tablet.tables.sheets import frame_to_html  # It brings the readers of workbooks with it.

    return frame_to_html(frame)


def _draw_variants(html: str, css: str, variants: Sequence[Variant], webp: bool) -> dict[Variant, Drawn]:
    markup = Markup(html)
    if not markup.cell_count:
        raise TableError("The table has no cells.")
    if markup.cell_count > MAX_CELLS:
        raise RenderError(
            f"The table has {markup.cell_count:,} cells; the limit is {MAX_CELLS:,}. Split the table.", "too_large"
        )
    indices = sorted(set().union(*variants))
    if indices and not 0 <= indices[0] <= indices[-1] < len(markup.own_cells):
        highlight_html(html, indices)  # Raises the error that names the cell.

    def finish(layout: Layout, bands: Bands, variant: Variant, patches: Sequence[Patch] = ()) -> Drawn:
        picture = bands.picture(patches, webp)
        complexity = score(markup.components(variant) | picture.components)
        return Drawn(picture.image, picture.width, picture.height, complexity, layout.missing_images, layout.boxes)

    def capture(page: Page, variant: Variant) -> tuple[Layout, Bands]:
        layout = _show(page, highlight_html(html, variant), css)
        return layout, Bands(page.read_rows(layout.width, 0, layout.height))

    def derive(page: Page) -> dict[Variant, Drawn]:
        layout, bands = capture(page, ())
        patches = highlight_patches(page, bands.pixels, indices)
        return {
            variant: finish(layout, bands, variant, [patches[index] for index in variant])
            for variant in variants
            if patches.keys() >= set(variant)
        }

    def draw_all(page: Page) -> dict[Variant, Drawn]:
        derived = derive(page) if len(variants) > 1 else {}
        return {variant: derived.get(variant) or finish(*capture(page, variant), variant) for variant in variants}

    return with_page(draw_all)


def _show(page: Page, html: str, css: str) -> Layout:
    layout = page.show(html, css, cell_roles(read_html(html)) if "[data-role" in css else ())
    check_size(layout.width, layout.height)
    if missing := layout.missing_glyphs:
        names = [f"U+{ord(character):04X} ({unicodedata.name(character, 'no name')})" for character in missing[:8]]
        more = f" and {len(missing) - len(names):,} more" if len(missing) > len(names) else ""
        raise RenderError(
            f"None of the fonts can draw {', '.join(names)}{more}. Run `{SET_UP}`, or add a font to TABLET_FONTS.",
            "missing_glyphs",
        )
    return layout


def _rendering(drawn: Drawn, source: tuple[str, str, Variant]) -> Rendering:
    return Rendering(
        drawn.image, drawn.width, drawn.height, drawn.complexity, drawn.missing_images, drawn.boxes, source
    )


def _has_ink(pixels: Pixels, box: Box) -> bool:
    """Text in the colour of what is behind it has none. The outermost pixels may be a neighbour's."""
    x, y, width, height = box
    inside = pixels[max(y + 1, 0) : y + height - 1, max(x + 1, 0) : x + width - 1]
    return bool(inside.size and (inside != inside[0, 0]).any())


def _commonest_color(pixels: Pixels, box: Box) -> RGB:
    """Read from the image, since a cell's colour may come from its row, its column or something inside it."""
    x, y, width, height = box
    colors, counts = np.unique(pixels[y : y + max(height, 1), x : x + max(width, 1)], return_counts=True)
    red, green, blue = int(colors[counts.argmax()]).to_bytes(3, "little")
    return red, green, blue
