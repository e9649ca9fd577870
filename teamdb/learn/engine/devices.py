"""Where training runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from teamdb.errors import TeamdbError
from teamdb.system import workers


def choose_device(name: str = "auto") -> torch.device:
    """`cuda` with no number stands for every GPU."""
    if workers.on_cluster():
        if name.lower() not in ("auto", "cpu"):
            raise TeamdbError("A Ray cluster trains on its CPUs. Leave out --device or --ray.")
        return torch.device("cpu")
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name.lower().replace("gpu", "cuda"))
    except RuntimeError:
        raise TeamdbError(f"{name} is not a device. Use auto, cpu, cuda or cuda:N.") from None
    is_present_gpu = device.type == "cuda" and (device.index or 0) < torch.cuda.device_count()
    if device.type != "cpu" and not is_present_gpu:
        raise TeamdbError(f"This machine has no {name} device that teamdb can use. Leave --device out, or use cpu.")
    return device


def each_of(device: torch.device) -> list[torch.device]:
    if device.type == "cpu" or device.index is not None:
        return [device]
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


@contextmanager
def one_thread() -> Iterator[None]:
    """Results are then the same in any worker, and no idle thread spins on a core that a worker needs."""
    # Freeing one large block makes glibc keep freed memory, which saves a page fault for every 4 kB of every tensor.
    torch.empty(30_000_000, dtype=torch.uint8)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
