"""Where independent jobs run: this process, local workers or a Ray cluster."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial

from tablet.errors import TabletError
from tablet.system import usable_cores
from tablet.workers import Mapper, bounded_map, local_workers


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

    def start(self, with_script: bool = False) -> AbstractContextManager[Mapper]:
        return _ray_cluster(self.ray) if self.ray else local_workers(self.workers, with_script)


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
            yield partial(bounded_map, lambda function, item: call.remote(function, item).future(), window)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise TabletError(f"The Ray cluster at {address} failed: {error} Finished shards are kept.") from error
