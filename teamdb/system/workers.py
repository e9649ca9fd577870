"""Spreading calls over this machine's cores, or over a Ray cluster."""

import signal
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import ModuleType
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

from teamdb.errors import TeamdbError
from teamdb.system.extras import require

Result = TypeVar("Result")

_WORKER_BYTES = 1 << 30
_ray: ContextVar[ModuleType | None] = ContextVar("ray", default=None)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Within this block, training and audio extraction run on a Ray cluster.

    Every node needs the same version of teamdb. Data is sent to it, so it needs no files and no database.

    Args:
        address: HOST:PORT, ray://HOST:PORT or "auto". None leaves the work on this machine.
    """
    if address is None:
        yield
        return
    ray = require("ray", "ray")
    try:
        if address not in ("auto", "local"):
            _knock(address)
        ray.init(address, log_to_driver=False, logging_level="error")
    except (OSError, ValueError) as error:
        raise TeamdbError(f"No Ray cluster answers at {address}: {error}") from None
    token = _ray.set(ray)
    try:
        yield
    finally:
        _ray.reset(token)
        ray.shutdown()


def _knock(address: str) -> None:
    """Fail at once where nothing listens. Ray itself would keep trying for many minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not (parts.hostname and parts.port):
        raise ValueError("write it as HOST:PORT, as ray://HOST:PORT, or as auto.")
    socket.create_connection((parts.hostname, parts.port), timeout=10).close()


def on_cluster() -> bool:
    return _ray.get() is not None


def local_count() -> int:
    """How many workers this machine has the cores and the memory for."""
    import psutil
    from joblib import cpu_count

    return max(1, min(cpu_count(), psutil.virtual_memory().available // _WORKER_BYTES))


def spread(
    function: Callable[..., Result],
    calls: Iterable[tuple[Any, ...]],
    prefer: Literal["processes", "threads"],
    workers: int | None = None,
) -> Iterator[Result]:
    """The result of each call, in order. Only a few calls are taken ahead, so they need not fit in memory at once.

    `calls` is read in the caller's thread alone. A second thread that used PyTorch would slow all its later use.
    """
    with _executor(prefer, workers) as (submit, count):
        waiting: deque[Future[Result]] = deque()
        try:
            for arguments in calls:
                waiting.append(submit(function, *arguments))
                if len(waiting) > 3 * count:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except BrokenExecutor:
            raise TeamdbError(
                "A worker process was killed, most likely for lack of memory. Nothing was stored."
            ) from None
        finally:
            for future in waiting:
                future.cancel()


@contextmanager
def _executor(prefer: str, workers: int | None) -> Iterator[tuple[Callable[..., Future[Any]], int]]:
    if ray := _ray.get():
        # Ray runs a call again elsewhere if its worker dies.
        remote = cache(ray.remote)
        yield (
            lambda function, *arguments: remote(function).remote(*arguments).future(),
            int(ray.cluster_resources().get("CPU", 1)),
        )
        return
    from joblib.externals import loky

    workers = workers or local_count()
    if prefer == "processes":
        yield loky.get_reusable_executor(workers, timeout=60, initializer=_set_up_worker).submit, workers
        return
    with ThreadPoolExecutor(workers) as pool:
        yield pool.submit, workers


def _set_up_worker() -> None:
    # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
