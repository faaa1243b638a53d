"""Building into a folder: one builder at a time, resumable, the old release loadable until the new one is whole."""

from __future__ import annotations

import fcntl
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec

from tablet.errors import TabletError
from tablet.pipeline.executors import Execution
from tablet.pipeline.jobs import BUILT_IN, WORK, Job, Receipt
from tablet.pipeline.previous import Previous
from tablet.release.audit import write_audit
from tablet.release.card import render_card
from tablet.release.manifest import CARD, FORMAT, MANIFEST, Audit, DamagedManifest, Manifest, Part, read_manifest
from tablet.release.shards import Destination, checksum, is_intact
from tablet.release.showcase import write_showcase
from tablet.system import progress, write_whole, writing_to
from tablet.tasks.registry import TASKS
from tablet.workers import Mapper

log = logging.getLogger(__name__)

_OUR_FILE = re.compile(r"(.+-)?[0-9a-f]{16}\.parquet|(plots|example)-[0-9a-f]{16}\.\w+|\.[0-9a-f]{32}\.tmp")
_SORTED_JOBS_A_WORKER = 16
_SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}
_PATTERN_SIGNS = re.compile(r"[*?]|\[.+\]|::")


class Staging:
    def __init__(
        self, destination: Destination, previous: Previous, execution: Execution, mapper: Mapper, scratch: Path
    ) -> None:
        self.destination = destination
        self.execution = execution
        self.map = mapper
        self.scratch = scratch
        """A folder that workers can read. It is gone after the build."""
        self.previous = previous
        self._receipts = destination.root / WORK / "receipts" / destination.part
        self._used: set[str] = set()

    def run(self, jobs: Iterable[Job], label: str, prepare: Callable[[list[Job]], None] | None = None) -> list[Receipt]:
        """Run the jobs that no earlier build finished, and return every receipt in the order of `jobs`.

        `prepare` sees the jobs about to run. Under `execution.part`, only that share is run and returned.
        """
        number, total = self.execution.part or (1, 1)
        share = list(jobs)[number - 1 :: total]
        self._used.update(job.key for job in share)
        with ThreadPoolExecutor(self.execution.workers) as pool:
            receipts = dict(zip((job.key for job in share), pool.map(self._finished, share), strict=True))
        pending = [job for job in share if receipts[job.key] is None]
        # Neighbours share cached images. Among the last, the longest start first, so that none is left at the end.
        last = slice(-_SORTED_JOBS_A_WORKER * self.execution.workers, None)
        pending[last] = sorted(pending[last], key=lambda job: -job.rows)
        if len(pending) < len(share):
            log.info("Reusing %d of %d finished jobs (%s).", len(share) - len(pending), len(share), label)
        if prepare:
            prepare(pending)
        with progress(label, sum(job.rows for job in pending), "rows") as bar:
            for key, rows, receipt in self.map(partial(_run_job, self.destination, self._receipts), pending):
                receipts[key] = receipt
                bar.update(rows)
        return [receipt for job in share if (receipt := receipts[job.key])]

    def commit(self, part: Part, name: str | None = None, version: str | None = None) -> Manifest:
        """Make `part` the release's own; other parts stay. Name and version default to the previous ones."""
        if problem := next(part.miscounts(), None):
            raise TabletError(f"Rows were lost, so the release is left as it was. {problem}")
        self.previous.keep_splits(part.shards)
        root, previous = self.destination.root, self.previous.manifest
        parts = {**(previous.parts if previous else {}), self.destination.part: part}
        manifest = Manifest(
            tablet_format=FORMAT,
            name=name or (previous.name if previous else "Tablet"),
            version=version or (previous.version if previous else "1.0.0"),
            parts=dict(sorted(parts.items())),
        )
        manifest = msgspec.structs.replace(
            manifest, audit=self._audit(manifest), showcase=write_showcase(root, manifest)
        )
        self._keep_edited_card()
        for file, content in ((MANIFEST, manifest.encode()), (CARD, render_card(manifest).encode())):
            write_whole(root / file, content)
        self._remove_stale(manifest)
        if leaked := sum(splits.get("test", 0) for splits in manifest.audit.leaked.values()):
            log.warning("Test tables that also occur in training: %s. `tablet audit` lists them.", f"{leaked:,}")
        return manifest

    def _audit(self, manifest: Manifest) -> Audit:
        root, previous = self.destination.root, self.previous.manifest
        unchanged = previous and previous.parts == manifest.parts
        if previous and unchanged and all(is_intact(root, shard) for shard in previous.audit.shards):
            return previous.audit
        return write_audit(root, manifest)

    def _keep_edited_card(self) -> None:
        card, previous = self.destination.root / CARD, self.previous.manifest
        if card.exists() and not (previous and card.read_bytes() == render_card(previous).encode()):
            copy = shutil.copy(card, card.parent / WORK / f"README-{checksum(card)[:8]}.md")
            log.warning("Every build writes the card anew. The old one had other text, and is kept as %s.", copy)

    def _finished(self, job: Job) -> Receipt | None:
        try:
            receipt = msgspec.json.decode((self._receipts / job.key).read_bytes(), type=Receipt)
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        whole = receipt.final and all(is_intact(self.destination.root, shard) for shard in receipt.shards)
        return receipt if whole else None

    def _remove_stale(self, manifest: Manifest) -> None:
        root = self.destination.root
        current = {root / file for file in manifest.files}
        for folder in (self.destination.folder, root / "data" / "audit", root / "assets"):
            for path in sorted(folder.rglob("*"), reverse=True):
                if path.is_dir() and not any(path.iterdir()):
                    path.rmdir()
                elif path not in current and _OUR_FILE.fullmatch(path.name):
                    path.unlink()
        for path in self._receipts.glob("*"):
            if path.name not in self._used:
                path.unlink()


@contextmanager
def staging(
    out: str | os.PathLike[str] | None, part: str, execution: Execution, replace: bool = False
) -> Iterator[Staging]:
    """Hold `out` for building one part. With `execution.part` set, run jobs but do not commit."""
    if out is None:
        raise TabletError("Give `out`, the folder to build into.")
    root = Path(out).expanduser().resolve()
    _check_ours(root)
    if sign := _PATTERN_SIGNS.search(str(root)):
        log.warning(
            "`load_dataset` reads the %r in %s as a pattern. Move the release, or use `tablet.load`.", sign[0], root
        )
    work, is_new = root / WORK, not root.exists()
    with writing_to(root):
        work.mkdir(parents=True, exist_ok=True)
        lock = (work / "lock").open("a+")
    with lock:
        try:
            fcntl.flock(lock, (fcntl.LOCK_SH if execution.part else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TabletError(f"Another build is writing to {out}. Wait for it, or choose another folder.") from None
        if not execution.part:
            for abandoned in work.glob("plan-*"):
                shutil.rmtree(abandoned)
        previous = Previous(root, _manifest_in(root, replace), part, replace)
        # Such a task asks its question in a worker, which knows it only from the script that registers it.
        with_script = any(task.from_drawing for name, task in TASKS.items() if name not in BUILT_IN)
        try:
            with (
                writing_to(root),
                tempfile.TemporaryDirectory(prefix="plan-", dir=work) as scratch,
                execution.start(with_script) as mapper,
            ):
                yield Staging(Destination(root, part), previous, execution, mapper, Path(scratch))
        finally:
            # A mistyped command or a dry run leaves no empty folder behind.
            if is_new and not execution.part and [path.name for path in root.rglob("*")] == [WORK, "lock"]:
                shutil.rmtree(work)
                with suppress(OSError):
                    root.rmdir()


def _check_ours(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise TabletError(f"{root} is a file. Choose a new or empty folder.")
    if (root / MANIFEST).exists():
        _manifest_in(root, replace=True)
    elif root.exists():
        unfinished = {WORK, CARD, "data", "assets"} if (root / WORK).is_dir() else set()
        others = {path.name for path in root.iterdir() if not (unfinished and path.suffix == ".tmp")}
        if others - unfinished - _SYSTEM_FILES:
            raise TabletError(f"{root} holds files and is not a release. Choose a new or empty folder.")


def _manifest_in(root: Path, replace: bool) -> Manifest | None:
    try:
        return read_manifest(root / MANIFEST) if (root / MANIFEST).exists() else None
    except DamagedManifest:
        if not any(_OUR_FILE.fullmatch(path.name) for path in root.glob("data/**/*.parquet")):
            raise TabletError(
                f"{root} holds a {MANIFEST} and is not a release. Choose a new or empty folder."
            ) from None
        if not replace:
            raise
        return None


def _run_job(destination: Destination, receipts: Path, job: Job) -> tuple[str, int, Receipt]:
    receipt = job.run(destination)
    write_whole(receipts / job.key, msgspec.json.encode(receipt))
    return job.key, job.rows, receipt
