"""Finding and reading the Parquet files of the Tablet authors' release, in a folder or on the Hub."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from tablet.errors import TabletError
from tablet.seeds.examples import content_id
from tablet.seeds.reading import damaged, json_file, parquet_records
from tablet.system import cache_folder, write_whole

SPLIT_NAMES = {"train": "train", "dev": "validation", "test": "test"}

_CLASS_LABELS = ("task", "split", "img_source")
_FILE_NAME = re.compile(r"(?:(?P<task>.+)_)?(?P<split>train|dev|test)-\d+-of-(?P<count>\d+)\.parquet")


class HubFile(NamedTuple):
    name: str
    """Its path on this disk, or else in the repository."""
    task: str
    """As the file's name spells it; empty if the name gives only the split."""
    split: str
    parts: int
    """How many files its split has."""
    repository: str = ""
    commit: str = ""
    size: int = 0

    @property
    def location(self) -> str:
        return f"hf://datasets/{self.repository}@{self.commit}/{self.name}" if self.repository else self.name

    def rows(self, needed: Sequence[str]) -> Iterator[dict[str, Any]]:
        return _with_label_names(self._whole(), needed, only=False)

    def columns(self, names: Sequence[str], download: bool = False) -> Iterator[dict[str, Any]]:
        """Unless the file is to be downloaded anyway, only these columns are fetched, and no image."""
        return _with_label_names(self._whole() if download or not self.repository else self._cut(names), names, True)

    def _whole(self) -> Path:
        """The Hub's cache resumes a download, and shares it between processes and with other tools."""
        if not self.repository:
            return Path(self.name)
        from huggingface_hub import hf_hub_download

        with _from_hub(f"send {self.location}"):
            return Path(hf_hub_download(self.repository, self.name, repo_type="dataset", revision=self.commit))

    def _cut(self, names: Sequence[str]) -> Path:
        from huggingface_hub import HfFileSystem

        path = _kept(f"{content_id(self.location, names)}.parquet")
        if not path.exists():
            content = pa.BufferOutputStream()
            # Reading ahead would fetch images along with the columns that were asked for.
            with _from_hub(f"send {self.location}"), HfFileSystem().open(self.location, cache_type="none") as stream:
                pq.write_table(pq.ParquetFile(stream).read(names), content)
            write_whole(path, content.getvalue().to_pybytes())
        return path


def _with_label_names(path: Path, columns: Sequence[str], only: bool) -> Iterator[dict[str, Any]]:
    labels: dict[str, dict[int, str]] | None = None
    for row in parquet_records(path, columns, only):
        if labels is None:
            schema = pq.read_schema(path)
            numbered = (name for name in _CLASS_LABELS if name in row and pa.types.is_integer(schema.field(name).type))
            labels = {name: _label_names(path, schema, name) for name in numbered}
        yield row | {name: names.get(row[name]) for name, names in labels.items()}


def _label_names(path: Path, schema: pa.Schema, column: str) -> dict[int, str]:
    try:
        return dict(enumerate(json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]["names"]))
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, None, f"its features do not name the numbers in {column!r}") from error


def folder_files(root: Path) -> list[HubFile]:
    """The files of one repository, or of several side by side."""
    folders: dict[Path, list[HubFile]] = defaultdict(list)
    for path in sorted(root.rglob("*.parquet")):
        folders[path.parent] += _named(path.as_posix())
    if not any(folders.values()):
        raise TabletError(
            f"{root} holds no file named like data/wikitq_test-00000-of-00001.parquet. "
            "Give the folder into which the TABLET repositories were downloaded."
        )
    holders: dict[str, Path] = {}
    for folder, files in folders.items():
        for file in files:
            if file.split == "train" and holders.setdefault(file.task, folder) != folder:
                raise TabletError(
                    f"{holders[file.task]} and {folder} both hold {file.task}_train. Keep one size under {root}."
                )
    return _first_copies(folders.values())


def hub_files(repositories: Sequence[str], notes: list[str]) -> list[HubFile]:
    listings = []
    for repository in repositories:
        commit, sizes = _pinned_listing(repository)
        notes.append(f"Read {repository} at {commit}.")
        listings.append([file for name in sorted(sizes) for file in _named(name, repository, commit, sizes[name])])
    return _first_copies(listings)


def _pinned_listing(repository: str) -> tuple[str, dict[str, int]]:
    """The commit and files that the first reading found, so that every part and attempt of a build has the same."""
    from huggingface_hub import HfApi

    api = HfApi()
    path = _kept(f"{repository.replace('/', '--')}-{content_id(api.endpoint)}-sizes.json")
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with _from_hub(f"list {repository}"):
                info = api.dataset_info(repository, files_metadata=True)
            write_whole(path, json.dumps([info.sha, {file.rfilename: file.size or 0 for file in info.siblings or ()}]))
    return json_file(path, tuple[str, dict[str, int]])


def _kept(name: str) -> Path:
    return cache_folder("downloads") / "tablet-hub" / name


@contextmanager
def _from_hub(asked: str) -> Iterator[None]:
    from httpx2 import HTTPError

    try:
        yield
    except (HTTPError, OSError, pa.ArrowException) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise TabletError(
            f"The Hub did not {asked}: {cause}. Try again, or pass a copy: --seed tablet-hub=PATH."
        ) from error


def _named(path: str, *origin: Any) -> list[HubFile]:
    name = _FILE_NAME.fullmatch(PurePosixPath(path).name)
    return [HubFile(path, name["task"] or "", SPLIT_NAMES[name["split"]], int(name["count"]), *origin)] if name else []


def _first_copies(listings: Iterable[list[HubFile]]) -> list[HubFile]:
    """A split that several repositories hold is read from the first."""
    kept: list[HubFile] = []
    for files in listings:
        taken = {(file.task, file.split) for file in kept}
        kept += [file for file in files if (file.task, file.split) not in taken]
    return kept
