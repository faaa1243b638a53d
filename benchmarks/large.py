"""One release of all the native seeds at hand, from empty caches: its size, and how much of the work is serial."""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import measure
from tablet.cli.summary import print_table
from tablet.pipeline.images.estimate import estimate
from tablet.release.opening import Release, open_release
from tablet.render.coding import image_format, portable
from tablet.seeds import SEEDS
from tablet.system import in_bytes

_ROWS_A_SAMPLE = 50


def size_against_png(release: Release) -> float:
    """The release's bytes over what it would take with PNG, going by a sample of each shard's images."""
    rng, stored, as_png = random.Random(0), 0, 0.0
    for shard in release.manifest.shards:
        batches = release.scan([shard], ["image"]) if shard.kind in ("examples", "tables") else ()
        images = sorted({image["bytes"] for batch in batches for image in batch["image"].to_pylist() if image})
        coded = [image for image in images if image_format(image) == "webp"]
        sample = rng.sample(coded, min(len(coded), max(len(coded) // _ROWS_A_SAMPLE, 10)))
        growth = sum(len(portable(image)) for image in sample) / sum(map(len, sample)) - 1 if sample else 0
        stored, as_png = stored + shard.bytes, as_png + shard.bytes + growth * sum(map(len, coded))
    return stored / as_png


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True)
    seeds = parser.parse_args().seeds.resolve()
    native = (name for name, seed in SEEDS.items() if seed.public and not (seed.repackages or seed.text_only))
    paths = {name: seeds / name for name in native if (seeds / name).is_dir()}
    tasks = sorted({task for name in paths for task in SEEDS[name].tasks})
    with tempfile.TemporaryDirectory() as folder:
        out, os.environ["TABLET_CACHE"] = f"{folder}/release", f"{folder}/cache"
        flags = [f"--seed={name}={path}" for name, path in paths.items()] + [f"--task={task}" for task in tasks]
        first, again = (measure(sys.executable, "-m", "tablet", "build", *flags, "--out", out) for _ in range(2))
        release, guess = open_release(out), estimate({"seeds": paths, "tasks": tasks}, out)
        figures = {
            "rows": f"{sum(shard.rows for shard in release.manifest.examples):,}",
            "images drawn": f"{guess.images:,}",
            "seconds": f"{first.seconds:.0f}",
            "peak memory": in_bytes(first.peak_bytes),
            "CPU time in the main process": f"{first.main_share:.1%}",
            "unchanged / first build": f"{again.seconds / first.seconds:.1%}",
            "release": in_bytes(sum(shard.bytes for shard in release.manifest.shards)),
            "release / the same with PNG": f"{size_against_png(release):.2f}",
            "--dry-run said": f"{in_bytes(guess.release_bytes)}, {guess.core_hours * 3600:.0f} core-seconds",
        }
    print_table([f"{len(paths)} seeds", ""], list(map(list, figures.items())))


if __name__ == "__main__":
    main()
