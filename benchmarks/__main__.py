"""Run the benchmarks one after another: python -m benchmarks --seeds DIR [NAME]..."""

import argparse
import subprocess
import sys
from pathlib import Path

from tablet.errors import TabletError
from tablet.seeds import get_seed
from tablet.seeds.registry import seed_root

HERE = Path(__file__).parent
USUAL = (
    "render",
    "highlights",
    "sql",
    "teds",
    "score",
    "rewards",
    "matching",
    "training",
    "readers",
    "sheets",
    "commands",
    "features",
)
LONG = ("large", "scale", "documents", "reasoning", "rl")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=Path, required=True, help="unpacked seeds; wikitq is downloaded if absent")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(USUAL + LONG)} (default: all but {', '.join(LONG)})")
    args = parser.parse_args()
    if not (args.seeds / "wikitq").exists():
        try:
            downloaded = seed_root(get_seed("wikitq"), None)
        except TabletError as error:
            sys.exit(f"{error}\nWith the seeds on disk, run: make bench SEEDS=FOLDER")
        args.seeds.mkdir(parents=True, exist_ok=True)
        (args.seeds / "wikitq").symlink_to(downloaded)
    failed = False
    for name in args.names or USUAL:
        print(f"\n== {name}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}", "--seeds", str(args.seeds.resolve())]
        failed |= subprocess.run(command, cwd=HERE.parent).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
