"""Images as bytes: the one decoder, and the formats that they are stored and sent in."""

import io
from functools import lru_cache
from typing import Any

from PIL import Image

from tablet.render.errors import RenderError
from tablet.render.pixels import encode_rows, join_png, to_pixels

MAX_PIXELS = 89_000_000
"""Pillow, and so `datasets`, takes a larger image for a decompression bomb."""
MAX_WEBP_SIDE = 16_383
MAX_JPEG_SIDE = 65_500
_QUICK_WEBP_PIXELS = 2_000_000
"""The quickest method takes a third of the time and 1.6 times the bytes. It saves most on the few large images."""

# Once glibc has freed a block this large, it keeps smaller ones for reuse (mallopt(3), on the dynamic threshold).
# Otherwise each image's buffers are fresh pages from the system, which takes a fifth of the time of coding it.
bytes(31 << 20)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise RenderError(
            f"The image has {width:,} x {height:,} pixels; the limit is {MAX_PIXELS:,} in all. Split the table.",
            "too_large",
        )


def decode(image: bytes, max_pixels: int | None = None) -> Image.Image:
    """Any format that Pillow reads, in RGB, shrunk to `max_pixels` if it is larger. What is transparent is white."""
    try:
        picture: Image.Image = Image.open(io.BytesIO(image))
        check_size(*picture.size)
        picture.load()
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        if picture.mode != "RGB":
            picture = picture.convert("RGB")
    except Image.DecompressionBombError as error:
        raise RenderError(f"{error} The limit here is {MAX_PIXELS:,} pixels.", "too_large") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise RenderError("The image is damaged, or in no format that Pillow reads.", "bad_image") from error
    size = shrunk(picture.size, max_pixels)
    return picture if size == picture.size else picture.resize(size, Image.Resampling.LANCZOS)


def shrunk(size: tuple[int, int], max_pixels: int | None) -> tuple[int, int]:
    """The width and height that `decode` gives an image of this size."""
    width, height = size
    if max_pixels is None or width * height <= max_pixels:
        return size
    scale = (max_pixels / (width * height)) ** 0.5
    return max(1, int(width * scale)), max(1, int(height * scale))


def image_format(image: bytes) -> str:
    """`png`, `webp`, `jpeg` and so on: a file's suffix, and the end of its media type."""
    return str(Image.open(io.BytesIO(image)).format).lower()


@lru_cache(maxsize=4)  # A table's rows come together.
def portable(image: bytes, max_pixels: int | None = None) -> bytes:
    """The image as PNG or JPEG, which every tool and model server reads, shrunk to `max_pixels` if it is larger."""
    header = Image.open(io.BytesIO(image))
    if header.format in ("PNG", "JPEG") and shrunk(header.size, max_pixels) == header.size:
        return image
    return to_png(decode(image, max_pixels))


def to_png(picture: Image.Image) -> bytes:
    """Several times as quick as Pillow's, and smaller for drawn text."""
    return join_png(*picture.size, [encode_rows(to_pixels(picture))])


def to_webp(picture: Image.Image) -> bytes:
    """Lossless. `quality` is then the effort: from 76 on, libwebp looks for a repeated glyph in the whole image."""
    is_large = picture.width * picture.height > _QUICK_WEBP_PIXELS
    return encode(picture, "WEBP", lossless=True, method=0 if is_large else 1, quality=76)


def to_jpeg(picture: Image.Image, quality: int) -> bytes:
    """PNG for an image too long for JPEG."""
    if max(picture.size) > MAX_JPEG_SIDE:
        return to_png(picture)
    return encode(picture, "JPEG", quality=quality)


def encode(picture: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()
