"""Every seed's reader at a usual size and at ten times that: does its rate hold, and its memory stay flat?"""

import argparse
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import enlarging, recasting
from tablet.cli.summary import print_table
from tablet.records import Dropped
from tablet.seeds import read_seed
from tablet.workers import process_pool

WRITERS = enlarging.WRITERS | recasting.WRITERS
MULTIPLES = (1, 10)
NEVER_SCORED = ("needs_code_to_run", "open_ended")


def write(name: str, real: Path, out: Path) -> None:
    for times in MULTIPLES:
        WRITERS[name](real, out / str(times), times)


def read(name: str, folder: Path) -> list[int]:
    """Records, records a CPU second, and this process's peak MiB."""
    start = time.process_time()
    records = read_seed(name, folder)
    dropped = Counter(isinstance(record, Dropped) and record.reason not in NEVER_SCORED for record in records)
    seconds = time.process_time() - start
    if dropped[True] > dropped.total() / 100:
        raise SystemExit(f"{name} dropped {dropped[True]:,} of {dropped.total():,} records, so its rate means nothing.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return [dropped.total(), round(dropped.total() / seconds), peak]


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a new process. Writing runs in one too, as a child's peak memory starts from its parent's."""
    with process_pool(1) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=sorted(WRITERS), default=sorted(WRITERS), metavar="SEED")
    args = parser.parse_args()
    results, absent = [], []
    for name in args.only:
        real = args.seeds.resolve() / ("wikitq" if name in recasting.WRITERS else name)
        if not real.exists():
            absent.append(name)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            apart(write, name, real, Path(scratch))
            (count, *usual), (_, *larger) = (apart(read, name, Path(scratch, str(times))) for times in MULTIPLES)
        results.append([name, real.name, count, usual[0], larger[0], usual[1], larger[1]])
    print_table(["reader", "tables of", "records", "a CPU second", "at 10x", "peak MiB", "at 10x"], results)
    if absent:
        print(f"Not in {args.seeds}: {', '.join(absent)}.")


if __name__ == "__main__":
    main()
