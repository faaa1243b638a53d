"""The stylesheets and pictures that a saved page links to. They are read from beside it, and never fetched."""

import base64
import logging
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_LINKED_BYTES = 5_000_000
MAX_PICTURE_BYTES_A_PAGE = 20_000_000

_IMPORT = re.compile(r"""@import\s*(?:url\()?\s*["']?([^"')\s;]+)["']?\)?\s*(?:all|screen)?\s*;""")
_UPWARD_LINK = re.compile(rb"(?:<link|@import)[^<>@]*?(?:\.|%2e){2}", re.IGNORECASE)
# What the common frameworks hide, for a page whose stylesheet is not at hand. A prefix shows it again on wide screens.
_USUALLY_HIDDEN = """@layer {
    .hidden:not([class*=":"]), .d-none:not([class*="d-sm-"], [class*="d-md-"], [class*="d-lg-"], [class*="d-xl-"]),
    .hide, .is-hidden, .visually-hidden, .visuallyhidden, .screen-reader-text, .d-lg-none, .d-md-none { display: none }
    .invisible, .opacity-0 { visibility: hidden }
    .redacted, .redact, .spoiler { color: #000; background: #000 }
}"""

logger = logging.getLogger(__name__)


def bring_in_linked(source: Path | str, document: LexborHTMLParser) -> None:
    """Notices name the `source`. Only a file has anything beside it."""
    folder = source.parent if isinstance(source, Path) else None
    _link_stylesheets(source, folder, document)
    if folder:
        _embed_pictures(folder, document)


def may_link_upwards(path: Path) -> bool:
    """Whether a file may take a stylesheet from above its own folder."""
    if path.suffix.lower() not in (".html", ".htm", ".md", ".markdown", ".css"):
        return False
    with suppress(OSError):
        return bool(_UPWARD_LINK.search(path.read_bytes().replace(b"\0", b"")))  # UTF-16 too.
    return True


def _link_stylesheets(source: Path | str, folder: Path | None, document: LexborHTMLParser) -> None:
    missing: list[str] = []

    def load(address: str, folder: Path | None, imports: bool = True) -> str:
        if folder and (data := _read_linked(address, folder)) is not None:
            css = data.decode("utf-8-sig", "replace")
            return with_imports(css, (folder / unquote(urlsplit(address).path)).parent) if imports else css
        missing.append(address)
        return ""

    def with_imports(css: str, folder: Path | None) -> str:
        return "\n".join([*(load(address, folder, False) for address in dict.fromkeys(_IMPORT.findall(css))), css])

    def put(css: str, place: LexborNode) -> None:
        sheet = document.create_node("style")
        sheet.attrs["media"] = place.attrs.get("media") or ""
        sheet.insert_child(css)
        place.replace_with(sheet, move=True)

    for node in document.css("style, link[rel~=stylesheet i][href]:not([rel~=alternate i], [disabled])"):
        if node.tag == "link":
            put(load(node.attrs["href"] or "", folder), node)
        elif "@import" in node.text():
            put(with_imports(node.text(), folder), node)
    if (missing := [address for address in missing if "fonts." not in address]) and document.head:
        document.head.insert_child(fallback := document.create_node("style"), move=True)
        fallback.insert_child(_USUALLY_HIDDEN)
        if source:
            logger.warning(
                "%s: the stylesheet %.100s is not beside it, so text that only it hides will show. "
                "Save the complete page, or check the images.",
                source,
                missing[0],
            )


def _embed_pictures(folder: Path, document: LexborHTMLParser) -> None:
    @cache
    def coded(address: str) -> str:
        # A page from elsewhere must not publish the user's other pictures.
        inside = ".." not in re.split(r"[/\\]", unquote(address))
        return base64.b64encode(_read_linked(address, folder) or b"").decode() if inside else ""

    room = MAX_PICTURE_BYTES_A_PAGE
    for picture in document.css("table img[src]:not([src^='data:' i])"):
        if room > 0 and (data := coded(picture.attrs["src"] or "")):
            picture.attrs["src"] = f"data:image/any;base64,{data}"
            room -= len(data)


def _read_linked(address: str, folder: Path) -> bytes | None:
    try:
        parts = urlsplit(address)
        name = unquote(parts.path)
        path = folder / name
        if parts.scheme or parts.netloc or name.startswith(("/", "\\")) or not path.is_file():
            return None
        return path.read_bytes() if path.stat().st_size <= MAX_LINKED_BYTES else None
    except (OSError, ValueError):
        return None
