"""The cache of downloads: resumed, checked, unpacked safely, and shared between processes."""

import hashlib
import logging
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, cast
from urllib.parse import unquote, urlsplit

import httpx2
from filelock import FileLock, Timeout
from tqdm import tqdm

from tablet import __version__
from tablet.errors import TabletError
from tablet.retrying import BUSY_STATUSES, Patience, TransientError
from tablet.seeds.seed import Download
from tablet.system import cache_folder

log = logging.getLogger(__name__)

_PATIENCE = Patience(attempts=5, first_wait=1, longest_wait=60)
# Sizes and ranges count encoded bytes, so transfer compression would spoil them.
_HEADERS = {"User-Agent": f"tablet/{__version__}", "Accept-Encoding": "identity"}
_TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def download_folder(name: str, downloads: Sequence[Download]) -> Path:
    return cache_folder("downloads") / f"{name}-{_short_hash(repr(tuple(downloads)))}"


def fetch(name: str, downloads: Sequence[Download]) -> Path:
    """The folder that holds `downloads`, archives unpacked. It exists only once it is whole."""
    if (folder := download_folder(name, downloads)).is_dir():
        return folder
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another process that is downloading %s.", name)
        lock.acquire()
    try:
        if not folder.is_dir():
            _assemble(name, downloads, folder)
    finally:
        lock.release()
    return folder


def stated_size(download: Download) -> int | None:
    """The bytes that its server says it has, if it can be reached and says so. Nothing is downloaded."""
    with suppress(httpx2.HTTPError, KeyError, ValueError):
        reply = httpx2.head(download.url, headers=_HEADERS, follow_redirects=True, timeout=10).raise_for_status()
        return int(reply.headers["Content-Length"]) or None
    return None


def _assemble(name: str, downloads: Sequence[Download], folder: Path) -> None:
    work = Path(f"{folder}.partial")
    unpacked = work / "unpacked"
    shutil.rmtree(unpacked, ignore_errors=True)
    unpacked.mkdir(parents=True)
    files = [work / _short_hash(download.url) for download in downloads]
    for download, file in zip(downloads, files, strict=True):
        if not file.exists():
            _download(name, download, file)
    for download, file in zip(downloads, files, strict=True):
        try:
            _unpack(file, _file_name(download.url), unpacked / download.into)
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            file.unlink()
            raise TabletError(f"{download.url} cannot be unpacked: {error}. {_way_round(name)}") from error
    unpacked.rename(folder)
    shutil.rmtree(work)


def _download(name: str, download: Download, file: Path) -> None:
    part = file.with_suffix(".part")
    part.touch()
    try:
        _resume_while_growing(download.url, part)
    except (TransientError, httpx2.HTTPStatusError) as error:
        problem = error if isinstance(error, TransientError) else f"HTTP {error.response.status_code}"
        raise TabletError(f"Could not download {download.url}: {problem}. {_way_round(name)}") from error
    if download.sha256:
        with part.open("rb") as data:
            found = hashlib.file_digest(data, "sha256").hexdigest()
        if found != download.sha256:
            part.unlink()
            raise TabletError(
                f"{download.url} has the SHA-256 {found}, not {download.sha256}, and was discarded. {_way_round(name)}"
            )
    part.rename(file)


def _resume_while_growing(url: str, part: Path) -> None:
    """A large file may break off many times, so only a round of attempts that brings no new bytes is the last."""
    while True:
        had = part.stat().st_size
        try:
            return _PATIENCE.retry(_resume, url, part)
        except TransientError:
            if part.stat().st_size <= had:
                raise


def _resume(url: str, part: Path) -> None:
    """Bring `part` to the end of the file at `url`, starting again if that has changed since."""
    version_file = part.with_suffix(".version")
    headers = dict(_HEADERS)
    have = part.stat().st_size
    if have and version_file.exists() and (version := version_file.read_text()):
        headers |= {"Range": f"bytes={have}-", "If-Range": version}
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as reply:
        resumed = reply.headers.get("Content-Range", "").startswith(f"bytes {have}-")
        if "Range" in headers and reply.status_code in (206, 416) and not resumed:
            part.write_bytes(b"")
            return _resume(url, part)
        if reply.status_code in BUSY_STATUSES:
            raise TransientError(f"HTTP {reply.status_code}", reply.headers)
        reply.raise_for_status()
        have = have if resumed else 0
        length = reply.headers.get("Content-Length")
        total = have + int(length) if length else None
        with (
            part.open("ab" if resumed else "wb") as file,
            tqdm(desc=_file_name(url), total=total, initial=have, unit="B", unit_scale=True, disable=None) as progress,
        ):
            if not resumed:
                version_file.write_text(reply.headers.get("ETag") or reply.headers.get("Last-Modified") or "")
            for chunk in reply.iter_bytes():
                progress.update(file.write(chunk))
    return None


def _unpack(file: Path, name: str, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(target).free

    def admit(member: str, size: int) -> None:
        nonlocal free
        path = PurePosixPath(member.replace("\\", "/"))
        if PureWindowsPath(member).anchor or ".." in path.parts:
            raise TabletError(f"{name} was not unpacked: its entry {member!r} leads out of the folder.")
        if (free := free - size) < 0:
            raise TabletError(f"{name} unpacks to more than {target} has room for. Set TABLET_CACHE to a larger disk.")

    if name.endswith(".zip"):
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                admit(entry.filename, entry.file_size)
            archive.extractall(target)
    elif name.endswith(_TAR_ENDINGS):
        with tarfile.open(file) as tar:
            for member in tar:
                admit(member.name, member.size)
                # No seed needs links or devices, and a link could point a reader at any file.
                if member.isfile():
                    _write_plain_file(tar, member, target / member.name)
    else:
        (target / name).hardlink_to(file)


def _write_plain_file(tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    """Only the bytes, with no owner or mode. `extract` can be told so only from Python 3.11.4."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(cast("IO[bytes]", tar.extractfile(member)), file)


def _file_name(url: str) -> str:
    return PurePosixPath(unquote(urlsplit(url).path)).name


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _way_round(name: str) -> str:
    return f"Try again, or get the files yourself and pass --seed {name}=PATH."
