"""`tablet sql` from start to finish, against SQLite running the same queries and nothing else on the same cores."""

import argparse
import json
import sys
import tempfile
import time
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from benchmarks.measuring import measure
from tablet.cli.arguments import add_workers, positive
from tablet.cli.summary import print_table
from tablet.release.manifest import Shard
from tablet.release.opening import open_release
from tablet.sql.columns import type_columns
from tablet.sql.execution import connect
from tablet.sql.tokens import find_tokenizer
from tablet.tables import read_html
from tablet.workers import process_pool


def sqlite_seconds(out: Path, shard: Shard) -> float:
    """Only preparing, running and fetching are timed: not reading the queries, nor loading their tables."""
    seconds = 0.0
    batches = open_release(out).scan([shard], ("html", "atomic"))
    for html, rows in groupby((row for batch in batches for row in batch.to_pylist()), itemgetter("html")):
        cursor = connect(type_columns(read_html(html).texts)).cursor()
        queries = [json.loads(row["atomic"])["executable"] for row in rows]
        start = time.perf_counter()
        for query in queries:
            cursor.execute(query).fetchall()
        seconds += time.perf_counter() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True, help="a folder that holds wikitq")
    parser.add_argument("--rows", type=positive, default=1_000_000)
    parser.add_argument("--tokenizer", default="facebook/bart-base")
    add_workers(parser)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "corpus")
        cost = measure(
            *(sys.executable, "-m", "tablet", "sql", "--seed", f"wikitq={args.seeds / 'wikitq'}", "--rows", args.rows),
            *("--tokenizer", find_tokenizer(args.tokenizer), "--workers", args.workers, "--out", out),
        )
        shards = open_release(out).of_kind("text")
        with process_pool(args.workers) as pool:
            alone = sum(pool.map(partial(sqlite_seconds, out), shards)) / args.workers

    rows = sum(shard.rows for shard in shards)
    print_table(
        [f"{rows:,} rows, {args.workers} workers", "seconds", "rows a second", "peak MB"],
        [
            ["tablet sql, end to end", round(cost.seconds), round(rows / cost.seconds), cost.peak_bytes >> 20],
            ["SQLite alone", round(alone), round(rows / alone), "-"],
        ],
    )
    print(f"\ntablet sql runs at {alone / cost.seconds:.2f} times the rate of SQLite alone.")


if __name__ == "__main__":
    main()
