"""Drawing tables, against a Playwright loop with one browser a core; damage; and with --build, all of a build.

Both sides get the same tables, browser and stylesheet, and are timed once their browsers are up. Ours starts with an
empty cache, and its time also covers cleaning, the glyph check, the complexity score and writing the cache.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Barrier
from typing import NamedTuple

from benchmarks.measuring import measure
from tablet.cli.summary import print_table
from tablet.release.opening import open_release
from tablet.render import browser, draw, environment
from tablet.render.damage import DAMAGES, damage
from tablet.render.machine import browser_path
from tablet.render.session import close_page, with_page
from tablet.render.styles import stylesheet
from tablet.seeds import get_seed, read_seed
from tablet.system import usable_cores
from tablet.tables import clean_html, highlight_html
from tablet.workers import process_pool

OTHER_SEEDS = ("tat-qa", "hitab", "tabfact", "fetaqa")
_WIKITQ_TABLES = "wikitq/csv/*/*.html"


class Job(NamedTuple):
    html: str
    highlights: Sequence[Sequence[int]] = ((),)


class Measurement(NamedTuple):
    images: int
    seconds: float
    image_bytes: int


Drawer = Callable[[Job], list[bytes]]
Renderer = Callable[[], AbstractContextManager[Drawer]]


@contextmanager
def tablet_renderer(webp: bool = False, experimental_api: bool = True) -> Iterator[Drawer]:
    if not experimental_api:
        browser._FLAGS += ("--disable-blink-features=CanvasDrawElement",)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TABLET_CACHE"] = cache
        yield lambda job: [rendering.image for rendering in draw(job.html, highlights=job.highlights, webp=webp)]


@contextmanager
def playwright_renderer() -> Iterator[Drawer]:
    from playwright.sync_api import sync_playwright

    head = f"<!doctype html><style>{stylesheet('wikipedia').replace(':host', 'body')}</style>"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path()).new_page(offline=True)

        def screenshot(html: str) -> bytes:
            page.set_content(head + html)
            return page.locator("table").first.screenshot()

        yield lambda job: [screenshot(highlight_html(job.html, cells)) for cells in job.highlights]


RENDERERS: dict[str, Renderer] = {
    "Playwright": playwright_renderer,
    "tablet": tablet_renderer,
    "without the experimental API": partial(tablet_renderer, experimental_api=False),
    "as WebP": partial(tablet_renderer, webp=True),
}


def parser_of(description: str, default_count: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=Path, required=True, help="the folder that holds wikitq/")
    parser.add_argument("--tables", type=int, default=default_count)
    parser.add_argument("--sample", type=int, default=1, help="the random seed that picks them")
    return parser


def wikitq_tables(args: argparse.Namespace) -> list[str]:
    if len(paths := sorted(args.seeds.glob(_WIKITQ_TABLES))) < args.tables:
        sys.exit(f"Found only {len(paths)} of {_WIKITQ_TABLES}.")
    return [clean_html(path.read_text("utf-8")) for path in random.Random(args.sample).sample(paths, args.tables)]


def other_tables(args: argparse.Namespace) -> list[str]:
    """From the first records of those other seeds that are at hand."""
    tables: dict[str, None] = {}
    for name in (name for name in OTHER_SEEDS if (args.seeds / name).is_dir()):
        records = islice(read_seed(get_seed(name), args.seeds / name), 4 * args.tables)
        tables |= dict.fromkeys(record.table.html for record in records if hasattr(record, "table"))
    return random.Random(args.sample).sample(list(tables), min(args.tables, len(tables)))


def compare(title: str, jobs: Sequence[Job]) -> Measurement:
    """Print each renderer's figures, and return Playwright's."""
    workers, route = usable_cores(), with_page(lambda page: page.route)
    close_page()
    print(f"{len(jobs)} {title}, {workers} workers, {environment()['browser']}, read by {route}")
    results = {name: _measure(renderer, jobs, workers) for name, renderer in RENDERERS.items()}
    theirs = results["Playwright"]
    print_table(
        ["", "images/s", "KB an image", "ratio"],
        [
            [name, f"{images / seconds:.1f}", round(image_bytes / images / 1000), f"{theirs.seconds / seconds:.1f}x"]
            for name, (images, seconds, image_bytes) in results.items()
        ],
    )
    return theirs


def _measure(renderer: Renderer, jobs: Sequence[Job], workers: int) -> Measurement:
    by_size = sorted(jobs, key=lambda job: len(job.html))  # Dealt in turn, so that the shares are even.
    with multiprocessing.Manager() as manager, process_pool(workers) as pool:
        start = manager.Barrier(workers, timeout=120)
        shares = [pool.submit(_run_share, renderer, by_size[number::workers], start) for number in range(workers)]
        images, seconds, image_bytes = zip(*(share.result() for share in shares), strict=True)
    return Measurement(sum(images), max(seconds), sum(image_bytes))


def _run_share(renderer: Renderer, jobs: Sequence[Job], start: Barrier) -> Measurement:
    with renderer() as drawer:
        drawer(Job("<table><tr><td>Warm-up</td></tr></table>"))
        start.wait()
        started = time.perf_counter()
        sizes = [len(image) for job in jobs for image in drawer(job)]
        return Measurement(len(sizes), time.perf_counter() - started, sum(sizes))


def _time_damage(tables: Sequence[str]) -> None:
    with tablet_renderer(webp=True) as drawer:
        images = [image for html in tables for image in drawer(Job(html))]
    rates = []
    for kind in DAMAGES:
        started = time.process_time()
        for seed, image in enumerate(images):
            damage(image, kind, seed)
        rates.append(f"{kind} {len(images) / (time.process_time() - started):.0f}")
    print(f"Damage, from stored bytes to JPEG, in images a second of one core: {', '.join(rates)}")


def _time_build(seeds: Path, theirs: Measurement) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = sys.executable, "-m", "tablet", "build", "--seed", f"wikitq={seeds / 'wikitq'}", "--task", "wikitq"
        cost = measure(*command, "--out", f"{folder}/out", environment=os.environ | {"TABLET_CACHE": folder})
        rate = sum(shard.rows for shard in open_release(f"{folder}/out").of_kind("tables")) / cost.seconds
    print(f"A whole build: {rate:.1f} images/s, {rate * theirs.seconds / theirs.images:.1f}x the loop")


def main() -> None:
    parser = parser_of(__doc__, 300)
    parser.add_argument("--build", action="store_true", help="draw all of WikiTableQuestions, and build it too")
    if (args := parser.parse_args()).build:
        args.tables = len(list(args.seeds.glob(_WIKITQ_TABLES)))
    tables = wikitq_tables(args)
    theirs = compare("tables of WikiTableQuestions", [Job(html) for html in tables])
    if args.build:
        _time_build(args.seeds, theirs)
    if others := other_tables(args):
        compare("tables of other seeds", [Job(html) for html in others])
    _time_damage(tables[:100])


if __name__ == "__main__":
    main()
