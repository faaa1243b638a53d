"""Pictures of tables: their pixels, upright, and nothing else that the file holds."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import pypdfium2
from PIL import Image, ImageOps

from tablet.tables.model import TableError

MAX_PICTURE_PIXELS = 60_000_000
PDF_DPI = 150

Crop = tuple[float, ...]
"""Left, top, right and bottom, from the top left of the upright page: points in a PDF, else pixels."""

_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "GIF", "BMP")
_PDF_POINTS_AN_INCH = 72
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_JPEG_SCAN, _JPEG_END, _JPEG_COMMENT, _JPEG_ADOBE = 0xDA, 0xD9, 0xFE, 0xEE


def page_count(data: bytes) -> int:
    """More than 1 only for a PDF or a TIFF file."""
    if _is_pdf(data):
        with _pdf(data) as document:
            return len(document)
    with _picture(data) as picture:
        return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1


def read_picture(data: bytes, page: int = 1, crop: Crop = ()) -> bytes:
    """A page, counted from 1, as a PNG. A JPEG that needs no turning or cutting stays one, and is not coded again."""
    if not 1 <= page <= (count := page_count(data)):
        raise TableError(f"There is no page {page}: it has {count}.")
    if _is_pdf(data):
        return _png(_pdf_page(data, page, crop))
    with _picture(data) as picture:
        picture.seek(page - 1)
        _check_pixels(*picture.size)
        upright = ImageOps.exif_transpose(picture)
        turned = picture.getexif().get(0x0112, 1) != 1
        if picture.format == "JPEG" and picture.mode in ("L", "RGB") and not crop and not turned:
            return _bare_jpeg(data)
        upright = _in_bytes(upright)
        if crop:
            left, top, right, bottom = map(round, _within(crop, *upright.size, "pixels"))
            upright = upright.crop((left, top, right, bottom))
        return _png(_on_white(upright))


def thumbnail(data: bytes, width: float | None, height: float | None) -> bytes:
    """A picture inside a table as a PNG, with no more detail than a sharp screen shows at that size."""
    with _picture(data) as picture:
        _check_pixels(*picture.size)
        upright = _in_bytes(ImageOps.exif_transpose(picture)).convert("RGBA")
        wide, high = (
            min(max(2 * (shown or own), 1), own) for shown, own in zip((width, height), upright.size, strict=True)
        )
        upright.thumbnail((wide, high))
        # A transparent pixel still has a colour, which nobody sees.
        seen = upright.getchannel("A").point(lambda alpha: 255 * (alpha > 8))
        return _png(Image.composite(upright, Image.new("RGBA", upright.size), seen))


@contextmanager
def _picture(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            yield picture
    except Image.DecompressionBombError:
        raise TableError(f"It has more pixels than the limit of {MAX_PICTURE_PIXELS:,}. Scale it down.") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise TableError("It is damaged, or not a PNG, JPEG, WebP, TIFF or PDF file. Save it again.") from error


def _is_pdf(data: bytes) -> bool:
    return data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-")


@contextmanager
def _pdf(data: bytes) -> Iterator[pypdfium2.PdfDocument]:
    try:
        with pypdfium2.PdfDocument(data) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise TableError("It needs a password. Save a copy without one.") from error
        raise TableError("It is a damaged PDF file. Save it again.") from error


def _pdf_page(data: bytes, number: int, crop: Crop) -> Image.Image:
    with _pdf(data) as document:
        document.init_forms()  # Without this, filled-in fields are blank.
        page = document[number - 1]
        width, height = page.get_size()
        left, top, right, bottom = _within(crop or (0, 0, width, height), width, height, "points")
        scale = PDF_DPI / _PDF_POINTS_AN_INCH
        _check_pixels(math.ceil((right - left) * scale), math.ceil((bottom - top) * scale))
        return page.render(scale, crop=(left, height - bottom, width - right, top)).to_pil().convert("RGB")


def _within(crop: Crop, width: float, height: float, unit: str) -> Crop:
    left, top, right, bottom = crop
    # A page's size is usually quoted rounded.
    if not (
        0 <= left <= min(right, width) - 8
        and 0 <= top <= min(bottom, height) - 8
        and right <= width + 1
        and bottom <= height + 1
    ):
        raise TableError(
            f"The crop {' '.join(f'{edge:g}' for edge in crop)} is not a box on a page of {width:.0f} x {height:.0f} "
            f"{unit}. Give left, top, right and bottom in {unit}, from the top left."
        )
    return left, top, min(right, width), min(bottom, height)


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PICTURE_PIXELS:
        raise TableError(f"It has {width:,} x {height:,} pixels; the limit is {MAX_PICTURE_PIXELS:,}. Scale it down.")


def _in_bytes(picture: Image.Image) -> Image.Image:
    """Converting would clip a deep scan to white. Its levels may run to 1, or fill only 8 or 12 of its bits."""
    if picture.mode[0] not in "IF":
        return picture
    levels = picture.convert("F")
    lightest = cast(float, levels.getextrema()[1])
    white = next((white for white in (1, 255, 4095, 65535) if lightest <= white), lightest)
    return levels.point(lambda level: level * (255 / white) + 0.5).convert("L")


def _on_white(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture if picture.mode in ("1", "L", "RGB") else picture.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")


def _png(picture: Image.Image) -> bytes:
    picture.info = {}
    picture.save(coded := io.BytesIO(), "PNG", compress_level=3)
    return coded.getvalue()


def _bare_jpeg(data: bytes) -> bytes:
    """Without the segments that hold EXIF, XMP, thumbnails and comments, or what a camera appends after the end."""
    kept, place = [data[:2]], 2
    while marker := _JPEG_MARKER.search(data, place):
        kind, start = marker[0][1], marker.start()
        if kind == _JPEG_END:
            break
        place = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if kind == _JPEG_SCAN:
            place = following.start() if (following := _JPEG_MARKER.search(data, place)) else len(data)
        # Adobe's segment says how the colours are coded.
        if kind == _JPEG_ADOBE or not (0xE0 <= kind <= 0xEF or kind == _JPEG_COMMENT):
            kept.append(data[start:place])
    return b"".join([*kept, bytes([0xFF, _JPEG_END])])
