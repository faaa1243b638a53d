"""Worker processes, and ways to map a function over them."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, tee
from logging.handlers import QueueHandler
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType
from typing import Any

from tablet.errors import TabletError
from tablet.system import batched

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""`map`, but in any order. It draws only a few items ahead, so memory stays flat."""

_ITEMS_A_BATCH = 16
_BATCHES_FOR_WORKERS = 3
"""Fewer are done before another process has started."""


@contextmanager
def local_workers(workers: int, with_script: bool = False) -> Iterator[Mapper]:
    """They start when they are first given work. A daemon, such as a data loader's worker, may have no children."""
    if workers == 1 or multiprocessing.current_process().daemon:
        yield map
    else:
        with process_pool(workers, with_script) as pool:
            yield partial(bounded_map, pool.submit, lambda: 2 * workers)


def on_workers(function: Callable[[Any], Any], items: Iterable[Any], workers: int) -> Iterator[tuple[Any, Any]]:
    """`in_batches` on workers of its own, and each item with its result."""
    kept, sent = tee(items)
    with local_workers(workers) as mapper:
        yield from zip(kept, in_batches(mapper, function, sent), strict=True)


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
    if mapper is map:
        yield from map(function, items)
        return
    batches = batched(items, _ITEMS_A_BATCH)
    if len(first := list(islice(batches, _BATCHES_FOR_WORKERS))) < _BATCHES_FOR_WORKERS:
        yield from map(function, chain.from_iterable(first))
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


def bounded_map(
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


class _ScriptlessProcess(SpawnProcess):
    """A worker that does not run the caller's script again, which may have no file and no `__main__` guard."""

    def start(self) -> None:
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            super().start()
        finally:
            sys.modules["__main__"] = script


class _ScriptlessContext(SpawnContext):
    Process = _ScriptlessProcess


@contextmanager
def process_pool(workers: int, with_script: bool = True) -> Iterator[ProcessPoolExecutor]:
    """Workers that stop at once when the block fails, and never outlive this process.

    `with_script` has them import the running script, if it is a file, for what it defines.
    """
    others = set(multiprocessing.active_children())
    with_script &= Path(getattr(sys.modules["__main__"], "__file__", "")).is_file()
    pool = ProcessPoolExecutor(workers, SpawnContext() if with_script else _ScriptlessContext(), _prepare_worker)
    try:
        yield pool
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        if isinstance(error, BrokenExecutor):
            raise TabletError(
                "A worker process died. If memory ran out, run again with fewer workers; finished work is kept. "
                'A script must start its work under `if __name__ == "__main__":`.'
            ) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Else NumPy starts a thread for every core in every worker, which passes a cluster's limit on processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Ctrl-C reaches the whole process group; the parent alone decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
