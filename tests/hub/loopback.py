"""A Hub on loopback, in memory, that answers the requests which huggingface_hub's source shows it to send."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "hf_loopbackOnlyNotARealToken"
LARGE = (".parquet", ".png", ".webp", ".safetensors")
PAGE = 20


class Refusal(Exception):
    def __init__(self, status, message, code=None):
        self.reply = (
            status,
            {"error": message},
            {"X-Error-Message": message, **({"X-Error-Code": code} if code else {})},
        )


@dataclass
class Repo:
    private: bool
    commits: dict[str, dict[str, bytes]] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        # As in git, the id follows from the content and the history, so that clients may cache by it.
        content = [(path, blob_id(data)) for path, data in files.items()]
        self.commits[hashlib.sha1(repr((list(self.commits), content)).encode()).hexdigest()] = files

    def resolve(self, revision):
        commit = self.head if revision == "main" else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return commit


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


def object_id(path, content):
    return hashlib.sha256(content).hexdigest() if path.endswith(LARGE) else blob_id(content)


def entry(path, content):
    if content is None:
        return {"type": "directory", "path": path, "oid": "0" * 40}
    lfs = {"oid": object_id(path, content), "size": len(content), "pointerSize": 130} if path.endswith(LARGE) else None
    return {
        "type": "file",
        "path": path,
        "size": len(content),
        "oid": blob_id(lfs["oid"].encode() if lfs else content),
        "lfs": lfs,
    }


def with_folders(files):
    folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    return dict.fromkeys(sorted(folders)) | files


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        """By `datasets/org/name` or `models/org/name`."""
        self.objects = {}
        self.uploaded = []
        self.served = []
        """(path, first byte, end) of each download."""
        self.before_write = lambda kind: None
        """Called with create, upload, commit or tag. It may raise a Refusal."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def fail_write(self, number, kinds=("commit", "tag"), status=500):
        """Refuse the n-th write from now on, counting from 1, once."""
        seen = []

        def before_write(kind):
            if kind in kinds:
                seen.append(kind)
                if len(seen) == number:
                    raise Refusal(status, "The connection broke")

        self.before_write = before_write


_API = r"/api/(?P<kind>dataset|model)s/(?P<name>[^/]+/[^/]+)"
_WEB = r"/(?:(?P<kind>dataset)s/)?(?P<name>[^/]+/[^/]+)"
_ROUTES = [
    ("POST", r"/api/repos/create", "create"),
    ("POST", r"/api/validate-yaml", "validate"),
    ("PUT", r"/objects/(?P<oid>\w+)", "upload"),
    ("GET", _API + r"(?:/revision/(?P<revision>[^/]+))?", "info"),
    ("GET", _API + r"/refs", "refs"),
    ("GET", _API + r"/tree/(?P<revision>[^/]+)(?:/(?P<folder>.+))?", "tree"),
    ("POST", _API + r"/paths-info/(?P<revision>[^/]+)", "paths_info"),
    ("POST", _API + r"/preupload/main", "preupload"),
    ("POST", _API + r"/commit/main", "commit"),
    ("POST", _API + r"/tag/(?P<revision>[^/]+)", "tag"),
    ("POST", _WEB + r"\.git/info/lfs/objects/batch", "batch"),
    ("GET", _WEB + r"/resolve/(?P<revision>[^/]+)/(?P<path>.+)", "download"),
]


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        self.url = urlsplit(self.path)
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        try:
            status, content, headers = self.route()
        except Refusal as refusal:
            status, content, headers = refusal.reply
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), headers | {"Content-Type": "application/json"}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = handle_request

    def log_message(self, *_):
        pass

    def route(self):
        for method, pattern, action in _ROUTES:
            if method == self.command.replace("HEAD", "GET") and (found := re.fullmatch(pattern, self.url.path)):
                arguments = {name: unquote(value) for name, value in found.groupdict().items() if value}
                if "name" in arguments:
                    self.name = arguments.pop("name")
                    self.repo = self.server.repos.get(f"{arguments.pop('kind', 'model')}s/{self.name}")
                    if self.repo is None or (self.repo.private and not self.is_owner()):
                        raise Refusal(404 if self.is_owner() else 401, "Repository not found", "RepoNotFound")
                reply = getattr(self, action)(**arguments)
                return reply if isinstance(reply, tuple) else (200, reply, {})
        raise Refusal(404, f"No route for {self.command} {self.url.path}")

    def is_owner(self):
        return self.headers["Authorization"] == f"Bearer {TOKEN}"

    def allow_write(self, kind):
        if not self.is_owner():
            raise Refusal(401, "Invalid username or password.")
        self.server.before_write(kind)

    def create(self):
        self.allow_write("create")
        asked = json.loads(self.body)
        key = f"{asked.get('type', 'model')}s/{asked['organization']}/{asked['name']}"
        if key in self.server.repos:
            raise Refusal(409, "You already created this repo")
        self.server.repos[key] = Repo(asked.get("visibility") == "private")
        self.server.repos[key].commit({".gitattributes": b"*.parquet filter=lfs\n"})
        return {"url": f"{self.server.url}/{key.removeprefix('models/')}"}

    def validate(self):
        yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1])
        return {}

    def info(self, revision="main"):
        commit = self.repo.resolve(revision)
        siblings = [{"rfilename": path, "size": len(data)} for path, data in self.repo.commits[commit].items()]
        return {"id": self.name, "sha": commit, "private": self.repo.private, "siblings": siblings}

    def refs(self):
        tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": to} for tag, to in self.repo.tags.items()]
        return {"branches": [], "converts": [], "tags": tags}

    def tree(self, revision, folder=""):
        query, prefix = parse_qs(self.url.query), f"{folder}/" * bool(folder)
        deep = query.get("recursive", [""])[0].lower() == "true"
        listed = [
            item
            for item in with_folders(self.repo.commits[self.repo.resolve(revision)]).items()
            if item[0].startswith(prefix) and (deep or "/" not in item[0].removeprefix(prefix))
        ]
        if not listed:
            raise Refusal(404, f"{folder} does not exist", "EntryNotFound")
        start = int(query.get("cursor", [0])[0])
        more = f'<{self.server.url}{self.url.path}?recursive={deep}&cursor={start + PAGE}>; rel="next"'
        headers = {"Link": more} if start + PAGE < len(listed) else {}
        return 200, [entry(*item) for item in listed[start : start + PAGE]], headers

    def paths_info(self, revision):
        files = with_folders(self.repo.commits[self.repo.resolve(revision)])
        return [entry(path, files[path]) for path in parse_qs(self.body.decode())["paths"] if path in files]

    def preupload(self):
        files = self.repo.files
        ignored = files.get(".gitignore", b"").decode().split()
        return {
            "files": [
                {
                    "path": path,
                    "uploadMode": "lfs" if path.endswith(LARGE) else "regular",
                    "shouldIgnore": any(fnmatch(path, pattern) for pattern in ignored),
                    "oid": object_id(path, files[path]) if path in files else None,
                }
                for path in (file["path"] for file in json.loads(self.body)["files"])
            ]
        }

    def batch(self):
        def wanted(item):
            upload = {"upload": {"href": f"{self.server.url}/objects/{item['oid']}?signature=secret"}}
            return item if item["oid"] in self.server.objects else item | {"actions": upload}

        return {"transfer": "basic", "objects": list(map(wanted, json.loads(self.body)["objects"]))}

    def upload(self, oid):
        self.server.before_write("upload")
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "The content does not match its checksum")
        self.server.objects[oid] = self.body
        self.server.uploaded.append(oid)
        return b""

    def commit(self):
        self.allow_write("commit")
        header, *changes = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", self.repo.head) != self.repo.head:
            raise Refusal(412, "A commit has happened since")
        files = dict(self.repo.files)
        for key, change in ((line["key"], line["value"]) for line in changes):
            if key == "file":
                files[change["path"]] = base64.b64decode(change["content"])
            elif key == "lfsFile":
                files[change["path"]] = self.server.objects[change["oid"]]
            elif key != "deletedFile" or files.pop(change["path"], None) is None:
                raise Refusal(404, "A file with this name doesn't exist", "EntryNotFound")
        self.repo.commit(files)
        return {"commitUrl": f"{self.server.url}/{self.name}/commit/{self.repo.head}", "commitOid": self.repo.head}

    def tag(self, revision):
        self.allow_write("tag")
        if (name := json.loads(self.body)["tag"]) in self.repo.tags:
            raise Refusal(409, "Tag reference exists already")
        self.repo.tags[name] = self.repo.resolve(revision)
        return {}

    def download(self, revision, path):
        commit = self.repo.resolve(revision)
        if (content := self.repo.commits[commit].get(path)) is None:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        headers = {"X-Repo-Commit": commit, "ETag": f'"{object_id(path, content)}"', "Accept-Ranges": "bytes"}
        status, start, end = 200, 0, len(content)
        if asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers["Range"] or ""):
            status, start, end = 206, int(asked[1]), min(int(asked[2] or end) + 1, end)
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(content)}"
        if self.command == "GET":
            self.server.served.append((path, start, end))
        return status, content[start:end], headers
