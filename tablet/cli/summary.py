"""Printing what a build made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tablet.records import SPLITS
from tablet.system import in_bytes

if TYPE_CHECKING:
    from tablet.pipeline.images.estimate import Estimate
    from tablet.release.manifest import Count, Manifest


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Numbers stand to the right."""
    numeric = [any(isinstance(row[column], int) for row in rows) for column in range(len(header))]
    lines = [[f"{value:,}" if isinstance(value, int) else str(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        print("  ".join(text.rjust(width) if right else text.ljust(width) for text, width, right in cells).rstrip())


def print_build(manifest: Manifest | None, part: str, out: Path) -> None:
    if manifest is None:
        print(f"This part is done. When all are, run the command without --part to finish {out}.")
        return
    counts = manifest.parts[part].counts
    _print_counts(counts)
    read, kept = sum(count.read for count in counts), sum(count.written for count in counts)
    print(
        f"\nRead {read:,} examples, dropped {read - kept:,} and wrote {kept:,} to {out} (version {manifest.version})."
    )


def print_estimate(found: Estimate) -> None:
    _print_counts(found.counts)
    print(f"\nRows: {sum(count.written for count in found.counts):,}, on {found.images:,} images to draw.")
    print(f"Downloads: {_download([size for sizes in found.downloads.values() for size in sizes])}.")
    for name, sizes in found.downloads.items():
        print(f"  {name}: {_download(sizes)}")
    if found.downloads:
        print("Those seeds were not read, so their rows are the paper's counts, if it has any, and the rest is rough.")
    print(
        f"Disk: about {in_bytes(found.release_bytes)} for the release, and {in_bytes(found.cache_bytes)} in the cache."
    )
    print(f"Time: about {found.core_hours:,.2f} core-hours from an empty cache.")
    print("This was a dry run: nothing was built.")


def _download(sizes: Sequence[int | None]) -> str:
    known, unknown = sum(filter(None, sizes)), sizes.count(None)
    parts = [known and in_bytes(known), unknown and f"{unknown} file{'s' * (unknown > 1)} whose size no server gave"]
    return ", and ".join(part for part in parts if part) or "none"


def _print_counts(counts: Sequence[Count]) -> None:
    rows = []
    for task in sorted({count.task for count in counts}):
        written: Counter[str] = Counter()
        dropped: Counter[str] = Counter()
        for count in (count for count in counts if count.task == task):
            written[count.split] += count.written
            dropped.update(count.dropped)
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in dropped.most_common())
        rows.append([task, *(written[split] for split in SPLITS), reasons or "-"])
    print_table(["task", *SPLITS, "dropped"], rows)
