"""The time and memory of a command, with every process under it."""

import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    """The most that the processes held at once, with shared pages counted once."""
    main_share: float
    """Of the CPU time that the machine spent meanwhile, the part of the command's first process."""


def measure(*command: object, environment: dict[str, str] | None = None) -> Cost:
    start, busy, peak, own, due = time.perf_counter(), _busy_seconds(), 0, 0.0, 0.1
    process = psutil.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    while process.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.02)
        with suppress(psutil.Error):
            own = sum(process.cpu_times()[:2])
            # Ever more rarely, as reading the memory maps takes CPU time from the command.
            if (elapsed := time.perf_counter() - start) > due:
                due = elapsed + min(0.1 + elapsed / 10, 2)
                family = process, *process.children(recursive=True)
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
    seconds = time.perf_counter() - start
    if code := process.wait():
        raise SystemExit(f"{' '.join(map(str, command))} failed with status {code}.")
    return Cost(seconds, peak, own / max(_busy_seconds() - busy, own, 0.01))


def _busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.system
