"""The browser and fonts of this machine, and a digest of all that decides pixels."""

import hashlib
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from tablet.errors import TabletError
from tablet.render.fonts import ADDED_FONTS, font_files, unpacked_packages

SET_UP = "python -m tablet.render.setup"
DRAWING_VERSION = 6
"""Raise it with any change to how a cleaned table is drawn, measured or coded. tests/render/test_golden.py tells."""

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_FULL_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_browser() -> str | None:
    """`TABLET_BROWSER`, else a headless shell or a full Chromium on PATH, else the shell that set-up got."""
    if setting := os.environ.get("TABLET_BROWSER"):
        if found := shutil.which(Path(setting).expanduser()):
            return found
        raise TabletError(f"TABLET_BROWSER is {setting!r}, which is not a program. Point it at Chromium, or unset it.")
    unpacked = str(unpacked_packages() / "usr/lib/chromium/chromium-headless-shell")
    return next(filter(None, map(shutil.which, (*_SHELLS, *_FULL_BROWSERS, unpacked))), None) or _playwright_browser()


def browser_path() -> str:
    if found := find_browser():
        return found
    raise TabletError(f"No Chromium was found to draw tables with. Run `{SET_UP}`, or set TABLET_BROWSER to one.")


def library_path(browser: str) -> dict[str, str]:
    """The variable that shows an unpacked browser the libraries that were unpacked with it."""
    if not Path(browser).is_relative_to(unpacked_packages()):
        return {}
    folders = sorted({str(library.parent) for library in unpacked_packages().glob("**/*-linux-*/**/lib*.so*")})
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")]))}


def environment() -> dict[str, str]:
    """`browser` and `fonts` are for people; two machines with one `digest` draw the same images."""
    return dict(_environment(browser_path(), os.environ.get(ADDED_FONTS)))


@cache
def _environment(browser: str, added_fonts: str | None) -> dict[str, str]:
    version = _version(browser)
    fonts = sorted(f"{path.name} {path.stat().st_size}" for path in font_files())
    fonts_digest = hashlib.sha256("\n".join(fonts).encode()).hexdigest()[:12]
    digest = hashlib.sha256(f"{version} {sys.platform} {fonts_digest} {DRAWING_VERSION}".encode())
    return {"browser": version, "fonts": f"{len(fonts)} font files ({fonts_digest})", "digest": digest.hexdigest()[:16]}


def _playwright_browser() -> str | None:
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or user_cache_path("ms-playwright"))
    shells = [path for name in _SHELLS for path in folder.glob(f"chromium_headless_shell-*/*/{name}")]
    return str(max(shells)) if shells else None


def _version(browser: str) -> str:
    try:
        variables = os.environ | library_path(browser)
        shown = subprocess.run(
            [browser, "--version"], capture_output=True, text=True, timeout=120, check=True, env=variables
        )
    except (OSError, subprocess.SubprocessError) as error:
        detail = str(getattr(error, "stderr", None) or error).strip()
        raise TabletError(f"{browser} does not run: {detail} Run `{SET_UP}`, or set TABLET_BROWSER.") from error
    return shown.stdout.strip()
