"""Each command as a user runs it, from empty caches: on a small release, on WikiTableQuestions and on ten copies of it.

The copies have ids of their own, but a table is drawn only once. They need 10 GB of temporary space.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq

import tablet
from benchmarks.enlarging import WRITERS
from benchmarks.measuring import Cost, measure
from tablet.cli.summary import print_table
from tablet.release.opening import Release, open_release
from tablet.system import in_bytes

SIZES = ("small", "whole", "tenfold")


def costs_at(size: str, wikitq: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if size == "tenfold":
            WRITERS["wikitq"](wikitq, folder / "seed", 10)
            return costs(folder, folder / "seed")
        return costs(folder, wikitq, *(["--limit=30"] if size == "small" else []))


def costs(folder: Path, wikitq: Path, *selection: str) -> dict[str, str]:
    environment = os.environ | {"TABLET_CACHE": str(folder / "cache"), "HF_DATASETS_CACHE": str(folder / "datasets")}
    found = {}

    def run(label: str, *arguments: object) -> Cost:
        cost = measure(sys.executable, *arguments, environment=environment)
        found[label] = f"{cost.seconds:.1f} s" + (f", {cost.peak_bytes / 1e6:,.0f} MB" if cost.seconds > 2 else "")
        return cost

    out, other, predictions = folder / "release", folder / "other", folder / "run.jsonl"
    build = "-m", "tablet", "build", f"--seed=wikitq={wikitq}", "--task=wikitq", *selection
    first = run("build", *build, "--out", out)
    again = run("build again, unchanged", *build, "--out", out)
    found["unchanged / first build"] = f"{again.seconds / first.seconds:.1%}"
    found["CPU time of the first build in its main process"] = f"{first.main_share:.1%}"
    if selection:
        shutil.rmtree(folder / "cache/images")
        run("build of a seed that was read before", *build, "--cap=1000", "--out", folder / "trial")
    (folder / "spec.toml").write_text("random_seed = 1")
    run("build with other prompts", *build, folder / "spec.toml", "--out", other)

    release = open_release(out)
    rows = [row for batch in release.batches("eval", "test", columns=["id", "completion"]) for row in batch.to_pylist()]
    gold = [row["completion"][0]["content"] for row in rows]
    for path, replies in ((predictions, gold), (guesses := folder / "guesses.jsonl", gold[::-1])):
        lines = (json.dumps({"id": row["id"], "prediction": reply}) for row, reply in zip(rows, replies, strict=True))
        path.write_text("\n".join(lines))
    for command, *arguments in (
        ("verify", out),
        ("audit", out),
        ("diff", out, other),
        ("report", out, "--out", folder / "report.html"),
        ("score", out, predictions),
        ("compare", out, predictions, guesses),
        ("submit", out, predictions, "--model=gold", "--out", folder / "submissions"),
        ("leaderboard", out, "--submissions", folder / "submissions", "--out", folder / "board"),
        ("source", rows[0]["id"], "--release", out),
    ):
        run(command, "-m", "tablet", command, *arguments)
    run("tablet.load, test split", "-c", f"import tablet; tablet.load({str(out)!r}, split='test')[0]")
    stream = f"import tablet; list(tablet.load({str(out)!r}, split='test', streaming=True).select_columns('id'))"
    run("tablet.load, streaming it", "-c", stream)

    ids = [row["id"] for row in random.Random(0).choices(rows, k=200)]
    tablet.get_source_example(ids[0], out)
    start = time.perf_counter()
    for name in ids:
        tablet.get_source_example(name, out)
    found["get_source_example"] = f"{(time.perf_counter() - start) / len(ids) * 1000:.1f} ms"
    found["release"] = in_bytes(sum(shard.bytes for shard in release.manifest.shards))
    found["shards / distinct images, worst split"] = f"{_storage_ratio(release):.2f}"
    return {"examples": f"{sum(shard.rows for shard in release.manifest.examples):,}", **found}


def _storage_ratio(release: Release) -> float:
    """The bytes of a split's image column over those of its distinct images."""
    ratios = []
    for shards in release.manifest.configs["wikitq"].values():
        sizes = {
            row["table_id"]: len(row["image"]["bytes"])
            for batch in release.scan(shards, ["table_id", "image"])
            for row in batch.to_pylist()
        }
        files = [pq.read_metadata(release.fetch(shard.path)) for shard in shards]
        groups = [file.row_group(number) for file in files for number in range(file.num_row_groups)]
        columns = [group.column(number) for group in groups for number in range(group.num_columns)]
        ratios.append(
            sum(c.total_compressed_size for c in columns if c.path_in_schema == "image.bytes") / sum(sizes.values())
        )
    return max(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    args = parser.parse_args()
    columns = [costs_at(size, args.seeds.resolve() / "wikitq") for size in args.sizes]
    print_table(["", *args.sizes], [[label, *(column.get(label, "") for column in columns)] for label in columns[0]])
    for label, *arguments in (("import tablet", "-c", "import tablet"), ("tablet --help", "-m", "tablet", "--help")):
        print(f"{label}: {min(measure(sys.executable, *arguments).seconds for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
