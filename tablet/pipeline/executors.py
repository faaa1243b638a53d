"""Where independent jobs run: this process, local workers or a Ray cluster."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any

from tablet.errors import TabletError
from tablet.system import batched, process_pool, usable_cores

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""`map`, but in any order. It draws only a few items ahead, so memory stays flat."""

_ITEMS_A_BATCH = 32


@dataclass(frozen=True)
class Execution:
    """None of this changes a row."""

    workers: int = field(default_factory=usable_cores)
    ray: str | None = None
    """The address of a Ray cluster whose nodes see the output folder under the same path."""
    part: tuple[int, int] | None = None
    """`(i, n)`, from 1: make only that share of the shards, and leave the release as it is."""

    @classmethod
    def of(cls, workers: int | None, ray: str | None, part: tuple[int, int] | None) -> Execution:
        if workers is not None and not (isinstance(workers, int) and workers >= 1):
            raise TabletError(f"`workers` is {workers!r}. Give a whole number above zero.")
        if part and not 1 <= part[0] <= part[1]:
            raise TabletError(f"`part` is {part!r}. Give (i, n) with i from 1 to n.")
        return cls(workers or usable_cores(), ray, part)

    @contextmanager
    def start(self, with_script: bool = False) -> Iterator[Mapper]:
        if self.ray:
            with _ray_cluster(self.ray) as mapper:
                yield mapper
        elif self.workers == 1:
            yield map
        else:
            with process_pool(self.workers, with_script) as pool:
                yield partial(_bounded_map, pool.submit, lambda: 2 * self.workers)


def in_order(mapper: Mapper, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Each item with its result, in the order of `items`."""
    sent: dict[int, Any] = {}
    early: dict[int, Any] = {}
    numbered = ((number, sent.setdefault(number, item)) for number, item in enumerate(items))
    due = 0
    for number, result in mapper(partial(_numbered, function), numbered):
        early[number] = result
        while due in early:
            yield sent.pop(due), early.pop(due)
            due += 1


def in_batches(mapper: Mapper, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """`map` for items of a few milliseconds each. What `function` logs is logged here, in order."""
    batches = batched(items, _ITEMS_A_BATCH)
    first = list(islice(batches, 2))
    if mapper is map or len(first) < 2:
        yield from map(function, chain.from_iterable(chain(first, batches)))
        return
    for _, results in in_order(mapper, partial(_with_logs, function), chain(first, batches)):
        for result, records in results:
            for record in records:
                logging.getLogger(record.name).log(record.levelno, "%s", record.message)
            yield result


def _with_logs(function: Callable[[Any], Any], items: list[Any]) -> list[tuple[Any, list[logging.LogRecord]]]:
    logger, said = logging.getLogger("tablet"), SimpleQueue[logging.LogRecord]()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler := QueueHandler(said))
    try:
        return [(function(item), [said.get() for _ in range(said.qsize())]) for item in items]
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


def _numbered(function: Callable[[Any], Any], item: tuple[int, Any]) -> tuple[int, Any]:
    return item[0], function(item[1])


def _bounded_map(
    submit: Callable[..., Future[Any]], window: Callable[[], int], function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    running: set[Future[Any]] = set()

    def finished() -> Iterator[Any]:
        done, _ = wait(running, return_when=FIRST_COMPLETED)
        running.difference_update(done)
        return (future.result() for future in done)

    for item in items:
        running.add(submit(function, item))
        while len(running) >= window():
            yield from finished()
    while running:
        yield from finished()


@contextmanager
def _ray_cluster(address: str) -> Iterator[Mapper]:
    try:
        import ray
    except ImportError:
        raise TabletError('--ray needs the ray extra: pip install ".[ray]" in the tablet checkout.') from None

    def window() -> int:
        return 2 * max(1, int(ray.cluster_resources().get("CPU", 1)))

    # Ray reruns a job whose worker or node is lost, which is safe because a job only adds files.
    call = ray.remote(num_cpus=1, max_retries=5, scheduling_strategy="SPREAD")(lambda function, item: function(item))
    try:
        with ray.init(address, log_to_driver=False, logging_level="error"):
            yield partial(_bounded_map, lambda function, item: call.remote(function, item).future(), window)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise TabletError(f"The Ray cluster at {address} failed: {error} Finished shards are kept.") from error
