"""A folder of mixed files at two sizes: do the time and the memory that each file takes stay the same?"""

import argparse
import json
import logging
import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.styles import Font, PatternFill
from PIL import Image, ImageDraw

from benchmarks.measuring import measure
from tablet.cli.summary import print_table
from tablet.seeds import read_seed
from tablet.tables import Table, to_csv, to_html, to_markdown
from tablet.workers import process_pool

Rows = list[list[str]]

STYLESHEET = "<style>th{background:#036;color:#fff}tr:nth-child(odd){background:#eef}td+td{text-align:right}</style>"


def ledger(rng: random.Random) -> Rows:
    """One in fifty is long enough to be cut into pages."""
    height, width = 400 if rng.random() < 0.02 else rng.randint(5, 40), rng.randint(2, 8)
    figures = ([f"{rng.randrange(10**6):,}" for _ in range(width)] for _ in range(height))
    return [
        ["Account", *(f"Month {n + 1}" for n in range(width))],
        *([f"Cost {n}", *row] for n, row in enumerate(figures)),
    ]


def write_workbook(path: Path, rows: Rows) -> None:
    book = Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active[1]:
        cell.font, cell.fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", fgColor="003366")
    book.save(path)


def write_scan(path: Path, rows: Rows) -> None:
    page = Image.new("RGB", (827, 1169), "white")
    ImageDraw.Draw(page).text((40, 40), "\n".join("   ".join(row) for row in rows[:8]), "black")
    page.save(path, resolution=100)


WRITERS: dict[str, Callable[[Path, Rows], object]] = {
    "csv": lambda path, rows: path.write_text(to_csv(Table.from_grid(rows))),
    "html": lambda path, rows: path.write_text(STYLESHEET + to_html(Table.from_grid(rows))),
    "md": lambda path, rows: path.write_text(to_markdown(Table.from_grid(rows))),
    "parquet": lambda path, rows: pq.write_table(pa.table(list(zip(*rows[1:], strict=True)), names=rows[0]), path),
    "xlsx": write_workbook,
    **dict.fromkeys(("png", "jpg", "pdf"), write_scan),
}
SHARES = {"csv": 6, "xlsx": 5, "html": 3, "md": 2, "parquet": 1, "png": 1, "jpg": 1, "pdf": 1}


def write(folder: Path, count: int) -> None:
    rng, questions = random.Random(0), []
    for number, suffix in enumerate(rng.choices(list(SHARES), list(SHARES.values()), k=count)):
        rows, path = ledger(rng), folder / str(number // 100) / f"{number}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[suffix](path, rows)
        questions.append({"table": path.name, "question": "What is Cost 0 in Month 1?", "answer": rows[1][1]})
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, questions)))


def read(folder: Path) -> tuple[float, int]:
    """CPU seconds and peak MiB."""
    logging.disable(logging.WARNING)
    start = time.process_time()
    for _ in read_seed("files", folder):
        pass
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return time.process_time() - start, peak


def build(folder: Path, *flags: str) -> tuple[float, int]:
    """CPU seconds and peak MiB, with the browser's."""
    with tempfile.TemporaryDirectory() as out:
        command = (
            sys.executable,
            "-m",
            "tablet",
            "build",
            f"--seed=files={folder}",
            "--workers=1",
            f"--out={out}/release",
        )
        start = sum(os.times()[2:4])
        cost = measure(*command, *flags, environment=os.environ | {"TABLET_CACHE": f"{out}/cache"})
        return sum(os.times()[2:4]) - start, cost.peak_bytes >> 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", help="unused: the files are made up")
    parser.add_argument("--files", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--draw", type=int, default=300, help="the largest folder that is also built whole")
    args, rows = parser.parse_args(), []
    for count in args.files:
        with tempfile.TemporaryDirectory() as name:
            # Each in a new process, as a peak of memory never falls.
            with process_pool(1) as pool:
                pool.submit(write, Path(name), count).result()
            with process_pool(1) as pool:
                costs = {"read": pool.submit(read, Path(name)).result()}
            costs["build --limit 1"] = build(Path(name), "--limit=1")
            if count <= args.draw:
                costs["build"] = build(Path(name))
        rows += [
            [count, step, f"{seconds:.1f}", f"{1000 * seconds / count:.1f}", peak]
            for step, (seconds, peak) in costs.items()
        ]
    print_table(["files", "step", "CPU s", "ms a file", "peak MiB"], rows)


if __name__ == "__main__":
    main()
