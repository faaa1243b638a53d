"""Downloads, against a server on this machine."""

import hashlib
import io
import multiprocessing
import shutil
import tarfile
import threading
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from tablet.errors import TabletError
from tablet.seeds import Download, get_seed, read_seed
from tablet.seeds.download import fetch
from tests.seeds import fixtures

BODY = bytes(range(256)) * 400


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`. Each of `server.faults` spoils one reply: with a status, or by cutting it in half."""

    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        fault = server.faults.pop(0) if server.faults else None
        if self.path.startswith("/moved/"):
            return self.reply(302, {"Location": self.path.removeprefix("/moved")})
        if self.path not in server.files or isinstance(fault, int):
            return self.reply(fault or 404, {})
        body = server.files[self.path]
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        if self.headers["Range"] and self.headers["If-Range"] == headers["ETag"] and server.honours_ranges:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            return self.reply(206, headers, body[start:], fault)
        return self.reply(200, headers, body, fault)

    def do_HEAD(self):
        if self.path.startswith("/moved/"):
            return self.reply(302, {"Location": self.path.removeprefix("/moved")})
        body = self.server.files.get(self.path)
        return self.reply(200 if body else 404, {}, body or b"Not found")

    def reply(self, status, headers, body=b"", cut=None):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("TABLET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("tablet.retrying.sleep", lambda _: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.ranges, server.honours_ranges = {"/a.bin": BODY}, [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def get(server, path="/a.bin", sha256=None):
    return fetch("toy", [Download(server.url + path, sha256)])


def packed(kind, files):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind.removeprefix('tar.')}") as archive:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                if isinstance(data, str):
                    member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def test_a_checked_file_is_fetched_once(server):
    for _ in range(2):
        assert (get(server, sha256=hashlib.sha256(BODY).hexdigest()) / "a.bin").read_bytes() == BODY
    assert len(server.ranges) == 1


def test_a_wrong_checksum_is_refused_and_not_kept(server):
    sha256 = hashlib.sha256(b"right").hexdigest()
    with pytest.raises(TabletError, match=f"not {sha256}"):
        get(server, sha256=sha256)
    server.files["/a.bin"] = b"right"
    assert (get(server, sha256=sha256) / "a.bin").read_bytes() == b"right"


@pytest.mark.parametrize("path", ["/a.bin", "/moved/a.bin"])
def test_broken_connections_resume_for_as_long_as_they_make_progress(server, path):
    server.faults = ["cut"] * 8
    assert (get(server, path) / "a.bin").read_bytes() == BODY
    assert f"bytes={len(BODY) // 2}-" in server.ranges


@pytest.mark.parametrize("change", ["nothing", "file", "ranges", "refusal"])
def test_a_later_run_resumes_unless_the_server_cannot(server, change):
    server.faults = ["cut", *[503] * 9]
    with pytest.raises(TabletError, match="HTTP 503"):
        get(server)
    server.ranges.clear()
    server.honours_ranges = change != "ranges"
    server.faults = [416] if change == "refusal" else []
    server.files["/a.bin"] = body = BODY[::-1] if change == "file" else BODY
    assert (get(server) / "a.bin").read_bytes() == body
    assert server.ranges[0] == f"bytes={len(BODY) // 2}-"


def test_a_server_that_always_breaks_off_and_cannot_resume_is_given_up(server):
    server.faults, server.honours_ranges = ["cut"] * 99, False
    with pytest.raises(TabletError, match="Could not download"):
        get(server)
    assert len(server.ranges) == 10


def test_a_dead_link_says_how_to_do_without(server):
    with pytest.raises(TabletError, match=r"gone\.zip: HTTP 404.*--seed toy=PATH"):
        get(server, "/gone.zip")
    assert len(server.ranges) == 1


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "tar.bz2"])
def test_archives_unpack_where_they_are_sent(server, kind):
    server.files[f"/My%20Set.{kind}"] = packed(kind, {"top/a.txt": b"a"})
    folder = fetch(
        "toy", [Download(f"{server.url}/My%20Set.{kind}", into="x"), Download(f"{server.url}/a.bin", into="y")]
    )
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")} == {"x/top/a.txt", "y/a.bin"}


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_an_archive_cannot_write_outside_its_folder(server, tmp_path, kind):
    for number, name in enumerate(["../../../../escaped", str(tmp_path / "escaped")]):
        server.files[f"/{number}.{kind}"] = packed(kind, {name: b"x"})
        with pytest.raises(TabletError, match="leads out of the folder"):
            get(server, f"/{number}.{kind}")
    assert not list(tmp_path.rglob("escaped"))


def test_a_tar_file_gives_plain_files_on_a_python_without_extraction_filters(server, monkeypatch):
    for method in ("extract", "extractall"):
        monkeypatch.delattr(tarfile.TarFile, method)
    server.files["/a.tar.gz"] = packed("tar.gz", {"top/a.txt": b"a"})
    assert (get(server, "/a.tar.gz") / "top/a.txt").read_bytes() == b"a"


def test_links_are_not_unpacked(server, tmp_path):
    server.files["/a.tar.gz"] = packed("tar.gz", {"link": str(tmp_path), "link/inside": b"x"})
    assert not (get(server, "/a.tar.gz") / "link").is_symlink()
    assert not (tmp_path / "inside").exists()


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "tar.bz2"])
def test_a_damaged_archive_is_named_and_fetched_anew(server, kind):
    whole = packed(kind, {"a": BODY})
    for spoilt in (whole[: len(whole) // 2], whole[:60] + bytes(200) + whole[260:], b"<html>Sign in</html>"):
        server.files[f"/a.{kind}"] = spoilt
        with pytest.raises(TabletError, match="cannot be unpacked"):
            get(server, f"/a.{kind}")
    server.files[f"/a.{kind}"] = whole
    assert (get(server, f"/a.{kind}") / "a").read_bytes() == BODY


def test_an_archive_too_large_for_the_disk_is_refused(server, tmp_path, monkeypatch):
    server.files["/a.zip"] = packed("zip", {"a": BODY})
    usage = shutil.disk_usage(tmp_path)._replace(free=len(BODY) - 1)
    monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    with pytest.raises(TabletError, match="TABLET_CACHE"):
        get(server, "/a.zip")


def test_two_processes_share_one_download(server):
    downloads = [Download(f"{server.url}/a.bin")]
    server.faults = [503]  # The pause before the second try keeps the lock held while the other process arrives.
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        first, second = pool.map(fetch, ["toy"] * 2, [downloads] * 2)
    assert (first, (first / "a.bin").read_bytes(), len(server.ranges)) == (second, BODY, 2)


@pytest.mark.parametrize("name", fixtures.WRITERS)
def test_each_seeds_downloads_land_where_its_reader_looks(server, tmp_path, name):
    """The seed's own list of downloads, with the fixture's files behind the same paths on this server."""
    root, seed = fixtures.write(name, tmp_path), get_seed(name)

    def contents(folder, top=""):
        return {
            top + path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*.*")
            if path.is_file()
        }

    downloads = []
    for download in seed.downloads:
        path = urlsplit(download.url).path
        file = path.rpartition("/")[2]
        if file == "tables.zip":
            body = packed("zip", contents(root / "data/tables", "tables/"))
        elif "/archive/" in path:
            body = packed(
                "zip", contents(root / "WikiTables-WithLinks" if name == "hybridqa" else root, "name-commit/")
            )
        elif file.endswith((".zip", ".tar.gz")):
            body = packed("zip" if file.endswith(".zip") else "tar.gz", contents(root))
        else:
            body = (root / download.into / file).read_bytes()
        server.files[path] = body
        downloads.append(Download(server.url + path, into=download.into))

    tasks = ["col_type"] if name == "turl" else None
    fetched = list(read_seed(replace(seed, downloads=tuple(downloads)), None, tasks))
    for path in root.glob("*_tables.jsonl"):
        path.unlink()
    assert fetched == list(read_seed(name, root, tasks))
