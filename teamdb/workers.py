"""Spreading calls over this machine's cores, or over a Ray cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any, Literal, TypeVar

from teamdb.errors import TeamdbError
from teamdb.extras import require

Result = TypeVar("Result")

_WORKER_BYTES = 1 << 30
_ray: ContextVar[ModuleType | None] = ContextVar("ray", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this block, training and audio extraction run on the Ray cluster at `address`. None leaves them local.

    Every node needs the same version of teamdb. Data is sent to it, so it needs no files and no database.
    """
    if address is None:
        yield
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray = require("ray", "ray")
    try:
        ray.init(address, log_to_driver=False, logging_level="error")
    except (ConnectionError, ValueError) as error:
        raise TeamdbError(f"No Ray cluster answers at {address}: {error}") from None
    token = _ray.set(ray)
    try:
        yield
    finally:
        _ray.reset(token)
        ray.shutdown()


def on_cluster() -> bool:
    return _ray.get() is not None


def spread(
    function: Callable[..., Result],
    calls: Iterable[tuple[Any, ...]],
    prefer: Literal["processes", "threads"],
    workers: int | None = None,
) -> Iterator[Result]:
    """The result of each call, in order. Only a few calls are taken ahead, so they need not fit in memory at once."""
    if ray := _ray.get():
        # Ray runs a call again elsewhere if its worker dies.
        remote, ahead = ray.remote(function), 4 * int(ray.cluster_resources().get("CPU", 1))
        waiting: deque[Any] = deque()
        for arguments in calls:
            waiting.append(remote.remote(*arguments))
            if len(waiting) > ahead:
                yield ray.get(waiting.popleft())
        yield from map(ray.get, waiting)
        return
    import psutil
    from joblib import Parallel, cpu_count, delayed

    workers = workers or max(1, min(cpu_count(), psutil.virtual_memory().available // _WORKER_BYTES))
    parallel = Parallel(workers, prefer=prefer, return_as="generator", batch_size=1)
    yield from parallel(delayed(function)(*arguments) for arguments in calls)
