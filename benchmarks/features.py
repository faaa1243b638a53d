"""What is done with a release, as a user runs it, at two sizes: views, exports, predicting, reports and pushing.

The releases are of seeds that nothing was tuned to. The endpoint and the Hub are the tests' own, on loopback.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import measure
from tablet.cli.summary import print_table
from tablet.exporters import FORMATS
from tablet.records import SPLITS
from tablet.release.opening import open_release
from tests.evaluation.server import serving
from tests.hub.loopback import TOKEN, Hub

SEEDS = ("hitab", "tabfact", "tat-qa")
VIEWS = ("text:markdown", "look:journal", "damage:photo")


def steps(seeds: Path, folder: Path, limit: int, endpoint: str) -> Iterator[tuple[str, list[object]]]:
    """Each one's name and the arguments to Python."""
    release, run, tablet = folder / "release", folder / "run.jsonl", ["-m", "tablet"]
    build = [*tablet, "build", *(f"--seed={name}={seeds / name}" for name in SEEDS), f"--limit={limit}"]
    tasks, test = [f"--task={name}" for name in SEEDS], ["--config=eval", "--split=test"]
    yield "build --dry-run", [*build, *tasks, "--dry-run", "--out", release]
    yield "build", [*build, *tasks, "--out", release]
    yield "build, table_reasoning", [*build, "--task=table_reasoning", "--split=test", "--out", folder / "reasoning"]
    for view in VIEWS:
        yield f"load, {view}", ["-c", f"import tablet; tablet.load({str(release)!r}, split='test', view={view!r})"]
    for name in FORMATS:
        rows = test if name in ("messages", "llamafactory", "verl", "lmms-eval") else ["--split=test"]
        yield f"export to {name}", [*tablet, "export", release, "--to", name, *rows, "--out", folder / "export"]
    viewed = ["--to=messages", *test, "--view=look:dark+damage:scan", "--out", folder / "export"]
    yield "export, look and damage", [*tablet, "export", release, *viewed]
    for view in ("stored", "text:html", "look:app+damage:jpeg"):
        asking = ["echo", release, f"--endpoint={endpoint}", f"--view={view}", "--out", run]
        yield f"predict, {view}", [*tablet, "predict", *asking]
    yield "compare three views", [*tablet, "compare", release, run]
    yield "report of a run", [*tablet, "report", release, "--predictions", run, "--out", folder / "report.html"]
    yield "push --dry-run", [*tablet, "push", release, "org/release", "--dry-run"]
    yield "push", [*tablet, "push", release, "org/release"]


def costs(seeds: Path, limit: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch, serving() as server, Hub() as hub:
        folder, found = Path(scratch), {}
        environment = os.environ | {
            "TABLET_CACHE": f"{folder}/cache",
            "HF_HOME": f"{folder}/hf",
            "no_proxy": "127.0.0.1",
        }
        environment |= {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1"}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
        for name, arguments in steps(seeds, folder, limit, server.url):
            cost = measure(sys.executable, *arguments, environment=environment)
            found[name] = f"{cost.seconds:.1f} s, {cost.peak_bytes / 1e6:,.0f} MB"
            # So that no step draws on the images of an earlier one.
            for made in ("export", "cache/images"):
                shutil.rmtree(folder / made, ignore_errors=True)
            server.requests.clear()
        examples = open_release(folder / "release").manifest.examples
    rows, tested = (sum(shard.rows for shard in examples if shard.split in kept) for kept in (SPLITS, ["test"]))
    return {"rows, and those in test": f"{rows:,}, {tested:,}", **found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True, help=f"a folder that holds {', '.join(SEEDS)}")
    parser.add_argument("--limits", type=int, nargs="+", default=[30, 300])
    args = parser.parse_args()
    columns = [costs(args.seeds.resolve(), limit) for limit in args.limits]
    print_table(["--limit", *map(str, args.limits)], [[name, *(each[name] for each in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
